"""What `info` prints."""

import dataclasses
from datetime import UTC, datetime, timedelta
from typing import Any

from rich.text import Text

from hostcam.recording.reader import Recording
from hostcam.render import tables
from hostcam.render.jsonl import dumps, finding_json
from hostcam.render.plain import summary_text
from hostcam.render.text import byte_size, clock_time, printable
from hostcam.reports.facts import Facts
from hostcam.reports.output import output
from hostcam.tensors import spec_json

_RATES = ("console_bytes", "value_lines", "frames", "passes")
_EPOCH = datetime.fromtimestamp(0, UTC)


def _as_json(recording: Recording, facts: Facts) -> dict[str, Any]:
    duration = round(recording.end - recording.begin, 6)
    counts = dataclasses.asdict(facts.summary)
    del counts["t"]
    start = _EPOCH + timedelta(microseconds=recording.start_ns // 1000, seconds=recording.begin)
    return {
        "format": recording.version,
        "cut_off": recording.cut_off,
        "damage": recording.damage,
        "start": start.isoformat(timespec="seconds"),
        "duration": duration,
        "devices": [{"source": source, "name": name} for source, name in facts.devices],
        "tensors": list(map(spec_json.to_json, facts.tensors)),
        "picture_sizes": list(facts.sizes),
        **counts,
        "rates": {name: round(counts[name] / duration, 3) if duration else 0 for name in _RATES},
        "gaps": list(map(dataclasses.asdict, facts.gaps)),
        "findings": list(map(finding_json, facts.findings.values())),
    }


def print_info(recording: Recording, facts: Facts, as_json: bool) -> None:
    info, console = _as_json(recording, facts), output()
    if as_json:
        print(dumps(info))
        return
    rates = info["rates"]
    speeds = [f"{byte_size(rates['console_bytes'])}/s of console"]
    speeds += [
        f"{rates[name]:.1f} {name.replace('_', ' ')}/s" for name in _RATES[1:] if rates[name]
    ]
    gaps = [
        f"{gap.source} at {clock_time(gap.start)} for {gap.end - gap.start:.1f} s ({gap.cause})"
        for gap in facts.gaps
    ]
    states = {"cut off": recording.cut_off, "damaged": recording.damage}
    state = " and ".join(name for name, holds in states.items() if holds) or "whole"
    rows = [
        ("Recording", f"{recording.path}: format {recording.version}, {state}"),
        ("Started", info["start"]),
        ("Duration", clock_time(info["duration"])),
        *((source.capitalize(), name) for source, name in facts.devices),
        *(("Pictures", f"{width}x{height}") for width, height in facts.sizes),
        ("Counts", summary_text(facts.summary)),
        ("Rates", ", ".join(speeds)),
        *(("Gap", gap) for gap in gaps or ["none"]),
    ]
    for name, text in rows:
        console.print(Text.assemble((f"{name:10}", "bold"), printable(text)))
    if facts.tensors:
        console.print("", tables.tensor_table(list(facts.tensors), console.width))
    for finding in facts.findings.values():
        console.print(tables.finding_text(finding))
