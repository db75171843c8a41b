"""Value lines and named series as CSV, a row for each line."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from hostcam import limits
from hostcam.errors import HostcamError, LimitError
from hostcam.events import Series
from hostcam.export.rows import Rows, without_text
from hostcam.export.spool import Spool
from hostcam.render.numbers import format_rows
from hostcam.session.session import Session

# Also after a semicolon, where some spreadsheets start a new cell.
_FORMULA = re.compile(r'(^|;)([ "]*[=+\-@])')


def write_csv(session: Session, path: Path) -> None:
    spool = Spool[Rows | Series](path.parent)
    width, names = 0, dict[str, None]()
    for event in without_text(session.in_bulk()):
        if isinstance(event, Rows):
            width = max(width, event.run.raw.shape[1])
            spool.append(event)
        elif isinstance(event, Series):
            names |= dict.fromkeys(event.series)
            spool.append(event)
            if len(names) > limits.SERIES:
                raise LimitError(f"There are more than the limit of {limits.SERIES} named series.")
    if not spool.count:
        raise HostcamError("There are no value lines to export.", "Whole tensors go to an .npz.")

    numbered = [f"{kind}{index}" for kind in ("raw", "value") for index in range(width)]
    value_columns = ["tensor", *numbered] if width else []
    taken = {"t", "tensor", *numbered}
    headings = [f"series {name}" if name in taken else name for name in names]
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(_cells(["t", *value_columns, *headings]) + "\r\n")
        for event in spool:
            if isinstance(event, Rows):
                file.writelines(_value_rows(event, width, "," * len(names) + "\r\n"))
            else:
                points = (str(event.series.get(name, "")) for name in names)
                file.write(f"{event.t:.6f},{',' * len(value_columns)}{','.join(points)}\r\n")


def _value_rows(rows: Rows, width: int, ending: str) -> Iterable[str]:
    block = rows.run
    (count, own_width), values = block.raw.shape, block.values
    name = _cells([block.spec.name]) if block.spec else ""
    padding = "," * (width - own_width)
    reals = ["," * (own_width - 1)] * count if values is None else format_rows(values, ",")
    for t, raw, real in zip(rows.times, format_rows(block.raw, ","), reals, strict=True):
        yield f"{t:.6f},{name},{raw}{padding},{real}{padding}{ending}"


def _cells(texts: list[str]) -> str:
    """Quoted as needed. An apostrophe keeps a spreadsheet from running a device's text."""
    row = io.StringIO()
    texts = ["".join(filter(str.isprintable, text)) for text in texts]
    csv.writer(row, lineterminator="").writerow(_FORMULA.sub(r"\1'\2", text) for text in texts)
    return row.getvalue()
