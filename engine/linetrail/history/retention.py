"""How much of the cameras' history a store keeps. The store itself holds the answer, so that no
server removes more than was once asked for."""

from __future__ import annotations

from dataclasses import dataclass

import sqlalchemy as sa

from linetrail.history.schema import retention

DAY = 86400.0
USUAL_DAYS = 14
LEAP_SECONDS = DAY  # a clock that has moved on further since it was last read may be wrong
PROBATION_SECONDS = DAY  # of running, after which it is believed


@dataclass(frozen=True)
class Retention:
    """None is no limit. Ages are counted up to `now`, which stands still while `is_in_doubt`."""

    days: float | None
    gigabytes: float | None
    now: float
    is_in_doubt: bool = False

    @property
    def horizon(self) -> float:
        """What ended before this is too old."""
        return self.now - self.days * DAY if self.days else 0.0

    @property
    def most_bytes(self) -> float:
        return self.gigabytes * 1e9 if self.gigabytes else float("inf")


def settle(
    connection: sa.Connection,
    now: float,
    ran_seconds: float = 0.0,
    days: float | None = None,
    gigabytes: float | None = None,
) -> Retention:
    """The retention in force, after taking note of the clock and of any limits that are given.

    `ran_seconds` is the running time since the last call, by a clock that cannot leap.
    """
    row = connection.execute(retention.select()).one()
    has_leapt = row.believed_time is not None and now - row.believed_time > LEAP_SECONDS
    is_shortened = days is not None and days < (row.days or USUAL_DAYS)  # somebody is there
    doubted = row.doubted_seconds + ran_seconds
    is_in_doubt = has_leapt and not is_shortened and doubted < PROBATION_SECONDS
    believed = row.believed_time if is_in_doubt else now
    settled = Retention(days or row.days, gigabytes or row.gigabytes, believed, is_in_doubt)
    connection.execute(
        retention.update().values(
            days=settled.days,
            gigabytes=settled.gigabytes,
            believed_time=believed,
            doubted_seconds=doubted if is_in_doubt else 0,
        )
    )
    return settled
