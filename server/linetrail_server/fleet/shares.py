"""Who should do what. Every replica works it out from the same locks, so they agree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Shares:
    """Duties of one sort. Replicas are numbered, and may have different settings in an upgrade."""

    willing: Mapping[str, list[int]] = field(default_factory=dict)
    holders: Mapping[str, int] = field(default_factory=dict)

    @property
    def free(self) -> list[str]:
        return sorted(self.willing.keys() - self.holders.keys())

    def to_take(self, me: int) -> list[str]:
        """Each free duty goes to the willing replica that has the fewest."""
        loads, mine = Counter(self.holders.values()), []
        for duty in self.free:
            taker = min(self.willing[duty], key=lambda replica: (loads[replica], replica))
            loads[taker] += 1
            if taker == me:
                mine.append(duty)
        return mine

    def to_give_up(self, me: int) -> str | None:
        """One duty that a replica with at least two fewer would take."""
        if self.free:
            return None
        loads = Counter(self.holders.values())
        for duty, holder in sorted(self.holders.items(), reverse=True):
            if holder == me and any(loads[r] <= loads[me] - 2 for r in self.willing.get(duty, ())):
                return duty
        return None
