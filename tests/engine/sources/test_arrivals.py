import numpy as np
import pytest

from linetrail.sources.arrivals import with_arrivals

FILMED = np.arange(1, 100) / 10


def dated(delivered):
    """For packets that can be read at these times: each one's date, and when it is passed on."""
    now = 0.0

    def packets():
        nonlocal now
        for time in delivered:
            now = max(now, time)
            yield time

    return np.transpose([(date, now) for _, date in with_arrivals(packets(), lambda: now)])


def held_up(times, start, end):
    return np.where((start < times) & (times < end), end, times)


def test_packets_that_piled_up_keep_their_own_times():
    dates, _ = dated(held_up(held_up(FILMED, 1, 4), 6, 7.5))
    assert dates == pytest.approx(FILMED, abs=0.101)


def test_a_camera_that_pauses_is_dated_by_its_return():
    times = FILMED[(FILMED < 2) | (FILMED > 5)]
    assert dated(times)[0] == pytest.approx(times)


@pytest.mark.parametrize("period", [0.3, 1, 2])
def test_a_camera_that_sends_in_bursts_is_not_held_back(period):
    times = np.ceil(FILMED / period) * period
    dates, passed_on = dated(times)
    assert dates == pytest.approx(times) and passed_on == pytest.approx(times)
