"""How fast things arrive, by the times at which they did.

Counting in a fixed window is wrong for what comes seldom or in bursts: one pass in the first half
second is not two a second. So a rate is measured from one arrival to a later one.
"""

from collections import deque

_WINDOW_S = 2.0  # steady enough to read, and quick to show a change
_LEAST_S = 1.0  # what a board has stored up comes at once, so a shorter span tells nothing
_BURST_S = 0.1  # arrivals closer together than this are one
_STALLED_GAPS = 3  # a silence of this many usual gaps is a stall


class Rate:
    def __init__(self) -> None:
        # The last arrival of each burst: when the burst began, its own time, and the total by then.
        self._bursts: deque[tuple[float, float, int]] = deque()

    def add(self, t: float, count: int) -> None:
        bursts = self._bursts
        if not count:
            return
        if self.per_second(t) == 0:
            bursts.clear()  # the stall is over, and says nothing of the rate from now on
        began, total = t, count + (bursts[-1][2] if bursts else 0)
        if bursts and t - bursts[-1][0] < _BURST_S:
            began = bursts.pop()[0]
        bursts.append((began, t, total))
        while len(bursts) > 2 and t - bursts[1][1] >= _WINDOW_S:
            bursts.popleft()

    def per_second(self, now: float) -> float | None:
        """None while it cannot be told."""
        if not self._bursts:
            return None
        (_, first, before), (_, last, total) = self._bursts[0], self._bursts[-1]
        if last - first < _LEAST_S:
            return None
        usual_gap = (last - first) / (len(self._bursts) - 1)
        if now - last > max(_WINDOW_S, _STALLED_GAPS * usual_gap):
            return 0.0
        return (total - before) / (last - first)
