"""Labelled folders: pictures beside a labels.jsonl, as docs/models.md describes them."""

from __future__ import annotations

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from linetrail.detection.curves import join
from linetrail.detection.disjoint_sets import DisjointSets
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon, unit

LABELS_FILE = "labels.jsonl"
SURE_GAP = 0.9  # thicknesses; words nearer than this are one line
DOUBTFUL_GAP = 1.6  # thicknesses; between the two, people disagree
THINNEST_READ = 5  # px
NARROWEST_LETTER = 0.2  # thicknesses; with less room, the outline does not follow the text


@dataclass(frozen=True)
class Gap:
    """The space between two words that follow each other."""

    words: tuple[int, int]
    ribbon: Ribbon
    sure: bool


@dataclass(frozen=True)
class Example:
    path: Path
    size: tuple[int, int]
    level: str
    regions: list[dict[str, Any]]

    @property
    def held_out(self) -> bool:
        """A fixed tenth of every folder, which no network sees and thresholds are fitted on."""
        return zlib.crc32(self.path.name.encode()) % 10 == 0

    def picture(self) -> Array:
        picture = cv2.imread(str(self.path))
        if picture is None:
            raise ValueError(f"{self.path} is missing or is not a picture")
        return picture

    @cached_property
    def ribbons(self) -> list[Ribbon]:
        found = (
            ribbon_of(r["polygon"], r.get("text")) for r in self.regions if not r.get("ignore")
        )
        return [ribbon for ribbon in found if min(ribbon.thickness, ribbon.length) >= 1]

    @cached_property
    def readable_lines(self) -> list[tuple[Ribbon, str]]:
        """Each region that has its text, with a ribbon that runs the way that the text does."""
        found = []
        for region in self.regions:
            points, text = np.array(region["polygon"], float), region.get("text") or ""
            text, half = " ".join(text.split()), len(points) // 2
            # In the public sets, a "#" stands for a letter that could not be made out.
            if region.get("ignore") or not text or "#" in text or len(points) % 2:
                continue
            ribbon = Ribbon(points[:half], points[half:][::-1])
            if ribbon.thickness >= THINNEST_READ and ribbon.aspect > NARROWEST_LETTER * len(text):
                found.append((ribbon, text))
        return found

    @cached_property
    def ignored(self) -> list[Array]:
        return [np.array(r["polygon"], float) for r in self.regions if r.get("ignore")]

    @cached_property
    def gaps(self) -> list[Gap]:
        return gaps_between(self.ribbons) if self.level == "word" else []

    @cached_property
    def line_numbers(self) -> list[int]:
        """For each ribbon, a number that the words of one line share."""
        lines = DisjointSets()
        for gap in self.gaps:
            if gap.sure:
                lines.merge(*gap.words)
        return [lines[word] for word in range(len(self.ribbons))]

    @cached_property
    def lines(self) -> list[Ribbon]:
        """The ribbons, with the words of each line joined."""
        words: dict[int, list[Ribbon]] = {}
        for number, word in zip(self.line_numbers, self.ribbons, strict=True):
            words.setdefault(number, []).append(word.from_left_or_top())
        return [join(sorted(line, key=lambda word: word.centre[0, 0])) for line in words.values()]


def read_folder(folder: Path) -> list[Example]:
    examples = []
    for number, text in enumerate((folder / LABELS_FILE).read_text("utf-8-sig").split("\n"), 1):
        if not text.strip():
            continue
        try:
            row = json.loads(text)
            size = row["width"], row["height"]
            examples.append(Example(folder / row["image"], size, row["level"], row["regions"]))
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{folder / LABELS_FILE}, line {number}: {error!r}") from None
    return examples


def ribbon_of(polygon: list[list[float]], text: str | None) -> Ribbon:
    """Split an outline into its two long edges."""
    points = np.array(polygon, float)
    if len(points) % 2:
        longest = int(np.hypot(*(np.roll(points, -1, 0) - points).T).argmax())
        middle = (points[longest] + points[(longest + 1) % len(points)]) / 2
        points = np.insert(points, longest + 1, middle, 0)
    if cv2.contourArea(points.astype(np.float32), oriented=True) < 0:
        points = points[::-1]
    half = len(points) // 2
    turns = (np.roll(points, -shift, 0) for shift in range(half))
    choices = [Ribbon(turn[:half], turn[half:][::-1]) for turn in turns]
    # A short word can be taller than it is long, so its shape does not give its direction.
    trust = 4.0 if text and len(text) <= 2 else 1.4
    thinnest = min(choices, key=lambda ribbon: ribbon.thickness)
    as_listed = half == 2 and choices[0].thickness < trust * thinnest.thickness
    return choices[0] if as_listed else thinnest


def gaps_between(words: list[Ribbon]) -> list[Gap]:
    """Pair each word's end with the nearest end of a word that continues it."""
    ends = [(index, way) for index, word in enumerate(words) for way in (word, word.reversed())]
    tips = np.array([way.centre[-1] for _, way in ends]).reshape(-1, 2)
    headings = unit(tips - np.array([way.centre[-2] for _, way in ends]).reshape(-1, 2))
    sizes = np.array([way.thicknesses[-1] for _, way in ends])
    distances = np.linalg.norm(tips[:, None] - tips, axis=2) / np.maximum.outer(sizes, sizes)
    facing = (headings @ headings.T < -0.7) & (distances < DOUBTFUL_GAP)
    pairs = sorted(zip(*np.nonzero(np.triu(facing)), strict=True), key=lambda pair: distances[pair])
    gaps, taken = [], set[int]()
    for a, b in pairs:
        (first, before), (second, after) = ends[a], ends[b]
        thinner, thicker = sorted(sizes[[a, b]])
        heading, step = unit(headings[a] - headings[b]), tips[b] - tips[a]
        aside = abs(heading[0] * step[1] - heading[1] * step[0])
        if first == second or {a, b} & taken or thicker > 2 * thinner or aside > 0.35 * thicker:
            continue
        taken |= {a, b}
        top = np.array([before.top[-1], after.bottom[-1]])
        bottom = np.array([before.bottom[-1], after.top[-1]])
        sure = distances[a, b] < SURE_GAP and thicker < 1.7 * thinner
        gaps.append(Gap((first, second), Ribbon(top, bottom), bool(sure)))
    return gaps
