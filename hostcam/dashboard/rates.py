"""How fast things arrive, by the times at which they did.

Counting in a fixed window is wrong for what comes seldom or in bursts: one pass in the first half
second is not two a second. So a rate is measured from one arrival to a later one.
"""

from collections import deque
from itertools import pairwise

_WINDOW_S = 2.0  # steady enough to read, and quick to show a change
_LEAST_S = 1.0  # what a board has stored up comes at once, so a shorter span tells nothing
_BURST_S = 0.1  # arrivals closer together than this are one
_STALLED_GAPS = 3  # a silence of this many times the longest recent gap is a stall


class Rate:
    def __init__(self) -> None:
        # The last arrival of each burst: when the burst began, its own time, and the total by then.
        self._bursts: deque[tuple[float, float, int]] = deque()

    def add(self, t: float, count: int) -> None:
        bursts = self._bursts
        if not count:
            return
        if self._is_stalled(t):
            bursts.clear()  # the stall is over, and says nothing of the rate from now on
        began, total = t, count + (bursts[-1][2] if bursts else 0)
        if bursts and t - bursts[-1][0] < _BURST_S:
            began = bursts.pop()[0]
        bursts.append((began, t, total))
        while len(bursts) > 2 and t - bursts[1][1] >= _WINDOW_S:
            bursts.popleft()

    def per_second(self, now: float) -> float | None:
        """None while it cannot be told."""
        if self._span() < _LEAST_S:
            return None
        count = self._bursts[-1][2] - self._bursts[0][2]
        return 0.0 if self._is_stalled(now) else count / self._span()

    def _span(self) -> float:
        return self._bursts[-1][1] - self._bursts[0][1] if self._bursts else 0.0

    def _is_stalled(self, now: float) -> bool:
        if self._span() < _LEAST_S or now - self._bursts[-1][1] <= _WINDOW_S:
            return False
        times = [t for _, t, _ in self._bursts]
        longest_gap = max(later - earlier for earlier, later in pairwise(times))
        return now - times[-1] > _STALLED_GAPS * longest_gap
