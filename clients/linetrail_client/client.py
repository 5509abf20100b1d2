"""The client's verbs. It uses gRPC's blocking stub, which keeps a status sent in mid-upload."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from queue import Queue
from typing import IO, TYPE_CHECKING, Self, TypeVar

import grpc

from linetrail.errors import LinetrailError, OptionError
from linetrail.events import Detection, Event
from linetrail.history.records import PAGE_SIZE, Hit, Notice, Page, PictureView, Query, all_hits
from linetrail.history.times import When, make_query
from linetrail.options import Gesture, Options
from linetrail.sources.files import open_recording
from linetrail_api import convert
from linetrail_api.channel import CAMERA_KEY, CAMERA_NAME, DEFAULT_ADDRESS
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_api.v1.text_tracking_pb2_grpc import TextTrackingServiceStub
from linetrail_client import upload
from linetrail_client.connection import Tls, open_channel
from linetrail_client.errors import ServerError, from_status
from linetrail_client.receivers import CameraReceiver, UploadReceiver, log

if TYPE_CHECKING:
    from linetrail_client.upload import Picture

T = TypeVar("T")
Events = Generator[Event, None, None]
Steps = Iterator[pb.TrackRequest]

RECONNECT_SECONDS = 0.5  # on top of the channel's own back-off


@dataclass(frozen=True)
class CameraInfo:
    """A server's camera. `state` is idle, connecting, live or down."""

    name: str
    state: str
    problem: str
    on_demand: bool
    watchers: int
    last_frame_wall_time: float | None
    options: Options


class Client:
    """A connection to a server, which threads may share.

    `token` defaults to LINETRAIL_TOKEN, and `tls` to LINETRAIL_CA_FILE, LINETRAIL_CERT_FILE and
    LINETRAIL_KEY_FILE.
    """

    def __init__(
        self, address: str = DEFAULT_ADDRESS, token: str | None = None, tls: Tls | None = None
    ) -> None:
        token = (token or os.environ.get("LINETRAIL_TOKEN", "")).strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise OptionError("a token can hold only visible ASCII characters")
        self._address = address
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._channel = open_channel(address, tls or Tls.from_environment())
        self._stub = TextTrackingServiceStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def detect(self, picture: Picture, options: Options | None = None) -> Detection:
        """Find the lines in a path, a file's bytes, a Pillow image, a PyAV frame or an array."""
        request = pb.DetectRequest(options=convert.to_message(options or Options(), pb.Options))
        upload.put_picture(picture, request.picture)
        return convert.from_message(self._call(self._stub.Detect, request), Detection)

    def track(
        self,
        source: str | os.PathLike[str] | bytes | IO[bytes],
        options: Options | None = None,
        event_types: Iterable[type[Event]] = (),
        gestures: Queue[Gesture] | None = None,
        stop: threading.Event | None = None,
    ) -> Events:
        """Track the text in a path, `-`, bytes, a binary stream, or a camera to relay.

        After a failure, what was found comes first, then an incomplete summary, then the error.
        Setting `stop` ends it likewise, without an error.
        A gesture put in `gestures` is sent before the next piece of video.
        """
        from linetrail.sources.camera import Camera, is_camera

        options, excerpt = options or Options(), None
        with ExitStack() as stack:
            if isinstance(source, str) and is_camera(source):
                ended = threading.Event()
                stack.callback(ended.set)
                steps = upload.camera_steps(Camera(source), ended)
                options, pace = replace(options, live=True), False
            else:
                if isinstance(source, str | os.PathLike) and os.path.isfile(source):
                    source = stack.enter_context(open_recording(source))
                file = upload.open_source(source, stack)
                steps = upload.file_steps(file)
                is_recording = hasattr(file, "seekable") and file.seekable()
                pace = options.live and is_recording
                if options.begins and is_recording and not file.tell():
                    excerpt = upload.excerpt_steps(file, options.begins)

            def steps_for(server: pb.Accepted) -> Steps:
                return excerpt if excerpt and server.takes_excerpts else steps

            yield from self._upload(steps_for, options, event_types, gestures, pace, stop)

    def track_frames(
        self,
        frames: Iterable[tuple[float, Picture]],
        options: Options | None = None,
        event_types: Iterable[type[Event]] = (),
        gestures: Queue[Gesture] | None = None,
        stop: threading.Event | None = None,
    ) -> Events:
        """Track the text in a series of (time in seconds, picture). PyAV's frames cost least."""

        def steps_for(server: pb.Accepted) -> Steps:
            return upload.frame_steps(frames, server.takes_yuv)

        return self._upload(steps_for, options or Options(), event_types, gestures, stop=stop)

    def cameras(self) -> list[CameraInfo]:
        response = self._call(self._stub.ListCameras, pb.ListCamerasRequest())
        return [
            CameraInfo(
                camera.name,
                pb.CameraState.Name(camera.state).removeprefix("CAMERA_STATE_").lower(),
                camera.problem,
                camera.on_demand,
                camera.watchers,
                camera.last_frame_wall_time or None,
                convert.from_message(camera.options, Options),
            )
            for camera in response.cameras
        ]

    def watch(
        self,
        name: str,
        event_types: Iterable[type[Event]] = (),
        stop: threading.Event | None = None,
    ) -> Events:
        """Follow a server's camera. Once `stop` is set, its open tracks and a summary end it.

        Once connected, it rides out restarts and failovers: each event comes once or lies in a
        gap, ids stay unique, and time never goes back. Outages are logged as warnings.
        """
        if not re.fullmatch(CAMERA_NAME, name):
            raise OptionError("give the name of one of the server's cameras, not its address")
        receiver = CameraReceiver(name, event_types)
        metadata = (*self._metadata, (CAMERA_KEY, name))
        responses = self._reconnecting(
            lambda: self._stub.WatchCamera(receiver.next_request(), metadata=metadata),
            stop,
            marks_a_place=lambda response: response.HasField("bookmark"),
        )
        has_connected = False
        try:
            with closing(responses):
                for response in responses:
                    has_connected |= response.HasField("bookmark")
                    yield from receiver.receive(response)
        except LinetrailError:
            if has_connected:
                yield from receiver.farewell()
            raise
        yield from receiver.farewell()

    def search(
        self,
        text: str = "",
        cameras: str | Iterable[str] = (),
        since: When = None,
        until: When = None,
        sources: str | Iterable[str] = (),
    ) -> Generator[Hit, None, None]:
        """Every hit in the server's store, as `Store.search` gives them."""
        return all_hits(self.search_page, make_query(text, cameras, since, until, sources))

    def search_page(self, query: Query, size: int = PAGE_SIZE, token: str = "") -> Page:
        """One page of hits. The first also has the cameras' gaps."""
        query = replace(query, text=query.text.encode(errors="replace").decode())
        request = pb.SearchRequest(
            query=convert.to_message(query, pb.Query), page_size=size, page_token=token
        )
        return convert.from_message(self._call(self._stub.Search, request), Page)

    def picture(self, sighting_id: int, view: PictureView | str = PictureView.CROP) -> bytes:
        """The bytes of a JPEG file: a hit's `crop`, or its `scene`."""
        request = pb.GetPictureRequest(
            sighting_id=sighting_id, view=pb.View.Value(f"VIEW_{PictureView(view).name}")
        )
        return self._call(self._stub.GetPicture, request).jpeg

    def watch_sightings(
        self,
        after: int | None = None,
        cameras: Iterable[str] = (),
        stop: threading.Event | None = None,
    ) -> Generator[Notice, None, None]:
        """Follow the store from now on, or from `after`: the last cursor that was dealt with.

        Once connected, it rides out restarts and failovers, and gives each notice once.
        """
        request = pb.WatchSightingsRequest(after=after, cameras=cameras)
        responses = self._reconnecting(
            lambda: self._stub.WatchSightings(request, metadata=self._metadata), stop
        )
        with closing(responses):
            for response in responses:
                request.after = response.cursor
                if response.missed:
                    log.warning("%d notices were too old to be kept", response.missed)
                if response.HasField("notice"):
                    yield convert.from_message(response.notice, Notice)

    def _call(self, method: Callable[..., T], request: object) -> T:
        try:
            return method(request, metadata=self._metadata)
        except grpc.RpcError as error:
            raise from_status(error, self._address) from None

    def _reconnecting(
        self,
        begin: Callable[[], grpc._CallIterator[T]],
        stop: threading.Event | None,
        marks_a_place: Callable[[T], bool] = lambda _: True,
    ) -> Generator[T, None, None]:
        """The responses of one call after another, until `stop`.

        The first call must get as far as a place to resume from, or the next would skip events.
        """
        connected = has_connected = False
        while not (stop and stop.is_set()):
            call = begin()
            _cancel_on(stop, call)
            try:
                for response in call:
                    connected = True
                    has_connected |= marks_a_place(response)
                    yield response
            except grpc.RpcError as status:
                if stop and stop.is_set():
                    return
                error = from_status(status, self._address)
                if not (has_connected and isinstance(error, ServerError) and error.retryable):
                    raise error from None
                if connected:
                    log.warning("%s; reconnecting", error)
            finally:
                call.cancel()
            connected = False
            time.sleep(RECONNECT_SECONDS)

    def _upload(
        self,
        steps_for: Callable[[pb.Accepted], Steps],
        options: Options,
        event_types: Iterable[type[Event]],
        gestures: Queue[Gesture] | None,
        pace: bool = False,
        stop: threading.Event | None = None,
    ) -> Events:
        """`steps_for` gives the messages to send, once the server has said what it takes."""
        receiver = UploadReceiver(event_types)
        config = pb.TrackConfig(
            options=convert.to_message(options, pb.Options),
            event_types=receiver.event_types,
            pace=pace,
            checkpoints=True,
        )
        accepted, answered = pb.Accepted(), threading.Event()
        source_errors: list[Exception] = []

        def requests() -> Steps:
            yield pb.TrackRequest(config=config)
            answered.wait()  # gRPC can retry a refusal only while little has been sent
            steps = steps_for(accepted)
            sent = upload.with_gestures(steps, gestures) if gestures else steps
            try:
                if call.is_active():
                    yield from sent
            except Exception as error:  # without an end message, the server ends as incomplete
                source_errors.append(error)

        call = self._stub.Track(requests(), metadata=self._metadata)
        _cancel_on(stop, call)
        try:
            for response in call:
                if response.HasField("accepted"):
                    accepted = response.accepted
                answered.set()
                yield from receiver.receive(response)
        except grpc.RpcError as status:
            was_stopped = stop and stop.is_set()
            if receiver.has_begun or was_stopped:
                yield from receiver.farewell()
            if not was_stopped:
                raise (source_errors or [from_status(status, self._address)])[0] from None
        finally:
            call.cancel()
            answered.set()


def _cancel_on(stop: threading.Event | None, call: grpc.RpcContext) -> None:
    def mind(stop: threading.Event) -> None:
        while call.is_active():
            if stop.wait(0.2):
                call.cancel()

    if stop:
        threading.Thread(target=mind, args=(stop,), daemon=True).start()
