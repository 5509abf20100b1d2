"""The two ways through the engine: a picture to its lines, and a video to its events."""

from __future__ import annotations

import io
import os
import sys
import threading
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from linetrail.detection import DetectedLine, Detector, outline
from linetrail.events import Detection, Event, Gap, Line
from linetrail.geometry import Array
from linetrail.geometry.transforms import shift
from linetrail.gestures import find_line
from linetrail.models import Models
from linetrail.options import Options
from linetrail.options.patterns import compile_pattern
from linetrail.pipeline.stream import Stream, detector_for
from linetrail.pipeline.thread_pools import one_thread
from linetrail.reading import Recogniser, reader_of
from linetrail.reading.recogniser import Recognisers
from linetrail.reading.stills import read_line
from linetrail.selection import Selector, search_window
from linetrail.sources.camera import Camera, is_camera
from linetrail.video import Frame, open_video
from linetrail.video.live import DamageCount, NewestFirst, camera_frames, paced
from linetrail.video.read_ahead import read_ahead
from linetrail.video.skipping import Sampling

if TYPE_CHECKING:
    from linetrail.sources.container import Readable

    Source = str | os.PathLike[str] | bytes | Readable


class Engine:
    """The models, loaded once. Any number of threads and streams can share an engine.

    `models` is a folder to use in place of the shipped weights. `reader_model` gives second
    opinions: an .onnx file, a folder, a Hugging Face repository, `tesseract`, or `linetrail` for
    our own readers alone. It defaults to LINETRAIL_READER_MODEL.
    """

    def __init__(
        self,
        models: str | os.PathLike[str] | None = None,
        threads: int = 1,
        reader_model: str | os.PathLike[str] | None = None,
    ) -> None:
        self.models = Models.load(Path(models) if models else None, threads)
        model = str(reader_model or os.environ.get("LINETRAIL_READER_MODEL", ""))
        self._recognisers = Recognisers(model, self.models, threads)

    def reader(self, language: str | None = None) -> Recogniser:
        """A language's recogniser, which is fetched and loaded when it is first needed."""
        return self._recognisers.of(language)

    def detector(self, options: Options) -> Detector:
        return detector_for(options, self.models)

    @one_thread
    def detect(self, image: Array, options: Options) -> Detection:
        """Find the lines of an upright BGR picture."""
        recogniser = self._recogniser(options) if options.read else None
        height, width = image.shape[:2]
        options.check_within(width, height)
        selector = Selector(options)
        frame, quick = Frame.from_bgr(image, 0, 0.0, 0.0), reader_of(self.models.quick)
        lines = []
        for found in self._find(image, options):
            ribbon = found.ribbon.from_left_or_top()
            line = Line(outline(ribbon, width, height), round(float(found.confidence), 3))
            if not line.polygon or not selector.keeps_line(line, width, height):
                continue
            if recogniser or options.crops:
                line = read_line(line, ribbon, frame, quick, recogniser, options.crops)
            if selector.keeps_text(line.text):
                values = selector.values(line.text)
                lines.append(replace(line, matches=tuple(values), values=values))
        return Detection(width, height, tuple(lines))

    def stream(self, options: Options) -> Stream:
        """A new stream, with track ids of its own, to feed frames to."""
        return Stream(self.models, self._recogniser(options), options)

    def track(
        self, source: Source, options: Options, stop: threading.Event | None = None
    ) -> Generator[Event, None, None]:
        """Track the text in a path, `-`, bytes, a binary stream or a camera.

        After a failure or `stop`, the open tracks and an incomplete summary still come.
        """
        if isinstance(source, str) and is_camera(source):
            stream = self.stream(replace(options, live=True))
            damage = DamageCount()
            newest = NewestFirst(camera_frames(Camera(source), damage=damage), options.fps)
            yield from stream.run(newest, lambda: damage.packets, stop)
            return
        stream = self.stream(options)
        source = io.BytesIO(source) if isinstance(source, bytes) else source
        is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)
        with ExitStack() as stack:
            source = sys.stdin.buffer if source == "-" else source
            video = stack.enter_context(
                open_video(source, start=options.begins, sampling=Sampling.of(options))
            )
            frames: Iterable[Frame | Gap] = video
            if options.live:
                frames = live = NewestFirst(paced(video) if is_file else video, options.fps)
                stack.callback(live.join)
                stack.callback(live.stop)
            elif is_file:
                frames = stack.enter_context(closing(read_ahead(video)))
            yield from stream.run(frames, lambda: video.damaged_packets, stop)

    def _recogniser(self, options: Options) -> Recogniser | None:
        if not options.read and not options.fields:
            return None
        patterns = tuple(compile_pattern(text) for _, text in sorted(options.patterns.items()))
        return replace(self.reader(options.language), patterns=patterns)

    def _find(self, image: Array, options: Options) -> list[DetectedLine]:
        detector = self.detector(options)
        height, width = image.shape[:2]
        if options.gesture:
            line = find_line(detector, image, options.gesture)
            return [line] if line else []
        left, top, right, bottom = search_window(options.selection, width, height)
        found = detector.detect(image[top:bottom, left:right])
        return [line.moved(shift(left, top)) for line in found.lines]
