"""Items kept on disk until the end, when a table's columns or an array's length are known."""

import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

_Item = TypeVar("_Item")


class Spool(Generic[_Item]):
    def __init__(self, folder: Path) -> None:
        # Beside the output, since the system's temporary folder may be memory.
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self.count = 0

    def append(self, item: _Item) -> None:
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self.count += 1

    def __iter__(self) -> Iterator[_Item]:
        self._file.seek(0)
        for _ in range(self.count):
            yield pickle.load(self._file)
