"""Which lines of numbers are samples of out[0], and which only look like it."""

from bisect import bisect_left, bisect_right

import numpy as np

from hostcam.protocol.console.block import Block, Kind
from hostcam.protocol.console.value_lines import stretches
from hostcam.tensors.spec import STORAGE, Array, TensorSpec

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
        self._runs_of: tuple[Block, str] | None = None  # a block is settled in many parts
        self._runs: tuple[list[int], list[int]] = [], []

    def settle(self, block: Block, first: int, last: int, spec: TensorSpec | None) -> None:
        """Marks as text those value lines of the range that are no samples."""
        if block.kind_bytes.find(Kind.VALUES, first, last) < 0:
            return
        if spec is not self._spec and spec != self._spec:  # another sketch, with habits of its own
            self._spec, self._spaced = spec, 0
        # Lines of one form are judged together, whatever text lies between them.
        dtype = spec.dtype if spec else "int8"
        if self._runs_of != (block, dtype):
            self._runs_of, self._runs = (block, dtype), _runs(block, dtype)
        starts, forms = self._runs
        kinds, refused = block.kind_bytes, []
        for run in range(max(0, bisect_right(starts, first) - 1), bisect_left(starts, last)):
            start, end = max(first, starts[run]), min(last, starts[run + 1])
            if count := kinds.count(Kind.VALUES, start, end):
                width, spaced = divmod(forms[run], 2)
                kept = self._count_samples(count - self._count_cut(count, bool(spaced)), width)
                for _ in range(count - kept):
                    refused.append(kinds.index(Kind.VALUES, start))
                    start = refused[-1] + 1
        if refused:
            block.refuse_values(np.array(refused))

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

    def _count_samples(self, count: int, width: int) -> int:
        """How many of these lines, from the last one back, are samples."""
        if not (count and width):
            return 0
        if self._is_first_of_doubtful_width(width):
            count, self._odd_width = count - 1, width
        if count:
            self._streak = self._streak + count if width == self._width else count
            self.in_step, self._width, self._odd_width = True, width, 0
        return count

    def _is_first_of_doubtful_width(self, width: int) -> bool:
        """A line that lost its start or a space has a width of its own, which does not repeat."""
        if width % SKETCH_WIDTH == 0 or width == self._odd_width:
            return False
        if not self.in_step:  # a banner can come before the line that lost its start
            return width < SKETCH_WIDTH
        return self._streak >= _HABIT_LINES and width != self._width


def _runs(block: Block, dtype: str) -> tuple[list[int], list[int]]:
    """The first line of each run of one form, and then the block's end; and each run's form.

    A form is twice the width, and 1 more if a space ends the line. No sample has the width 0.
    """
    values = block.values
    lines = values.widths.nonzero()[0]
    widths, spaced = values.widths[lines], block.ends_in_space[lines]
    # One number is far likelier a counter than a tensor, unless the sketch's space follows.
    good = ((widths > 1) | spaced) & (widths >= STORAGE[dtype].itemsize)
    # The sketch prints int8. More than 127 is two numbers fused, unless it was made unsigned.
    if values.numbers.max() > 127:
        lowest, highest = values.extremes(lines)
        good &= (highest <= 127) | ((lowest >= 0) & (dtype == "uint8"))
    forms = 2 * widths * good + spaced
    firsts = [first for first, _ in stretches(forms)]
    return [*lines[firsts].tolist(), len(block)], forms[firsts].tolist()


def as_elements(rows: Array, spec: TensorSpec | None) -> Array:
    """Rows of printed bytes as the first elements of the tensor."""
    raw = rows.astype(np.int8)
    if spec is None:
        return raw
    whole = raw.shape[1] - raw.shape[1] % spec.storage.itemsize
    raw = np.ascontiguousarray(raw[:, :whole]).view(spec.storage)
    # Bytes past the end of a tiny tensor belong to something else.
    return raw[:, : spec.size] if spec.fits else raw
