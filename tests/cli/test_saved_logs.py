"""Logs as people save them read like a clean one."""

import re
from pathlib import Path

import numpy as np
import pytest

import hostcam
from tests.support.command import report
from tests.support.samples import (
    BOOT,
    HEADER,
    RATE,
    VALUES,
    as_json,
    hc_description,
    hc_pass,
    of_type,
)

SCORES = np.array([[-128, 127, -128]], np.int8)
LOGS = {
    "inspection": BOOT + HEADER[:55] + RATE + HEADER[55:] + VALUES * 2 + "grüße\r\n".encode(),
    "missed": b"31 32 \r\n" + VALUES * 2,
    "passes": BOOT
    + hc_description("out[0]", SCORES, 1 / 256, -128)
    + b"".join(hc_pass(1, out0=SCORES)),
}


def each_line(before="", after=""):
    return lambda text: re.sub(r"(.*)\r\n", rf"{before}\1{after}\r\n", text).encode()


FORMS = {
    "lf": lambda text: text.replace("\r", "").encode(),
    "cr": lambda text: text.replace("\n", "").encode(),
    "doubled cr": lambda text: text.replace("\r", "\r\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "trimmed": lambda text: text.replace(" \r", "\r").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "blank lines": each_line(after="\r\n"),
    "banner": lambda text: f"--- BANNER on /dev/ttyACM0 | 115200 8-N-1\n\n{text}".encode(),
    "arduino": each_line("14:02:07.031 -> "),
    "platformio": each_line("14:02:07.031 > "),
    "tio": each_line("[14:02:07.031] "),
    "tio iso": each_line("[2026-05-01T14:02:07.031] "),
    "minicom": each_line("[2026-05-01 14:02:07] "),
    "colours": each_line("\x1b[1;32m", "\x1b[0m"),
}


def read(data):
    Path("in.log").write_bytes(data)
    events = as_json(hostcam.open("in.log"))
    return [event for event in events[:-1] if "BANNER" not in event.get("text", "")]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("log", LOGS)
def test_the_form_makes_no_difference(log, form):
    clean = read(LOGS[log])
    assert of_type(clean, "values") or of_type(clean, "result")
    assert read(FORMS[form](LOGS[log].decode())) == clean


def test_junk_that_looks_like_a_byte_order_mark_is_junk():
    Path("in.log").write_bytes(b"\xff\xfe\x80\x00" + HEADER + VALUES)
    assert report("describe", "in.log")["first_raw"] == [-128, 3, 14, 127]
