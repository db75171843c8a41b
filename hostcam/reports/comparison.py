"""What `compare` prints."""

import dataclasses
import math
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from rich.text import Text

from hostcam.checks.compare.verdict import Comparison, Errors
from hostcam.render.jsonl import dumps, finding_json, prediction_json
from hostcam.render.plain import prediction_lines
from hostcam.render.tables import finding_text, output, table
from hostcam.render.text import counted, printable
from hostcam.tensors import spec_json
from hostcam.tensors.spec import format_shape

_STYLES = {"match": "bold green", "mismatch": "bold red", "inconclusive": "bold yellow"}
_HEADINGS = ("output", "shape", "max error", "mean error", "cosine", "distance", "limit", "")
_MOST_RESULTS, _MOST_LINES = 8, 3  # about a screenful. The JSON has all


def _as_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "verdict": comparison.verdict,
        "cause": comparison.cause,
        "passes": comparison.passes,
        "outputs": [
            spec_json.to_json(compared.spec)
            | _errors_json(compared.errors)
            | {"scores": compared.scores and _errors_json(compared.scores)}
            for compared in comparison.outputs
        ],
        "text": comparison.text,
        "notes": comparison.notes,
        "findings": list(map(finding_json, comparison.findings)),
        "results": [
            {"pass": result.number, "family": result.family}
            | {"board": prediction_json(result.board), "host": prediction_json(result.host)}
            for result in comparison.results
        ],
    }


def print_comparison(comparison: Comparison, as_json: bool) -> None:
    if as_json:
        print(dumps(_as_json(comparison)))
        return
    console = output()
    if comparison.outputs:
        console.print(table(_HEADINGS, _error_rows(comparison)), "")
    if comparison.results:
        console.print(table(("pass", "board", "host"), _result_rows(comparison)), "")
    for note in comparison.notes:
        console.print(printable(note), style="dim")
    for finding in comparison.findings:
        console.print(finding_text(finding))
    verdict = comparison.verdict + (f" ({comparison.cause})" if comparison.cause else "")
    over = f" over {counted(comparison.passes, 'pass')}" if comparison.passes else ""
    style = _STYLES[comparison.verdict]
    console.print(Text.assemble((verdict, style), f"{over}: {printable(comparison.text)}"))


def _errors_json(errors: Errors) -> dict[str, Any]:
    numbers = dataclasses.asdict(errors).items()
    shown = {key: float(f"{value:.6g}") if math.isfinite(value) else None for key, value in numbers}
    return shown | {"within_limit": errors.within_limit}


def _error_rows(comparison: Comparison) -> Iterator[list[str]]:
    for compared in comparison.outputs:
        spec = compared.spec
        yield [spec.key, format_shape(spec.memory_shape), *_error_cells(compared.errors)]
        if compared.scores:
            yield ["", "its scores", *_error_cells(compared.scores)]


def _error_cells(errors: Errors) -> list[str]:
    return [
        f"{errors.max_error:.3g}",
        f"{errors.mean_error:.3g}",
        f"{errors.cosine:.4f}" if math.isfinite(errors.cosine) else "-",
        f"{errors.distance:.4g}",
        f"{errors.limit:.4g}",
        "" if errors.within_limit else "too far",
    ]


def _result_rows(comparison: Comparison) -> Iterator[tuple[str, ...]]:
    for result in comparison.results[:_MOST_RESULTS]:
        sides = [_shortened(prediction_lines(side)) for side in (result.board, result.host)]
        yield from zip_longest([str(result.number)], *sides, fillvalue="")


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"and {more:,} more"] if more > 0 else lines
