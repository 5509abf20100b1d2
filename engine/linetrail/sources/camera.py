"""Network cameras and capture devices: their packets, and reconnecting when they go away.

An address may hold a password, and FFmpeg's exceptions repeat it. Neither leaves this module.
"""

from __future__ import annotations

import os
import re
import ssl
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from linetrail.errors import InputError, OptionError
from linetrail.sources import problems
from linetrail.sources.arrivals import with_arrivals
from linetrail.sources.backoff import Backoff
from linetrail.sources.container import open_container, open_with_any_tags
from linetrail.sources.live_playlist import LivePlaylist, is_playlist

T = TypeVar("T")

NETWORK_SCHEMES = ("rtsp", "rtsps", "http", "https")
DEVICE_FORMATS = ("v4l2", "avfoundation", "dshow")  # Linux, macOS, Windows
HTTP_FORMATS = "mpjpeg,mjpeg,mpegts,flv,live_flv,mov,matroska,asf,h264,hevc"
UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "h264", "hevc"}  # FFmpeg invents 25 fps for these

LONGEST_RETRY_SECONDS = 10.0
RESTART_SECONDS = 1.0  # timestamps that go back further than reordering does have restarted
BURST_SPEED = 1.1  # a segment plays a little faster than it was filmed, so no lag builds up
CATCH_UP_SECONDS = 0.2  # of video that may come at once after a wait; analysis bears that
DEVICE_POLL_SECONDS = 0.005
ENDED = "the camera ended the stream"
HELD_UP = "the video was held up for too long"
ONLY_SOUND = "the camera sends sound, but its video has stopped"


def is_camera(source: str) -> bool:
    """Whether a source is a URL or a capture device, and not a file."""
    prefixes = "|".join(DEVICE_FORMATS + NETWORK_SCHEMES)  # a mistyped URL has a password too
    return bool(re.match(rf"(?i)[a-z][a-z0-9+]+://|/dev/video\d+$|/dev/v4l/|({prefixes}):", source))


@dataclass(frozen=True)
class Outage:
    """A connection ended, or could not be made."""

    problem: str


@dataclass(frozen=True)
class Camera:
    """Where a live feed comes from. Its `str` is safe to show."""

    url: str = field(repr=False)
    timeout: float = 5.0  # seconds without video after which the camera counts as lost
    ca_file: str | None = None  # trusted for rtsps and https, in place of the system's
    verify: bool = True

    def __post_init__(self) -> None:
        is_device = self.url.lower().startswith(("/dev/", *DEVICE_FORMATS)) and not self._scheme
        if not is_camera(self.url) or not (is_device or self._scheme in NETWORK_SCHEMES):
            raise OptionError(
                "a camera is an rtsp, rtsps, http or https URL with ://, or a capture device"
            )
        try:
            parts = urlsplit(self.url)
            valid = not self._scheme or (parts.hostname and parts.port != 0)
        except ValueError:
            valid = False
        if not valid:
            raise OptionError(
                "the camera's URL has no valid host and port; "
                "in a password, write / as %2F, ? as %3F and # as %23"
            )

    def __str__(self) -> str:
        if not self._scheme:
            return self.url
        parts = urlsplit(self.url)
        # Paths and queries carry passwords too, and an @ in them puts the host itself in doubt.
        in_doubt = "@" in parts.path + parts.query + parts.fragment
        return f"{self._scheme}://{'...' if in_doubt else parts.netloc.rpartition('@')[2]}"

    def follow(
        self,
        read: Callable[[Connection], Iterator[T]],
        patient: bool = False,
        stop: threading.Event | None = None,
    ) -> Generator[T | Outage, None, None]:
        """What `read` makes of one connection after another, with an `Outage` after each.

        Unless `patient`, a first connection that gives nothing raises `InputError`.
        """
        stop = threading.Event() if stop is None else stop
        backoff = Backoff(LONGEST_RETRY_SECONDS)
        while not stop.is_set():
            working_since = None
            try:
                with self._connect(stop) as connection:
                    for item in read(connection):
                        working_since = working_since or time.monotonic()
                        patient = True
                        yield item
                problem = ENDED
            except (av.FFmpegError, InputError) as error:
                problem = problems.describe(error)
                if problem == problems.FAILED and working_since:
                    problem = ENDED
            if not patient:
                raise InputError(problem)
            yield Outage(problem)
            worked = time.monotonic() - working_since if working_since else 0.0
            stop.wait(backoff.after_failure(worked))

    @property
    def _scheme(self) -> str:
        match = re.match(r"([A-Za-z0-9+]+)://", self.url)
        return match[1].lower() if match else ""

    @contextmanager
    def _connect(self, stop: threading.Event) -> Iterator[Connection]:
        if is_playlist(self.url):
            playlist = LivePlaylist(self.url, self.timeout, self._tls(), stop)
            with suppress(av.FFmpegError), open_container(playlist) as container:
                yield Connection(container, playlist.patience, comes_in_segments=True)
            raise playlist.problem or InputError(ENDED)
        with self._open() as container:
            connection = Connection(container, self.timeout)
            if self._scheme and not connection.untimed and (container.size or 0) > 0:
                raise InputError(problems.RECORDING)
            yield connection

    def _tls(self) -> ssl.SSLContext | None:
        if self._scheme not in ("rtsps", "https"):
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError:
            raise InputError("the camera's ca_file cannot be read as certificates") from None
        if self.ca_file:  # from Python 3.13 on, this check refuses most home-made authorities
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if not self.verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context

    def _open(self) -> InputContainer:
        options = {"analyzeduration": "100000", "fpsprobesize": "0"}
        if self._scheme:
            options["codec_whitelist"] = "none"  # probing would ignore the pixel limit
        target, layout, read_timeout = self._scheme + self.url[len(self._scheme) :], None, 1.0
        if self._scheme.startswith("rtsp"):
            options |= {"rtsp_transport": "tcp", "allowed_media_types": "video"}
            options |= {"protocol_whitelist": "tcp,tls", "format_whitelist": "rtsp"}
            read_timeout = 0.5  # the first expiry only flushes a packet that was held back
        elif self._scheme:
            options |= {"protocol_whitelist": "http,https,tcp,tls", "max_redirects": "0"}
            options |= {"format_whitelist": HTTP_FORMATS, "formatprobesize": "32768"}
            options["http_proxy"] = "none"  # or it obeys the variable, which is for the internet
        elif self.url.startswith("/"):
            layout = "v4l2"
        else:
            layout, _, target = self.url.partition(":")
        if layout == "avfoundation":
            options["framerate"] = "30"  # its cameras refuse FFmpeg's default, 29.97
        if self._scheme == "rtsps":
            _exempt_from_proxy(urlsplit(self.url).hostname or "")
        if self._scheme in ("rtsps", "https"):
            options["tls_verify"] = str(int(self.verify))
            if ca_file := self.ca_file or ssl.get_default_verify_paths().cafile:
                options["ca_file"] = ca_file
        try:
            return open_with_any_tags(
                target,
                "r",
                format=layout,
                container_options=options,
                timeout=(2 * self.timeout, read_timeout * self.timeout),
            )
        except av.FFmpegError as error:
            problem = problems.describe(error)
            if self._scheme:
                problem = problems.diagnose(problem, self.url, self.timeout, self._tls())
            raise InputError(f"cannot connect: {problem}") from None
        except ValueError:
            raise InputError(f"this system has no {layout} capture devices") from None


def _exempt_from_proxy(host: str) -> None:
    """RTSP does not pass its options on to TLS, which leaves only the environment."""
    exempt = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    if "http_proxy" in os.environ and host not in os.environ.get("no_proxy", "").split(","):
        os.environ["no_proxy"] = ",".join(filter(None, [exempt, host]))


class Connection:
    """One unbroken stretch of a camera's video."""

    def __init__(
        self, container: InputContainer, timeout: float, comes_in_segments: bool = False
    ) -> None:
        if not container.streams.video:
            raise InputError("the camera sends no video")
        self.container = container
        self.untimed = container.format.name in UNTIMED_FORMATS
        self.arrived = self._heard_at = time.monotonic()  # of the latest packet
        self._timeout = timeout
        self._comes_in_segments = comes_in_segments

    def packets(self, stream: av.VideoStream) -> Iterator[av.Packet[Any]]:
        """One stream's packets, until it ends, goes quiet or starts again."""
        video = self._video(stream)
        latest = None
        for packet, arrived in _evenly(video) if self._comes_in_segments else with_arrivals(video):
            self.arrived = arrived
            if packet.pts is not None:
                stamp = float(packet.pts * packet.time_base)
                if latest is not None and stamp < latest - RESTART_SECONDS:
                    raise InputError("the camera's clock started again")
                latest = stamp
            yield packet

    def _video(self, stream: av.VideoStream) -> Iterator[av.Packet[Any]]:
        try:
            for packet in self._demuxed():
                is_video = packet.stream.index == stream.index and packet.size
                if time.monotonic() - self._heard_at > self._timeout:
                    # A read gives up sooner, so video this late means that our process stood
                    # still. The camera will have dropped some of what it could not send.
                    raise InputError(HELD_UP if is_video else ONLY_SOUND)
                if is_video:
                    self._heard_at = time.monotonic()
                    yield packet
        except IndexError:
            raise InputError("the camera changed its streams") from None

    def _demuxed(self) -> Iterator[av.Packet[Any]]:
        """A capture device may say "not yet" between its frames, as those of macOS do."""
        while True:
            try:
                yield from self.container.demux()
                return
            except BlockingIOError:
                if time.monotonic() - self._heard_at > self._timeout:
                    raise InputError(problems.NO_ANSWER) from None
                time.sleep(DEVICE_POLL_SECONDS)


def _evenly(packets: Iterator[av.Packet[Any]]) -> Iterator[tuple[av.Packet[Any], float]]:
    """Plays the packets of whole segments at their own pace, each with the moment of its turn."""
    decoded, due = None, time.monotonic()
    for packet in packets:
        if packet.dts is not None:
            step = float((packet.dts - (decoded or packet.dts)) * packet.time_base)
            due = max(due + min(step, 1) / BURST_SPEED, time.monotonic() - CATCH_UP_SECONDS)
            decoded = packet.dts
            time.sleep(max(due - time.monotonic(), 0))
        yield packet, time.monotonic()
