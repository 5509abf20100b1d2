"""Blocks as `Sighting` events."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from statistics import fmean

from linetrail.events import Discard, Event, Sighting, Stage, Summary, TextReading, Track
from linetrail.models.classifier import Classifier
from linetrail.options import Options
from linetrail.selection import Selector
from linetrail.text.block_finder import BlockFinder
from linetrail.text.blocks import Block
from linetrail.text.motion import direction_of
from linetrail.text.rows import Photo
from linetrail.text.scripts import unwrapped
from linetrail.text.subtitles import DOUBT, LOOK_AHEAD, Candidate, SubtitleJudge

GATHERING = 0.6  # seconds from a reading to its announcement, in which the other rows are read


class Sighter:
    """Adds sightings to a stream's events, and applies `keep` patterns to them and their rows.

    A recording's sightings come once, when they end. A live one is also announced while it is in
    view. `photograph` gives the pixels of the frame whose result is passing, for crops.
    """

    def __init__(
        self,
        options: Options,
        photograph: Callable[[int], Photo] | None = None,
        classifiers: Mapping[str, Classifier] | None = None,
    ) -> None:
        self._selector = Selector(options)
        self._finder = BlockFinder(photograph, self._selector.values if options.patterns else None)
        self._rows = self._finder.rows
        self._judge = SubtitleJudge(self._rows, classifiers)
        self._live, self._scenes = options.live, options.scenes
        self._last_id = 0
        self._announced: dict[int, Sighting] = {}  # by first track, which keeps the id in a split
        self._waiting: dict[int, Track] = {}  # wanted only if their blocks turn out to be
        self._doubtful: list[
            tuple[Block, Candidate]
        ] = []  # subtitles or not: what follows will tell
        self._due = math.inf

    def apply(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Track) and (row := self._rows.all.get(event.track_id)):
                event = replace(event, motion=event.motion or row.motion)
            finished = self._finder.see(event)
            if isinstance(event, Summary):
                yield from (*self._endings(finished, math.inf), event)
                continue
            yield from self._passed(event)
            if finished or self._doubtful:
                yield from self._endings(finished, self._rows.time)
            if self._live and (finished or isinstance(event, TextReading | Track)):
                self._due = min(self._due, self._rows.time + GATHERING)
            if self._rows.time >= self._due:
                self._due = math.inf
                yield from self._announcements()

    def _passed(self, event: Event) -> Iterator[Event]:
        if not isinstance(event, TextReading | Track) or self._selector.keeps_text(event.text):
            yield event
        elif isinstance(event, Track) and event.text:
            self._waiting[event.track_id] = event
        elif isinstance(event, Track):
            yield Discard(event.track_id, event.end)

    def _endings(self, finished: list[Block], now: float) -> Iterator[Event]:
        due = [pair for pair in self._doubtful if now >= pair[1].extent.end + LOOK_AHEAD]
        self._doubtful = [pair for pair in self._doubtful if now < pair[1].extent.end + LOOK_AHEAD]
        for block in finished:
            is_wanted = self._is_wanted(block)
            for row in block.rows:
                if track := self._waiting.pop(row.track_id, None):
                    yield track if is_wanted else Discard(row.track_id, track.end)
            if block.lines:
                candidate = self._judge.candidate(block)
                self._judge.finished.append(candidate.extent)
            if is_wanted:
                due.append((block, candidate))
            else:
                yield from self._withdrawn(self._founders(block))
        chances = self._judge.chances([candidate for _, candidate in due], self._finder.in_view)
        for (block, candidate), chance in zip(due, chances, strict=True):
            if DOUBT < chance < 1 - DOUBT and not self._live and now < block.end + LOOK_AHEAD:
                self._doubtful.append((block, candidate))
                continue
            founders = self._founders(block)
            earlier = self._announced.pop(founders.pop(0)) if founders else None
            yield self._sighting(block, earlier, Stage.END, chance)
            yield from self._withdrawn(founders)

    def _withdrawn(self, founders: list[int]) -> list[Sighting]:
        """What was announced must end, also if it has joined another or is no longer wanted."""
        return [replace(self._announced.pop(founder), stage=Stage.END) for founder in founders]

    def _announcements(self) -> Iterator[Sighting]:
        in_view, news = self._finder.in_view(), {}
        for block in filter(self._is_wanted, in_view):
            founder = next(iter(self._founders(block)), min(row.track_id for row in block.read))
            earlier = self._announced.get(founder)
            due = min(row.read_at for row in block.read) + GATHERING
            if not earlier and due > self._rows.time:
                self._due = min(self._due, due)
            elif not earlier or earlier.rows != block.texts:
                news[founder] = block
        chances = self._judge.chances([*map(self._judge.candidate, news.values())], lambda: in_view)
        for founder, chance in zip(news, chances, strict=True):
            earlier = self._announced.get(founder)
            stage = Stage.UPDATE if earlier else Stage.NEW
            self._announced[founder] = self._sighting(news[founder], earlier, stage, chance)
            yield self._announced[founder]

    def _founders(self, block: Block) -> list[int]:
        """The tracks under which parts of the block have been announced, the earliest first."""
        found = (row.track_id for row in block.rows if row.track_id in self._announced)
        return sorted(found, key=lambda track_id: self._announced[track_id].id)

    def _is_wanted(self, block: Block) -> bool:
        return bool(block.lines) and self._selector.keeps_text(*block.spellings())

    def _sighting(
        self, block: Block, earlier: Sighting | None, stage: Stage, subtitle_chance: float
    ) -> Sighting:
        self._last_id += earlier is None
        sample, read, pose = block.best_sample(), block.read, block.lead.pose
        polygon = pose.around([p for row in read for p in sample.polygons.get(row.track_id, ())])
        values = self._selector.values(*block.spellings())
        confidence = fmean([row.confidence for row in read], [len(row.text) for row in read])
        return Sighting(
            id=earlier.id if earlier else self._last_id,
            stage=stage,
            text=unwrapped(block.texts),
            rows=block.texts,
            confidence=round(confidence, 3),
            track_ids=tuple(sorted(row.track_id for row in read)),
            start=block.start,
            end=block.end,
            best_frame=sample.frame,
            best_time=sample.time,
            polygon=polygon,
            direction=direction_of(block.motion, pose.thickness),
            kind=block.kind,
            matches=tuple(values),
            crop=sample.photo.cut(polygon) if sample.photo else None,
            scene=sample.photo.scene if sample.photo and self._scenes else None,
            subtitle=subtitle_chance > 0.5,
            values=values,
            cells=block.cells(sample),
            scroll=round(sample.scroll, 1),
        )
