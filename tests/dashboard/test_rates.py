import numpy as np
import pytest

from hostcam.dashboard.rates import Rate


def readings(arrivals, until):
    """What the screen shows, four times a second."""
    rate, waiting = Rate(), list(arrivals)
    for now in np.arange(0.25, until, 0.25):
        while waiting and waiting[0] <= now:
            rate.add(waiting.pop(0), 1)
        yield rate.per_second(now)


@pytest.mark.parametrize("true_rate", [0.1, 0.5, 0.8, 3, 15, 60])
@pytest.mark.parametrize("stored_up", [0, 12])
def test_a_rate_is_right_from_its_first_reading(true_rate, stored_up):
    arrivals = [0.3] * stored_up + list(np.arange(0.3, 30, 1 / true_rate))
    shown = [rate for rate in readings(arrivals, 30) if rate is not None]
    assert len(shown) > 70 and shown == pytest.approx([true_rate] * len(shown), rel=0.02)


def test_a_stall_shows_and_does_not_linger():
    shown = list(readings([*np.arange(0, 5, 0.1), *np.arange(15, 20, 0.1)], 20))
    assert shown[4 * 8] == 0 and shown[-1]
    assert {round(rate) for rate in shown if rate} == {10}


def test_a_pause_that_comes_again_and_again_is_no_stall():
    arrivals = [start + step / 50 for start in range(0, 40, 5) for step in range(25)]
    between_bursts = list(readings(arrivals, 40))[4 * 12 :: 4 * 5]
    assert between_bursts == pytest.approx([5] * 6, rel=0.02)
