"""One job from start to end: a picture, an upload or a camera."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice

import cv2
import structlog
from google.protobuf.message import DecodeError

from linetrail.errors import InputError
from linetrail.events import Gap, GraphCounts
from linetrail.options import Limits, Options
from linetrail.pipeline.engine import Engine
from linetrail.pipeline.stream import Stream
from linetrail.reading.languages import needs_own_recogniser
from linetrail.video import Frame, load_picture
from linetrail.video.live import DamageCount, NewestFirst, camera_frames, on_one_timeline, paced
from linetrail.video.skipping import Sampling
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.messages import (
    CameraTask,
    Damage,
    DetectTask,
    Done,
    ExcerptTask,
    ExportTask,
    FrameTask,
    Preview,
    ReadTask,
    RedactTask,
    UploadTask,
    Work,
    WorkerSetup,
    picture_of,
)
from linetrail_server.refusal import Code, Refusal
from linetrail_server.worker.excerpt import send_excerpt
from linetrail_server.worker.export import export
from linetrail_server.worker.link import Link, stopped
from linetrail_server.worker.rectangle import read_rectangle
from linetrail_server.worker.redact import redact_upload
from linetrail_server.worker.upload import Upload, as_picture

PREVIEW_SIDE, PICTURE_PREVIEW_SIDE = 960, 2560  # pixels
PREVIEW_INTERVAL = 1 / 16  # seconds: every second frame of most cameras


def run_job(link: Link, stream_id: str, engine: Engine, setup: WorkerSetup) -> None:
    limits = setup.limits
    structlog.contextvars.bind_contextvars(stream_id=stream_id)
    link.note_progress()
    try:
        match task := link.receive():
            case DetectTask():
                _detect(link, task, engine, setup)
            case UploadTask():
                _check_language(task.options, setup)
                _load_reader(link, engine, task.options)
                _track_upload(link, task, engine.stream(task.options), limits)
            case CameraTask():
                structlog.contextvars.bind_contextvars(stream_id=task.stream_id)
                _load_reader(link, engine, task.options)
                _track_camera(link, task, engine.stream(task.options), limits)
            case FrameTask():
                link.send(_preview(_frame_at(task.time, link, limits), PICTURE_PREVIEW_SIDE))
            case ExportTask():
                link.send(export(task, link, limits))
            case RedactTask():
                link.send(redact_upload(task, link, limits))
            case ExcerptTask():
                link.send(send_excerpt(task, link, limits))
            case ReadTask():
                _check_language(task.options, setup)
                _load_reader(link, engine, task.options)
                link.send(read_rectangle(task, link, engine, limits))
    except Exception as error:
        link.send(Done(Refusal.of(error)))
    else:
        link.send(Done(None))


def _check_language(options: Options, setup: WorkerSetup) -> None:
    """Only the operator makes the server fetch or load a model."""
    language = options.language
    if language and language not in setup.languages and needs_own_recogniser(language):
        offered = ", ".join([*setup.languages, "those of the default recogniser"])
        raise Refusal(
            Code.FAILED_PRECONDITION,
            f"the server does not offer the language {language}, only {offered}; "
            f"its operator can give --language {language}",
        )


def _load_reader(link: Link, engine: Engine, options: Options) -> None:
    if options.read:
        with link.waiting():  # the first use may download it
            engine.reader(options.language)


def _detect(link: Link, task: DetectTask, engine: Engine, setup: WorkerSetup) -> None:
    """Each form of the picture is let go as soon as the next exists."""
    try:
        request = pb.DetectRequest.FromString(link.receive())
    except DecodeError:
        raise InputError("that is no valid DetectRequest") from None
    options, picture = convert.from_message(request.options, Options), picture_of(request.picture)
    del request
    _check_language(options, setup)
    _load_reader(link, engine, options)
    image = load_picture(as_picture(picture), setup.limits)
    del picture
    if task.with_preview:
        link.send(_preview(Frame.from_bgr(image, 0, 0, 0), PICTURE_PREVIEW_SIDE))
    link.send(engine.detect(image, options))


def _frame_at(time: float, link: Link, limits: Limits) -> Frame:
    shown = None
    with closing(Upload(link, limits, lambda _: None).frames(time)) as frames:
        for frame in (frame for frame in frames if isinstance(frame, Frame)):
            if link.stopping.is_set():
                raise stopped()
            link.note_progress()
            if shown and frame.time > time:
                break
            shown = frame
    if not shown:
        raise InputError("it has no frames")
    return shown


def _track_upload(link: Link, task: UploadTask, stream: Stream, limits: Limits) -> None:
    upload = Upload(link, limits, stream.point)
    frames = upload.frames(task.options.begins, Sampling.of(task.options))
    if task.options.live:
        items = _live(
            link, on_one_timeline(paced(frames) if task.pace else frames), task.options.fps
        )
    else:
        items = (frame for frame in frames if isinstance(frame, Frame))
    with closing(items):
        first = iter(list(islice(items, 1)))  # what cannot be opened gets no events
        _run(chain(first, items), link, stream, lambda: upload.damaged_packets)


def _track_camera(link: Link, task: CameraTask, stream: Stream, limits: Limits) -> None:
    damage = DamageCount()
    frames = camera_frames(task.camera, limits, damage, link.stopping, report=link.send)
    with closing(_live(link, frames, task.options.fps)) as items:
        _run(items, link, stream, lambda: damage.packets)


def _run(
    items: Iterable[Frame | Gap], link: Link, stream: Stream, damaged: Callable[[], int]
) -> None:
    for event in stream.run(_observed(items, link, stream, damaged), damaged):
        link.queue(event)


def _live(
    link: Link, items: Iterable[Frame | Gap], fps: float | None
) -> Generator[Frame | Gap, None, None]:
    def decoded() -> Iterator[Frame | Gap]:
        for item in items:
            link.note_cpu()
            yield item

    newest = NewestFirst(decoded(), fps)
    link.on_stop = newest.stop
    waiting = iter(newest)
    try:
        while not link.stopping.is_set():
            with link.waiting():
                item = next(waiting, None)
            if item is None:
                break
            yield item
            link.note_cpu()
    finally:
        newest.stop()


def _observed(
    items: Iterable[Frame | Gap], link: Link, stream: Stream, damaged: Callable[[], int]
) -> Iterator[Frame | Gap]:
    """Between frames: obey a stop, send a preview, and report damage, open tracks and work.

    Each frame's events and reports leave in one write, so that the front wakes only once.
    """
    seconds: dict[str, float] = {}
    graph = GraphCounts()
    previewed_at, known_damage = 0.0, 0
    for item in items:
        if (count := damaged()) > known_damage:
            link.send(Damage(count - known_damage))
            known_damage = count
        if link.stopping.is_set():
            break
        if isinstance(item, Gap):
            yield item
            link.send()
            continue
        if link.wants_previews and time.monotonic() > previewed_at + PREVIEW_INTERVAL:
            previewed_at = time.monotonic()
            link.send(_preview(item, PREVIEW_SIDE))
        yield item
        if checkpoint := stream.due_checkpoint():
            link.queue(checkpoint)
        spent = {stage: total - seconds.get(stage, 0) for stage, total in stream.seconds.items()}
        link.send(Work(spent, stream.graph - graph))
        seconds, graph = dict(stream.seconds), stream.graph
    if link.stopping.is_set():
        raise stopped()


def _preview(frame: Frame, side: int) -> Preview:
    scale = min(side / max(frame.size), 1)
    picture = frame.bgr((max(round(frame.width * scale), 1), max(round(frame.height * scale), 1)))
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return Preview(frame.index, jpeg.tobytes())
