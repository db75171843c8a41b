"""Which lines of numbers are samples of out[0], and which only look like it."""

from collections.abc import Iterator

import numpy as np

from hostcam.events import Values
from hostcam.protocol.console.value_lines import Run, stretches
from hostcam.tensors.spec import Array, TensorSpec

SKETCH_WIDTH = 4  # how many bytes the inspection sketch prints
_HABIT_LINES = 3  # two lines can be alike by chance, or be damaged alike


class SampleFilter:
    def __init__(self) -> None:
        self.in_step = False  # a header or a value line has come whole
        self._width = 0
        self._streak = 0  # how many samples in a row have had that width
        self._odd_width = 0
        self._spec: TensorSpec | None = None
        self._spaced = 0  # lines that ended in a space, since the habit was last broken
        self._unspaced = 0  # lines since the last of those

    def sort(self, t: float, run: Run, spec: TensorSpec | None) -> Iterator[Values | bytes]:
        """A run's lines in order: as values, or as the text that they are after all."""
        text, rows = run.text, run.rows
        assert rows is not None
        if spec != self._spec:  # another sketch, with habits of its own
            self._spec, self._spaced = spec, 0
        if cut := self._count_cut(len(rows), run.ends_in_space):
            *cut_lines, text = text.split(b"\n", cut)
            rows = rows[cut:]
            yield b"\n".join(cut_lines)
        if len(rows):
            yield from self._sort_by_width(t, text, rows, spec)

    def _count_cut(self, count: int, end_in_space: bool) -> int:
        """How many of these lines lost their end, if the sketch prints a space after each number.

        A cut can fall inside the last number, so that the line still has the usual width.
        """
        if end_in_space:
            self._spaced, self._unspaced = self._spaced + count, 0
            return 0
        cut = min(count, _HABIT_LINES - self._unspaced) if self._spaced >= _HABIT_LINES else 0
        self._unspaced += count
        if cut < count:
            self._spaced = 0
        return cut

    def _sort_by_width(
        self, t: float, text: bytes, rows: Array, spec: TensorSpec | None
    ) -> Iterator[Values | bytes]:
        width = rows.shape[1]
        if spec and width < spec.storage.itemsize:
            yield text
        elif width % SKETCH_WIDTH == 0 and rows.max() <= 127:
            yield from self._accept(t, rows, spec)
        else:
            lines = text.splitlines(keepends=True)
            good = self._are_samples(lines, rows, spec)
            for first, last in stretches(good):
                if good[first]:
                    yield from self._accept(t, rows[first:last], spec)
                else:
                    yield b"".join(lines[first:last])

    def _are_samples(self, lines: list[bytes], rows: Array, spec: TensorSpec | None) -> Array:
        width = rows.shape[1]
        # The sketch prints int8. More than 127 is two numbers fused, unless it was made unsigned.
        good: Array = rows.max(axis=1) <= 127
        if spec and spec.dtype == "uint8":
            good |= rows.min(axis=1) >= 0
        if width == 1:  # far likelier a counter than a tensor, unless the sketch's space follows
            good &= [line.endswith(b" \n") for line in lines]
        if good.any() and self._is_first_of_doubtful_width(width):
            good[good.argmax()], self._odd_width = False, width
        return good

    def _is_first_of_doubtful_width(self, width: int) -> bool:
        """A line that lost its start or a space has a width of its own, which does not repeat."""
        if width % SKETCH_WIDTH == 0 or width == self._odd_width:
            return False
        if not self.in_step:  # a banner can come before the line that lost its start
            return width < SKETCH_WIDTH
        return self._streak >= _HABIT_LINES and width != self._width

    def _accept(self, t: float, rows: Array, spec: TensorSpec | None) -> Iterator[Values]:
        count, width = rows.shape
        self._streak = self._streak + count if width == self._width else count
        self.in_step, self._width, self._odd_width = True, width, 0
        raw = rows.astype(np.int8)
        if spec:
            whole = width - width % spec.storage.itemsize
            raw = np.ascontiguousarray(raw[:, :whole]).view(spec.storage)
            # Bytes past the end of a tiny tensor belong to something else.
            raw = raw[:, : spec.size] if spec.fits else raw
        if spec and spec.is_float:  # the first line that holds a NaN starts a run, for its finding
            split = int(np.isfinite(spec.dequantize_first(raw)).all(axis=1).argmin())
            yield from (Values(t, part, spec) for part in np.split(raw, [split]) if len(part))
        else:
            yield Values(t, raw, spec)
