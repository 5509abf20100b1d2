"""Real cameras on loopback, decoded in this process."""

import errno
import io
import traceback
from contextlib import closing
from itertools import islice, pairwise
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

import av
import pytest
import trustme

import linetrail.sources.camera
from linetrail.errors import InputError, OptionError
from linetrail.events import Gap
from linetrail.sources.camera import Camera, Connection, is_camera
from linetrail.video import Frame
from linetrail.video.live import camera_frames
from tests.support.cameras import PASSWORD, HttpCamera, RtspServer
from tests.support.clips import clip
from tests.support.programs import free_port, of_type, until, until_error


def is_frame(item):
    return isinstance(item, Frame)


def patiently(camera):
    """On a busy machine, even the first connection can miss a short timeout."""
    return camera_frames(camera, report=lambda outage: None)


def through_an_outage(items, break_it, mend_it):
    seen = until(items, is_frame)
    break_it()
    seen += until(items, lambda item: isinstance(item, Gap))
    mend_it()
    seen += [item for _ in range(4) for item in until(items, is_frame)]
    frames = of_type(seen, Frame)
    assert all(a.time < b.time and a.index + 1 == b.index for a, b in pairwise(frames))
    last_gap = of_type(seen, Gap)[-1]
    assert seen[seen.index(last_gap) + 1].time == last_gap.end > last_gap.start


def test_an_rtsp_camera_comes_back_after_a_kill_and_after_a_freeze(rtsp_server):
    with closing(patiently(Camera(rtsp_server.publish(), timeout=1))) as items:
        through_an_outage(items, rtsp_server.kill, rtsp_server.start)
        through_an_outage(items, rtsp_server.freeze, rtsp_server.thaw)


def test_an_mjpeg_camera_is_timed_by_arrival(http_camera):
    with closing(camera_frames(Camera(http_camera.url()))) as items:
        frames = list(islice(items, 14))
    lags = [frame.wall_time - frame.time for frame in frames]
    assert max(lags) - min(lags) < 0.1  # FFmpeg's invented 25 fps would fall behind by 0.8 s


def test_an_mjpeg_camera_survives_a_freeze(http_camera):
    with closing(patiently(Camera(http_camera.url(), timeout=0.7))) as items:
        through_an_outage(
            items,
            lambda: setattr(http_camera, "is_frozen", True),
            lambda: setattr(http_camera, "is_frozen", False),
        )


def test_a_clock_that_restarts_within_a_connection_gives_a_gap(http_camera):
    with closing(camera_frames(Camera(http_camera.url("restarting")))) as items:
        through_an_outage(items, lambda: None, lambda: None)


def test_retries_back_off():
    class Sleeps(list):
        wait = list.append

        def is_set(self):
            return len(self) == 7

    sleeps = Sleeps()
    camera = Camera(f"rtsp://127.0.0.1:{free_port()}/")
    outages = []
    list(camera_frames(camera, stop=sleeps, report=outages.append))
    assert {outage.problem for outage in outages} == {"cannot connect: Connection refused"}
    assert sleeps == pytest.approx([0.5, 1, 2, 4, 8, 10, 10], rel=0.21)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("silent", "not answer"),
        ("film.ts", "a recording"),
        ("moved", r"redirects \(HTTP 302\)"),
        ("sha256", "SHA-256"),
    ],
)
def test_a_first_connection_that_fails_names_the_cause_and_no_password(http_camera, path, cause):
    camera = Camera(http_camera.url(path), timeout=0.3 if path == "silent" else 30)
    with pytest.raises(InputError, match=cause) as caught:
        next(camera_frames(camera))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value)) + repr(camera)


@pytest.mark.parametrize(
    ("algorithms", "cause"),
    [(["SHA-256"], "SHA-256"), (["MD5", "SHA-256"], "SHA-256"), (["SHA-256", "MD5"], "refused")],
)
def test_an_rtsp_camera_is_not_said_to_refuse_a_password_that_was_never_sent(algorithms, cause):
    offer = 'WWW-Authenticate: Digest realm="cam", nonce="n", algorithm={}\r\n'
    reply = "RTSP/1.0 401 Unauthorized\r\n{}" + "".join(map(offer.format, algorithms)) + "\r\n"

    class Refuser(StreamRequestHandler):
        def handle(self):
            for row in self.rfile:
                if row.startswith(b"CSeq"):
                    self.wfile.write(reply.format(row.decode()).encode())

    with ThreadingTCPServer(("127.0.0.1", 0), Refuser) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with pytest.raises(InputError, match=cause):
            next(camera_frames(Camera(f"rtsp://cam:pw@127.0.0.1:{server.server_address[1]}/a")))
        server.shutdown()


@pytest.fixture
def proxy(monkeypatch):
    """A proxy for the internet, which knows nothing of the local network."""
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)


@pytest.mark.parametrize("path", ["mjpeg", "live.m3u8"])
def test_a_camera_is_opened_directly_whatever_the_proxy(http_camera, proxy, path):
    assert next(camera_frames(Camera(http_camera.url(path)))).width == 320


def test_an_hls_camera_plays_its_segments_evenly_and_without_gaps(http_camera):
    with closing(camera_frames(Camera(http_camera.url("live.m3u8")))) as items:
        frames = list(islice(items, 50))
    assert [frame.time for frame in frames] == pytest.approx([i / 25 for i in range(50)])
    assert frames[28].wall_time - frames[2].wall_time > 0.5  # a burst would overflow the backlog


def test_the_segments_of_a_playlist_that_has_moved_lie_beside_its_new_place(http_camera):
    assert next(camera_frames(Camera(http_camera.url("old/moved.m3u8")))).width == 320


def test_an_hls_camera_cannot_lead_to_another_server(http_camera):
    with HttpCamera() as other:
        http_camera.segment_host = f"http://127.0.0.1:{other.server_port}/"
        with pytest.raises(InputError, match="another server"):
            next(camera_frames(Camera(http_camera.url("live.m3u8"))))
    assert other.requests == 0


def test_rtsps_checks_the_certificate(tmp_path, proxy):
    authority = trustme.CA()
    issued = authority.issue_cert("localhost", "127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued.private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "camera.pem")
    with RtspServer(tmp_path, pem, pem) as server:
        url = server.publish().replace("rtsp:", "rtsps:")
        url = url.replace(f":{server.port}", f":{server.tls_port}")
        assert next(camera_frames(Camera(url, ca_file=str(tmp_path / "ca.pem")))).width == 320
        assert next(camera_frames(Camera(url, verify=False))).width == 320
        with pytest.raises(InputError, match="certificate"):
            next(camera_frames(Camera(url)))


def test_a_capture_device_is_opened_through_ffmpegs_device_layer(monkeypatch):
    monkeypatch.setattr(
        linetrail.sources.camera, "DEVICE_FORMATS", ("lavfi",)
    )  # its synthetic device
    assert next(camera_frames(Camera("lavfi:testsrc=size=64x48"))).size == (64, 48)


class SlowDevice:
    """Like a camera of macOS, it says "not yet" between its frames, and in the end for good."""

    def __init__(self, container):
        self.streams, self.format = container.streams, container.format
        self._packets = container.demux()

    def demux(self):
        yield from islice(self._packets, 1)
        raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")


def test_a_device_that_makes_us_wait_between_frames_is_lost_only_after_the_timeout():
    with av.open(io.BytesIO(clip(frames=10))) as container:
        connection = Connection(SlowDevice(container), timeout=0.5)
        packets, error = until_error(connection.packets(container.streams.video[0]), InputError)
    assert (len(packets), str(error)) == (10, "the camera does not answer")


def test_a_missing_capture_device_is_named():
    with pytest.raises(InputError, match="No such file"):
        next(camera_frames(Camera("/dev/video987")))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:p@ss@cam.local:554/live", "rtsp://cam.local:554"),
        ("RTSP://cam/user=admin&password=secret", "rtsp://cam"),
        ("http://[::1]:80/video?token=secret", "http://[::1]:80"),
        ("rtsp://admin:123#secret@cam/live", "rtsp://..."),
        ("/dev/video0", "/dev/video0"),
    ],
)
def test_a_camera_is_shown_without_its_secrets(url, shown):
    assert str(Camera(url)) == shown


@pytest.mark.parametrize("url", ["film.mp4", "file:///secret", "rtsp://a:secret/x@cam", "rtsp://"])
def test_other_addresses_are_refused_without_being_repeated(url):
    with pytest.raises(OptionError) as caught:
        Camera(url)
    assert "secret" not in str(caught.value)


def test_file_names_are_not_cameras():
    assert not any(map(is_camera, ["-", "rtsp.mp4", "C://films/a.mp4", "12:30.mp4", "/dev/stdin"]))
