"""What a user gets from a labelled clip: its words, once, spelt right, and nothing else."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import shapely
from rapidfuzz import fuzz, process

NEARLY_THE_SAME, NEAR_MISS = 75, 60  # percent
EXTRA_CHARACTERS = 2
JOINED_ROWS = 4  # a track may say this many rows in a row
OTHER_SCRIPTS = re.compile("[\u0370-\u1dff\uac00-\ud7af]")  # these count only for `found`
PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")

Verdicts = Iterator[tuple[str, bool]]  # a measure, and whether it holds


def is_studied(clip: Path) -> bool:
    """The errors of half of the clips are never looked at, so that their figures stay honest."""
    return hashlib.sha256(clip.stem.encode()).digest()[0] % 2 == 0


def score(strings: list[dict], inventory: list[str], results: list[dict]) -> Counter:
    """For each measure, how many cases meet it, and under (measure, "of") how many could."""
    counts = Counter()
    for measure, holds in [*_judge_strings(strings, results), *_judge_tracks(inventory, results)]:
        counts.update({measure: int(holds), (measure, "of"): 1})
    return counts


def _judge_strings(strings: list[dict], results: list[dict]) -> Verdicts:
    frames = [row for row in results if row["type"] == "frame"]
    texts = {row["track_id"]: row.get("text") for row in results if row["type"] == "track"}
    labelled = Counter(_letters(string["text"]) for string in strings)
    nearest = (
        process.extractOne(_letters(text), list(labelled), scorer=fuzz.ratio)
        for text in texts.values()
    )
    reported = Counter(match[0] for match in nearest if match and match[1] >= NEARLY_THE_SAME)
    for string in strings:
        label = _letters(string["text"])
        shown = min(frames, key=lambda frame: abs(frame["time"] - string["time"]))["lines"]
        said = [texts.get(line["track_id"]) for line in shown if _covers(line, string["point"])]
        yield "found", bool(said)
        if not OTHER_SCRIPTS.search(label):
            longest = len(label) + EXTRA_CHARACTERS
            is_read = any(label in text and len(text) <= longest for text in map(_letters, said))
            yield "read", is_read
            yield "exact", _spelling(string["text"]) in map(_spelling, said)
            if not string.get("changes"):
                yield "once", is_read and reported[label] <= labelled[label]


def _judge_tracks(inventory: list[str], results: list[dict]) -> Verdicts:
    """A row of the inventory is a wording, a doubtful one, or a /pattern/ such as a clock's."""
    if not inventory:
        return
    patterns = [row[1:-1] for row in inventory if re.fullmatch("/.+/", row)]
    rows = [row for row in inventory if row[1:-1] not in patterns]
    known = sorted({_letters(row) for row in rows} - {""}, key=lambda row: (-len(row), row))
    doubtful, said = {_letters(row) for row in rows if row.endswith("\t?")}, set()
    for text in (row.get("text") for row in results if row["type"] == "track"):
        if letters := _letters(text):
            said.update(parts := _made_of(letters, known, JOINED_ROWS))
            is_clean = bool(parts) or any(re.fullmatch(pattern, text) for pattern in patterns)
            if is_clean or not any(fuzz.ratio(letters, row) >= NEAR_MISS for row in doubtful):
                yield "clean", is_clean
    yield from (("said", row in said) for row in known if row not in doubtful)


def _made_of(text: str, rows: list[str], most: int) -> list[str]:
    if text in rows:
        return [text]
    heads = [row for row in rows if most > 1 and text.startswith(row)]
    for head in heads:
        if rest := _made_of(text.removeprefix(head), rows, most - 1):
            return [head, *rest]
    return []


def _letters(text: str | None) -> str:
    folded = unicodedata.normalize("NFKC", text or "").casefold()
    return "".join(c for c in folded if unicodedata.category(c)[0] in "LNM")


def _spelling(text: str | None) -> str:
    return " ".join(unicodedata.normalize("NFKC", text or "").translate(PLAIN_MARKS).split())


def _covers(line: dict, point: list[float]) -> bool:
    """Within a quarter of the line's thickness."""
    outline = shapely.make_valid(shapely.Polygon(line["polygon"]))
    if not outline.area:
        return False
    half_thickness = shapely.maximum_inscribed_circle(outline, 0.5).length
    return outline.distance(shapely.Point(point)) <= half_thickness / 2
