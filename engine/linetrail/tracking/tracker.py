"""The tracker: every frame is answered, few are examined, and fewer are given to the detector."""

from __future__ import annotations

from collections.abc import Iterator

from linetrail.detection import Detector
from linetrail.detection.stopwatch import Stopwatch
from linetrail.events import Event, GraphCounts, Kind
from linetrail.geometry import Size
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import scaling
from linetrail.options import Options
from linetrail.reading import Reader, Recogniser
from linetrail.reading.cells import AS_GIVEN, read_cells
from linetrail.tracking.association import associate
from linetrail.tracking.changes import searched_area
from linetrail.tracking.checks import check_all
from linetrail.tracking.finder import Finder
from linetrail.tracking.flow import Flow
from linetrail.tracking.frames import HeldFrame, History, Step
from linetrail.tracking.judge import Judge
from linetrail.tracking.lifecycle import Lifecycle
from linetrail.tracking.looks import Look, Observer
from linetrail.tracking.reporter import Reporter
from linetrail.tracking.target import Target
from linetrail.tracking.trail import Place
from linetrail.video.frame import Frame


class LineTracker:
    """Follows the lines of text in one stream of frames. Text is reported with a `recogniser`.

    Results trail the input by a second of video, so that a line found late is reported from its
    true first frame. With `options.live` every frame is answered at once.
    """

    def __init__(
        self,
        options: Options,
        detector: Detector,
        reader: Reader,
        judge: Judge,
        recogniser: Recogniser | None = None,
    ) -> None:
        self._options, self._reader, self._judge = options, reader, judge
        self._watch = Stopwatch()
        self._finder = Finder(detector, self._watch)
        keeps_pixels = options.crops or recogniser is not None
        self._lifecycle = Lifecycle(judge, self._finder, options.selection, keeps_pixels)
        self._reporter = Reporter(judge, recogniser, options.crops, self._watch)
        self._history: History | None = None
        self._flow = Flow()
        self._seeks_new = options.gesture is None
        self._pointed_at: Ribbon | None = None
        self._is_interrupted = False

    @property
    def graph(self) -> GraphCounts:
        """The sizes of the detector's graphs, summed so far."""
        return self._finder.graph

    @property
    def seconds(self) -> dict[str, float]:
        """CPU time so far in each of the detector's stages, in reading and in `tracking` itself."""
        return dict(self._watch.seconds)

    def kinds(self) -> dict[int, Kind]:
        """The kind of each open track, on the evidence so far."""
        return {target.id: target.record.kind for target in self._lifecycle.targets if target.id}

    def update(self, frame: Frame) -> list[Event]:
        """Take the next frame, and return the events that are now settled."""
        with self._watch.timing("tracking"):
            history, events = self._history, list[Event]()
            if history and not self._is_interrupted:
                history.frames[-1].end = frame.time
            if not history or frame.size != history.size:
                events += self._answer_all()
                history = self._start_afresh(frame.size)
            history.add(frame)
            is_urgent = self._is_interrupted or self._pointed_at or self._options.every_frame
            if (step := history.step) and (is_urgent or step.is_complete):
                self._examine(step, history)
            self._is_interrupted = False
            return [*events, *self._release(everything=self._options.live)]

    def follow(self, ribbon: Ribbon) -> None:
        """From the next frame on, follow only the line that lies here on it."""
        self._seeks_new, self._pointed_at = False, ribbon

    def interrupt(self) -> list[Event]:
        """Answer every frame so far, ahead of a gap. Tracks stay open."""
        with self._watch.timing("tracking"):
            self._is_interrupted = True
            return self._answer_all()

    def finish(self) -> list[Event]:
        """Answer every frame so far, and end every track. Frames may follow, and ids carry on."""
        with self._watch.timing("tracking"):
            events = self._answer_all()
            self._lifecycle.end_all()
            events += self._release(everything=True)
            self._history = None
            return events

    def _examine(self, step: Step, history: History, is_last: bool = False) -> None:
        lifecycle = self._lifecycle
        checks = check_all(lifecycle.sought, step, history, self._flow)
        observation = self._observer.observe(step, checks, is_last, self._seeks_new)
        decisions = associate(observation.looks, checks, step, self._judge.is_same)
        if not self._seeks_new:
            decisions.new.clear()
        lifecycle.apply(decisions, checks, observation, step, history)
        if self._pointed_at:
            [cell] = read_cells(self._reader, step.end.pixels, self._pointed_at, AS_GIVEN)
            lifecycle.keep_only(Look(cell, 1.0), history)
        history.mark_examined()
        self._flow, self._pointed_at = Flow(), None

    def _start_afresh(self, size: Size) -> History:
        """Set up for frames of this size. Tracks carry over from any other."""
        if self._history:
            for frame in self._history.frames:
                self._lifecycle.release(frame)
            self._lifecycle.rescale(scaling(self._history.size, size))
        searched = searched_area(self._options.selection, size)
        self._observer = Observer(self._finder, self._reader, self._watch, searched, self._options)
        self._history = History(searched)
        return self._history

    def _answer_all(self) -> list[Event]:
        if self._history and (step := self._history.step):
            self._examine(step, self._history, is_last=True)
        return list(self._release(everything=True))

    def _release(self, everything: bool) -> Iterator[Event]:
        if not (history := self._history):
            return
        while frame := history.release():
            yield from self._report(frame)
            self._lifecycle.release(frame)
        for frame in history.frames if everything else ():
            yield from self._report(frame)
        for target in self._lifecycle.take_finished():
            yield from self._reporter.end(target)

    def _report(self, frame: HeldFrame) -> Iterator[Event]:
        if not frame.is_reported:
            self._lifecycle.confirm(frame)
            yield from self._reporter.report(frame, self._lifecycle.targets, self._guesses(frame))

    def _guesses(self, frame: HeldFrame) -> dict[Target, Place]:
        """Where the flow puts the lines on a live frame that has not been examined yet."""
        step = self._history.step if self._history and self._options.live else None
        if not step or frame is not step.end:
            return {}
        seen = [target for target in self._lifecycle.sought if target.id and target.is_seen]
        moving = [target.motion for target in seen if not target.motion.is_resting]
        paths = zip(moving, self._flow.paths(moving, step), strict=True)
        flowed = {motion: motion.at(path[-1]) for motion, path in paths}
        motions = {target: flowed.get(target.motion, target.motion) for target in seen}
        return {target: Place(motion.ribbon, motion.pose) for target, motion in motions.items()}
