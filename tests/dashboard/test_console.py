from collections.abc import Sequence

import pytest
from rich.cells import cell_len

from hostcam.dashboard.console import ConsolePanel
from hostcam.dashboard.layout import Area
from hostcam.dashboard.state import Snapshot
from hostcam.events import Log
from tests.support.samples import hc

AREA = Area(0, 0, 40, 5)
NOTICE = "hostcam: The outputs fit no known family. Try --decoder FILE.py with your own."


def snapshot(*texts, forgotten=0, unfinished=""):
    logs = tuple(Log(0, text) for text in texts)
    return Snapshot(console=logs, lines_seen=forgotten + len(logs), unfinished_line=unfinished)


def shown(panel, snapshot):
    """The rows below the title, without their times."""
    rows = ["".join(part.text for part in row) for row in panel.rows(AREA, snapshot)]
    assert len(rows) <= AREA.height and all(cell_len(row) <= AREA.width for row in rows[1:])
    return [row.removeprefix("00:00.000").strip() for row in rows[1:]]


def test_a_long_line_is_wrapped_between_words():
    assert " ".join(shown(ConsolePanel(), snapshot(NOTICE))) == NOTICE


@pytest.mark.parametrize("text", ["x-" * 50, "猫" * 50])
def test_a_line_without_spaces_is_wrapped_by_cells(text):
    assert "".join(shown(ConsolePanel(), snapshot(text))) == text


def test_a_line_taller_than_the_panel_shows_its_end_and_that_it_is_cut():
    rows = shown(ConsolePanel(), snapshot("word " * 60 + "advice"))
    assert rows[0].startswith("…") and rows[-1].endswith("advice")


def test_scrolling_reaches_every_row_and_returns_to_the_end():
    words = [f"{number:020}" for number in range(12)]  # a row each
    panel, lines = ConsolePanel(), snapshot(words[0], " ".join(words[1:11]), words[11])
    tops = []
    for step in [-1] * 10 + [1] * 10:
        tops.append(int(shown(panel, lines)[0].strip("… ")))
        panel.scroll(lines, step)
    assert tops == [8, 7, 6, 5, 4, 3, 2, 1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 8]
    assert shown(panel, snapshot(*"abcdef"))[-1] == "f"


def test_a_scrolled_view_holds_still_until_its_lines_are_forgotten():
    panel, lines = ConsolePanel(), snapshot(*"abcdefgh")
    shown(panel, lines)
    panel.scroll(lines, -2)
    assert shown(panel, snapshot(*"bcdefghij", forgotten=1)) == list("cdef")
    assert shown(panel, snapshot(*"efghijklm", forgotten=4)) == list("efgh")


def test_only_lines_near_the_view_are_read():
    read = set()

    class Lines(Sequence):
        def __len__(self):
            return 5000

        def __getitem__(self, index):
            read.update(range(5000)[index])
            return [Log(0, str(number)) for number in range(5000)[index]]

    panel, lines = ConsolePanel(), Snapshot(console=Lines(), lines_seen=5000)
    assert shown(panel, lines)[-1] == "4999"
    panel.to_start(lines)
    panel.scroll(lines, panel.page)
    assert shown(panel, lines)[0] == "4" and len(read) < 30


@pytest.mark.parametrize("before", ["", "wait", "me@home: "])
def test_no_part_of_an_arriving_hc_line_shows(before):
    sent = hc("data 1 out0 0 " + "QUJD" * 100).decode()
    for length in range(len(sent)):
        lines = snapshot(unfinished=(before + sent[:length]).rstrip())
        assert shown(ConsolePanel(), lines) == ([before.strip()] if before else [])


def test_neither_end_of_a_broken_hc_line_shows():
    lines = snapshot("wait @hc data 1 out0 0 QUJD", unfinished="t0 3072 " + "QUJD" * 20)
    assert shown(ConsolePanel(), lines) == ["wait"]
