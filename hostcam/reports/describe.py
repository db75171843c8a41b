"""What `describe` prints."""

import dataclasses
import json
from typing import Any

from rich.table import Table
from rich.text import Text

from hostcam.events import Values
from hostcam.render import plain, tables
from hostcam.render.jsonl import dumps, finding_json, json_rows, to_json
from hostcam.render.numbers import format_number
from hostcam.render.text import printable
from hostcam.reports.overview import Overview
from hostcam.tensors import spec_json
from hostcam.tensors.spec import Array

_MOST_VALUES = 8  # as many as fit 80 columns


def print_overview(overview: Overview, as_json: bool) -> None:
    if as_json:
        print(dumps(_as_json(overview)))
    elif overview.has_model or overview.first or overview.findings:
        _print_tables(overview)


def _as_json(overview: Overview) -> dict[str, Any]:
    first = overview.first
    return {
        "tensors": [spec_json.to_json(spec) for spec in overview.tensors],
        "first_raw": _first_row(first.raw) if first else [],
        "first_values": _first_row(first.values) if first else [],
        "families": overview.family.names,
        "note": overview.family.note,
        "input_needs": overview.input_needs,
        "why_not_run": overview.why_not_run,
        "layers": list(map(dataclasses.asdict, overview.layers)),
        "first_result": to_json(overview.outcome) if overview.outcome else None,
        "findings": list(map(finding_json, overview.findings)),
    }


def _print_tables(overview: Overview) -> None:
    console = tables.output()
    if overview.tensors:
        console.print(tables.tensor_table(overview.tensors, console.width))
        if ranges := tables.range_table(overview.tensors, console.width):
            console.print("", ranges)
        if note := tables.assumption(overview.tensors):
            console.print(note, style="dim")
        family = overview.family.names[0] if overview.family.is_decoded else ""
        console.print(Text.assemble(("\nFamily  ", "bold"), family))
        if overview.family.note:
            console.print(printable(overview.family.note))
    if overview.why_not_run:
        console.print(f"\n{printable(overview.why_not_run)}")
    if overview.input_needs:
        console.print(Text.assemble(("\nThe input\n", "bold"), overview.input_needs))
    if overview.layers:
        console.print("", tables.layer_table(overview.layers))
    if overview.outcome:
        console.print(Text.assemble(("\nFirst ", "bold"), plain.line(overview.outcome).rstrip()))
    if overview.first:
        console.print(Text("\nFirst values of out[0]", "bold"))
        console.print(_values_table(overview.first))
    console.print(Text("\nFindings" if overview.findings else "\nNo findings.", "bold"))
    for finding in overview.findings:
        console.print(tables.finding_text(finding))


def _first_row(rows: Array | None) -> Any:
    return None if rows is None else json.loads(json_rows(rows[:1])[0])


def _values_table(first: Values) -> Table:
    rows = [
        [name, *(format_number(number, 6) for number in block[0, :_MOST_VALUES].tolist())]
        for name, block in (("raw", first.raw), ("real", first.values))
        if block is not None
    ]
    return tables.table(["", *(f"[{index}]" for index in range(len(rows[0]) - 1))], rows)
