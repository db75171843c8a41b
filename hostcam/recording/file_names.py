"""Where recordings and snapshots go."""

import time
from pathlib import Path

from hostcam.errors import UsageError


def recording_path(log: str) -> Path:
    """Where `--log` goes: the .mcap file that it names, or a dated one in that folder."""
    path = Path(log)
    if path.suffix.lower() == ".mcap" and not path.is_dir():
        return path
    if path.is_file() or (path.suffix and not path.is_dir() and not log.endswith(("/", "\\"))):
        raise UsageError(
            f"{log} is neither a .mcap file nor a folder.",
            "Record to a .mcap file. `hostcam export` makes text and other formats from it.",
        )
    path.mkdir(parents=True, exist_ok=True)
    return dated_path(path, ".mcap")


def dated_path(folder: Path, ending: str) -> Path:
    stem = time.strftime("hostcam-%Y%m%d-%H%M%S")
    path, number = folder / f"{stem}{ending}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{ending}"
    return path
