"""The tracker: every frame is answered, few are examined, and fewer are given to the detector."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

import cv2

from linetrail.detection import DetectedLine
from linetrail.events import Event, GraphCounts, Kind
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import scaling
from linetrail.models.network import Network
from linetrail.options import Options
from linetrail.reading import Readers
from linetrail.tracking.appearance import Appearance
from linetrail.tracking.association import Association
from linetrail.tracking.changes import ChangeMonitor, searched_area
from linetrail.tracking.finder import Finder, LineDetector
from linetrail.tracking.keyframes import Keyframes
from linetrail.tracking.lifecycle import Lifecycle
from linetrail.tracking.moments import Moment
from linetrail.tracking.motion import Step
from linetrail.tracking.reporter import Reporter
from linetrail.tracking.smoother import Smoother, is_long_enough
from linetrail.tracking.strips import Pyramid
from linetrail.video.frame import Frame, thumbnail_size


class LineTracker:
    """Follows the lines of text in one stream of frames.

    Results trail the input by up to half a second of video, so that a line found late is reported
    from its true first frame. With `options.live` every frame is answered at once.
    """

    def __init__(
        self, options: Options, detector: LineDetector, appearance: Network, readers: Readers
    ) -> None:
        self._options, self._readers = options, readers
        self._finder = Finder(detector)
        self._smoother = Smoother()
        self._lifecycle = Lifecycle(options.selection)
        self._association = Association(
            self._lifecycle, self._smoother, Appearance(appearance), readers
        )
        self._reporter = Reporter(reads=readers.recogniser is not None)
        self._following_one = options.gesture is not None
        self._pointed_at: Ribbon | None = None
        self._interrupted = False
        self._busy = 0.0

    @property
    def graph(self) -> GraphCounts:
        """The sizes of the detector's graphs, summed so far."""
        return self._finder.graph

    @property
    def seconds(self) -> dict[str, float]:
        """CPU time so far in each of the detector's stages, in reading and in `tracking` itself."""
        stages = dict(self._finder.seconds)
        if self._readers.recogniser:
            stages["reading"] = self._readers.seconds
        return {**stages, "tracking": max(self._busy - sum(stages.values()), 0.0)}

    def kinds(self) -> dict[int, Kind]:
        """The kind of each open track, on the evidence so far."""
        return {target.id: target.record.kind for target in self._reporter.open}

    def update(self, frame: Frame) -> list[Event]:
        """Take the next frame, and return the events that are now settled."""
        started, moments = time.thread_time(), self._smoother.moments
        events: list[Event] = []
        if moments and not self._interrupted:
            moments[-1].end = frame.time
        if self._options.live:
            self._readers.allow(frame.time - moments[-1].time if moments else 0.0)
        if not moments or frame.size != moments[-1].size:
            events += self._answer_all()
            self._start_afresh(frame)
        self._hold(frame)
        step = self._smoother.unexamined
        seen = self._lifecycle.seen(step.start.time)
        self._smoother.coast(seen)
        is_urgent = self._interrupted or self._pointed_at or self._options.every_frame
        is_urgent = is_urgent or any(target.is_slipping_by for target in seen)
        if is_urgent or len(step.moments) == 1 or is_long_enough(step):
            self._examine(step)
        self._interrupted = False
        events += self._release(everything=self._options.live)
        self._busy += time.thread_time() - started
        return events

    def follow(self, ribbon: Ribbon) -> None:
        """From the next frame on, follow only the line that lies here on it."""
        self._following_one, self._pointed_at = True, ribbon

    def interrupt(self) -> list[Event]:
        """Answer every frame so far, ahead of a gap. Tracks stay open."""
        started, self._interrupted = time.thread_time(), True
        events = self._answer_all() if self._smoother.waiting else []
        self._busy += time.thread_time() - started
        return events

    def finish(self) -> list[Event]:
        """Answer every frame so far, and end every track. Frames may follow, and ids carry on."""
        started = time.thread_time()
        events = self._answer_all()
        self._lifecycle.end_all()
        events += self._release(everything=True)
        self._smoother.restart([])
        self._busy += time.thread_time() - started
        return events

    def _start_afresh(self, frame: Frame) -> None:
        """Set up for frames of this size. Tracks carry over from any other."""
        targets, moments = self._lifecycle.targets, self._smoother.moments
        for target in targets:
            motion = target.follower.motion
            motion.pose = scaling(moments[-1].size, frame.size) @ motion.pose
        self._smoother.restart(targets)
        searched = searched_area(self._options.selection, frame.size)
        self._monitor = ChangeMonitor(searched)
        self._keyframes = Keyframes(self._finder, searched, self._options)

    def _hold(self, frame: Frame) -> None:
        moments, end = self._smoother.moments, frame.time + frame.duration
        thumbnail = frame.thumbnail(thumbnail_size(frame.size))
        changed = self._monitor.changes(thumbnail)
        if moments and changed is None:
            last = moments[-1]
            frame = replace(frame, pixels=last.frame.pixels, orientation=last.frame.orientation)
            moments.append(Moment(frame, last.pyramid, last.thumbnail, last.grey, None, False, end))
        else:
            grey = cv2.extractChannel(thumbnail, 0)
            cut = not moments or self._monitor.is_cut(moments[-1].grey, grey)
            moments.append(Moment(frame, Pyramid(frame), thumbnail, grey, changed, cut, end))

    def _examine(self, step: Step, is_last: bool = False) -> None:
        moment, lifecycle = step.end, self._lifecycle
        if len(step.moments) == 1:
            step = Step([moment, moment])
        sought = lifecycle.sought(step.start.time)
        self._smoother.carry(sought, step)
        for target in sought:
            lifecycle.note_sight(target, moment)
        if self._pointed_at is not None:
            self._association.keep_only(DetectedLine(self._pointed_at, 1.0))
            self._pointed_at = None
        elif not self._following_one:
            unsettled = self._association.unsettled
            self._association.update(self._keyframes.detect(step, sought, unsettled, is_last))
        lifecycle.review(moment.time)

    def _answer_all(self) -> list[Event]:
        if self._smoother.moments and len((step := self._smoother.unexamined).moments) > 1:
            self._examine(step, is_last=True)
        return list(self._release(everything=True))

    def _release(self, everything: bool) -> Iterator[Event]:
        smoother, lifecycle = self._smoother, self._lifecycle
        while smoother.is_overdue():
            if not smoother.moments[0].reported:
                yield from self._report(smoother.moments[0])
            smoother.release(lifecycle.targets)
        for moment in smoother.waiting if everything else ():
            yield from self._report(moment)
        for target in lifecycle.take_finished():
            yield from self._reporter.end(target)

    def _report(self, moment: Moment) -> Iterator[Event]:
        self._lifecycle.confirm(moment)
        return self._reporter.report(moment, self._lifecycle.targets)
