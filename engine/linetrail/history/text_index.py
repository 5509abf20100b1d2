"""Narrows a search to the sightings that hold the right terms.

A text's terms are its runs of one, two and three characters, and each pair with one between them,
whatever its spaces. The two characters after a word's start, and before its end, are terms too.
Changing that needs a migration that builds the index again.

The terms are made here, and the database only indexes them: FTS5 on SQLite, GIN on PostgreSQL.
Their own trigram indexes cannot serve a query of two characters, and pg_trgm leaves out whatever
the database's locale does not count as a letter.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, TSQUERY

from linetrail.history.database import is_sqlite
from linetrail.history.folding import SHORTEST_INEXACT, words_of
from linetrail.history.schema import sightings

MOST_SEGMENTS = 8
MOST_TERMS = 4  # of one piece of a query: more narrow it no further
SHORT = 6  # characters: an edit can leave such a query with no run of three on either side
COMMON = 4000  # rows: among a million, a scan from the newest then soon fills a page
_PLAIN_PLANS = """SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off; SET LOCAL jit = off;
    SET LOCAL enable_mergejoin = off; SET LOCAL max_parallel_workers_per_gather = 0"""

Entry = tuple[int, str, str | None]  # a sighting's id, folded text and camera
Choice = list[list[str]]  # a sighting must have all terms of any one of these

table = sa.table("text_index", sa.column("rowid", sa.BigInteger), sa.column("terms"))


def add(connection: sa.Connection, entries: Iterable[Entry]) -> None:
    terms = ":terms" if is_sqlite(connection) else "array_to_tsvector(string_to_array(:terms, ' '))"
    _for_each(connection, f"INSERT INTO text_index (rowid, terms) VALUES (:id, {terms})", entries)


def remove(connection: sa.Connection, entries: Iterable[Entry]) -> None:
    """FTS5 keeps no copy of the terms here, so it must be told them again."""
    forget = "INSERT INTO text_index (text_index, rowid, terms) VALUES ('delete', :id, :terms)"
    delete = "DELETE FROM text_index WHERE rowid = :id"
    _for_each(connection, forget if is_sqlite(connection) else delete, entries)


def equal_to(letters: str) -> Choice:
    """Here and below, `letters` is folded text that is closed up."""
    return [[_digest("whole", letters)]]


def containing(parts: Iterable[str]) -> Choice:
    return [[term for letters in parts for term in _cover(letters)]]


def with_words(parts: Iterable[str]) -> Choice:
    """Each part is a whole word, or a run of them."""
    return [[term for letters in parts for term in _cover(letters) + _ends(letters)]]


def with_either_end(letters: str) -> Choice:
    """One edit leaves a word's first two characters, or its last two."""
    return [[term] for term in _ends(letters)]


def nearly_containing(letters: str) -> Choice:
    """One edit spoils one segment of the query, and leaves what is before and after it."""
    if len(letters) < SHORTEST_INEXACT:
        return containing([letters])
    if len(letters) <= SHORT:
        return list(_each_edit(letters))
    count = min(len(letters), MOST_SEGMENTS)
    edges = [len(letters) * i // count for i in range(count + 1)]
    sides = (sorted((letters[:start], letters[end:]), key=len) for start, end in pairwise(edges))
    return [_cover(long) + (_cover(short) if len(short) >= 3 else []) for short, long in sides]


def from_cameras(names: Iterable[str]) -> Choice:
    return [[_digest("camera", name)] for name in names]


def narrow(
    connection: sa.Connection, select: sa.Select[Any], choices: Sequence[Choice]
) -> tuple[sa.Select[Any], sa.ColumnElement[int]]:
    """Restrict a select of sightings. It stops early if it is ordered by the returned ids."""
    is_same = sightings.c.id == table.c.rowid
    if is_sqlite(connection):
        joined = select.join_from(table, sightings, is_same)
        query = _spelt(choices, '"', " AND ", " OR ")
        return joined.where(sa.literal_column("text_index").match(query)), table.c.rowid
    # GIN has no order, and the planner cannot tell how common a text is. Asking for a few does.
    connection.exec_driver_sql(_PLAIN_PLANS)
    first, *others = choices  # GIN skips through long lists only for a query without alternatives
    has_group = sa.or_(*(_has([[group], *others]) for group in first))
    ids = connection.scalars(sa.select(table.c.rowid).where(has_group).limit(COMMON)).all()
    if len(ids) < COMMON:
        listed = sa.cast(f"{{{','.join(map(str, ids))}}}", sa.Text).cast(ARRAY(sa.BigInteger))
        return select.where(sightings.c.id == sa.any_(listed)), sightings.c.id
    # OFFSET makes it scan the terms and look up each sighting: other joins can take seconds.
    each = select.where(is_same).correlate(table).offset(0).lateral()
    scan = sa.select(each).join_from(table, each, sa.true())
    return scan.where(_has(choices).is_(True)), table.c.rowid  # IS TRUE keeps it off GIN


def _has(choices: Sequence[Choice]) -> sa.ColumnElement[bool]:
    return table.c.terms.bool_op("@@")(sa.cast(_spelt(choices, "'", " & ", " | "), TSQUERY))


def _each_edit(letters: str) -> Iterator[list[str]]:
    for i in range(len(letters)):
        before, after = letters[:i], letters[i + 1 :]
        yield _cover(before + after)  # lost
        if before and after:
            yield _apart(before, after)  # wrong
            yield _apart(before, letters[i:])  # one extra


def _ends(letters: str) -> list[str]:
    if len(letters) == 1:
        return [f"alone{letters}"]
    return [f"starts{letters[:2]}", f"ends{letters[-2:]}"]


def _apart(before: str, after: str) -> list[str]:
    """The terms of two pieces with any one character between them."""
    pieces = (piece for piece in (before, after) if len(piece) > 1)
    return [_around(before[-1], after[0]), *(term for piece in pieces for term in _cover(piece))]


def _around(first: str, third: str) -> str:
    return f"around{first}{third}"


def _spelt(choices: Sequence[Choice], quote: str, both: str, either: str) -> str:
    """Terms hold only letters and digits, so none can be taken for an operator."""

    def any_group(choice: Choice) -> str:
        groups = (both.join(f"{quote}{term}{quote}" for term in terms) for terms in choice)
        return either.join(f"({group})" for group in groups)

    return both.join(f"({any_group(choice)})" for choice in choices if choice)


def _for_each(connection: sa.Connection, statement: str, entries: Iterable[Entry]) -> None:
    rows = [{"id": number, "terms": _terms(folded, camera)} for number, folded, camera in entries]
    if rows:
        connection.execute(sa.text(statement), rows)


def _terms(folded: str, camera: str | None) -> str:
    words = words_of(folded)
    letters = "".join(words)
    terms = {letters[i : i + size] for size in (1, 2, 3) for i in range(len(letters) - size + 1)}
    terms |= set(map(_around, letters, letters[2:]))
    for word, end in zip(words, accumulate(map(len, words)), strict=True):
        start = end - len(word)
        terms |= {f"starts{letters[start : start + 2]}", f"ends{letters[max(end - 2, 0) : end]}"}
        terms.update(_ends(word))
    return " ".join([*sorted(terms), _digest("whole", letters), _digest("camera", camera or "")])


def _cover(piece: str) -> list[str]:
    """A few of the piece's longest terms, spread from its start to its end."""
    if len(piece) <= 3:
        return [piece] if piece else []
    count = min(len(piece) - 2, MOST_TERMS)
    starts = ((len(piece) - 3) * i // (count - 1) for i in range(count))
    return [piece[start : start + 3] for start in starts]


def _digest(sort: str, text: str) -> str:
    return f"{sort}{zlib.crc32(text.encode()):x}"
