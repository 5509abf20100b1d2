"""Times as people type them, in the local time zone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta

from linetrail.errors import OptionError
from linetrail.history.records import Query

When = str | float | datetime | None

_UNITS = {
    1: "s|secs?|seconds?",
    60: "m|mins?|minutes?",
    3600: "h|hrs?|hours?",
    86400: "d|days?",
    604800: "w|weeks?",
}
_AMOUNT = rf"(\d{{1,9}}(?:\.\d+)?) ?({'|'.join(_UNITS.values())})(?![a-z]) ?"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def make_query(
    text: str,
    cameras: str | Iterable[str],
    since: When,
    until: When,
    sources: str | Iterable[str] = (),
) -> Query:
    return Query(text, _several(cameras), *span(since, until), _several(sources))


def span(
    since: When, until: When, now: datetime | None = None
) -> tuple[float | None, float | None]:
    """In Unix seconds. A time of day that has not come yet begins the span yesterday."""
    now = now or datetime.now()
    start, end = unix_time(since, False, now), unix_time(until, True, now)
    if start is None or not isinstance(since, str) or start <= now.timestamp():
        return start, end
    if not _is_time_of_day(since):
        raise OptionError(f"since is in the future: {since!r}")
    yesterday = now - timedelta(days=1)
    if end is not None and end >= start and isinstance(until, str) and _is_time_of_day(until):
        end = unix_time(until, True, yesterday)
    return unix_time(since, False, yesterday), end


def unix_time(when: When, ends_range: bool = False, now: datetime | None = None) -> float | None:
    """Read `2h`, `yesterday`, `monday 14:30`, `9:00` or `2026-03-01`.

    A day without a time of day is its start or, if it `ends_range`, its end.
    """
    if not isinstance(when, str):
        return when.timestamp() if isinstance(when, datetime) else when
    now = now or datetime.now()
    text = " ".join(when.lower().split())
    if re.fullmatch(rf"now|({_AMOUNT})+(ago)?", text):
        amounts = re.findall(_AMOUNT, text)
        return now.timestamp() - sum(float(number) * _seconds(unit) for number, unit in amounts)
    try:
        return _moment(text, now.date(), ends_range).timestamp()
    except (ValueError, OverflowError):
        raise OptionError(
            f"expected a time such as 2h, yesterday, 14:30 or 2026-03-01, not {when!r}"
        ) from None


def _several(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _is_time_of_day(text: str) -> bool:
    return bool(re.match(r"\s*\d\d?:", text))


def _seconds(unit: str) -> int:
    return next(seconds for seconds, names in _UNITS.items() if re.fullmatch(names, unit))


def _moment(text: str, today: date, ends_range: bool) -> datetime:
    if match := re.fullmatch(r"(?:(\S+?)[ t])?(\d\d?)(:\d\d.*)", text):
        clock = time.fromisoformat(f"{match[2]:0>2}{match[3]}".upper())
        return datetime.combine(_day(match[1] or "today", today), clock)
    return datetime.combine(_day(text, today) + timedelta(days=ends_range), time())


def _day(text: str, today: date) -> date:
    if text in _WEEKDAYS:
        return today - timedelta(days=(today.weekday() - _WEEKDAYS.index(text)) % 7)
    named = {"today": today, "yesterday": today - timedelta(days=1)}
    return named.get(text) or date.fromisoformat(text)
