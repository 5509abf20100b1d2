"""How long to wait before trying again."""

import random

FIRST_SECONDS = 0.5


class Backoff:
    """Waits that double up to `longest` seconds."""

    def __init__(self, longest: float) -> None:
        self._longest = longest
        self._wait = FIRST_SECONDS

    def reset(self) -> None:
        self._wait = FIRST_SECONDS

    def after_failure(self, worked_seconds: float = 0.0) -> float:
        """The next wait. They start again once something has worked for longer than any."""
        if worked_seconds > self._longest:
            self.reset()
        wait, self._wait = self._wait, min(2 * self._wait, self._longest)
        return wait * random.uniform(0.8, 1)  # or what failed together would all return at once
