"""Turns a container's timestamps into times that start at 0 and always advance."""

USUAL_DURATION = 1 / 25  # seconds, for video that states no rate at all
RESTART_FRAMES = 4  # timestamps that fall further behind than this have started again


class Clock:
    """Timestamps may start anywhere, be missing, repeat or restart. Good ones are kept exactly."""

    def __init__(self) -> None:
        self._time: float | None = None
        self._stamp: float | None = None
        self._origin: float | None = None
        self._duration = USUAL_DURATION

    def tick(self, stamp: float | None, duration: float | None) -> tuple[float, float]:
        """The next frame's time and duration, from what the container says about it."""
        expected = 0.0 if self._time is None else self._time + self._duration
        time = expected if stamp is None else self._place(stamp, expected)
        if duration:
            self._duration = duration
        elif self._time is not None and stamp is not None and time == stamp - (self._origin or 0):
            self._duration = time - self._time
        self._time, self._stamp = time, stamp
        return round(time, 6), round(self._duration, 6)

    def _place(self, stamp: float, expected: float) -> float:
        if self._origin is None or self._time is None:
            self._origin = stamp - expected
            return expected
        time = stamp - self._origin
        if time > self._time + 1e-5:
            return time
        if self._time - time > RESTART_FRAMES * self._duration:
            self._origin = stamp - expected
            return expected
        if self._stamp is not None and stamp > self._stamp:
            # Half steps let the timestamps catch up, so one bad stamp does not shift the rest.
            return self._time + self._duration / 2
        return expected
