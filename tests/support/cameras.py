"""Real cameras on loopback, and the ways in which they fail."""

import io
import itertools
import json
import signal
import subprocess
import threading
import time
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler

import av

from tests.support.clips import clip, encode, jpeg, sign
from tests.support.programs import eventually, free_port, is_listening, program
from tests.support.web import WebServer

PASSWORD = "s3cret-pa55word"
SEGMENT_SECONDS = 1.2
AS_NAME = str.maketrans("./", "__")


class RtspServer:
    """mediamtx, with a thread for each path that plays a clip into it over and over."""

    def __init__(self, folder, cert=None, key=None):
        self.port, self.tls_port = free_port(), free_port()
        user = {"user": "cam", "pass": PASSWORD, "ips": ["127.0.0.1"]}
        user["permissions"] = [{"action": "publish"}, {"action": "read"}]
        config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspsAddress": f"127.0.0.1:{self.tls_port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [user],
            "paths": {"all_others": None},
        }
        if cert:
            config |= {"rtspEncryption": "optional", "rtspServerCert": str(cert)}
            config["rtspServerKey"] = str(key)
        self._config = folder / "mediamtx.yml"
        self._config.write_text(json.dumps(config))
        self._closed = threading.Event()
        self._publishers = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self.kill()
        for publisher in self._publishers:
            publisher.join()

    def start(self):
        self._process = subprocess.Popen(
            [program("mediamtx"), self._config], cwd=self._config.parent
        )
        eventually(lambda: is_listening(self.port))

    def kill(self):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def publish(self, path="gate", video=None):
        """The URL of a new camera, once it is playing."""
        url = f"rtsp://cam:{PASSWORD}@127.0.0.1:{self.port}/{path}"
        playing = threading.Event()
        arguments = url, video or clip("mp4"), playing
        self._publishers.append(threading.Thread(target=self._keep_playing, args=arguments))
        self._publishers[-1].start()
        assert playing.wait(30)
        return url

    def _keep_playing(self, url, video, playing):
        options = {"rtsp_transport": "tcp"}
        while not self._closed.wait(0.05):
            with (
                suppress(av.FFmpegError),
                av.open(url, "w", format="rtsp", container_options=options) as output,
            ):
                for _ in play(video, output):
                    playing.set()
                    if self._closed.is_set():
                        return


def play(video, output):
    """Loop a clip's packets into a container in real time, from time 0. Yields after each."""
    started, stream = time.monotonic(), None
    for lap in itertools.count():
        with av.open(io.BytesIO(video)) as source:
            track = source.streams.video[0]
            stream = stream or output.add_stream_from_template(track)
            for packet in filter(lambda packet: packet.size, source.demux(track)):
                packet.pts += lap * track.duration
                packet.dts += lap * track.duration
                time.sleep(max(started + packet.dts * packet.time_base - time.monotonic(), 0))
                packet.stream = stream
                output.mux(packet)
                yield


class HttpCamera(WebServer):
    """/mjpeg shows `text` at 10 fps, /restarting is a TS whose clock keeps starting again, /silent
    accepts and says nothing, /film.ts is a file, /live.m3u8 is HLS, /moved redirects,
    /old/moved.m3u8 redirects to the HLS, and /sha256 wants a digest.
    /damaged is /mjpeg with every third picture ruined.
    `connections` counts those now open."""

    def __init__(self):
        super().__init__(_CameraHandler)
        self.is_frozen = False
        self.connections = self.requests = 0
        self.started = time.monotonic()
        self.segment_host = ""
        self.text = "GATE 12"

    def url(self, path="mjpeg"):
        return f"http://cam:{PASSWORD}@127.0.0.1:{self.server_port}/{path}?key={PASSWORD}"


@cache
def _sign_jpeg(text):
    return jpeg(sign(text))


class _CameraHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.server.connections += 1
        with suppress(OSError):
            getattr(self, "_" + self.path[1:].partition("?")[0].translate(AS_NAME))()
        self.server.connections -= 1

    def log_message(self, *_):
        pass

    def _begin(self, content_type, **headers):
        self.send_response(200)
        for name, value in {"Content-Type": content_type, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _mjpeg(self, *others):
        self._begin("multipart/x-mixed-replace; boundary=frame")
        head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
        for other in itertools.cycle([None, *others]):
            picture = other or _sign_jpeg(self.server.text)
            if self.server.closed.wait(0.1):
                return
            if not self.server.is_frozen:
                self.wfile.write(head % len(picture) + picture + b"\r\n")

    def _damaged(self):
        self._mjpeg(jpeg(sign()), b"\xff\xd8" + bytes(500))

    def _restarting(self):
        self._begin("video/mp2t")
        while not self.server.closed.wait(0.1):
            self.wfile.write(clip(frames=40))

    def _moved(self, location=None):
        self.send_response(302)
        self.send_header("Location", location or self.server.url())
        self.end_headers()

    def _old_moved_m3u8(self):
        self._moved("/live.m3u8")

    def _sha256(self):
        self.send_response(401)
        challenge = 'Digest realm="cam", nonce="n", qop="auth", algorithm=SHA-256'
        self.send_header("WWW-Authenticate", challenge)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def _live_m3u8(self):
        newest = int((time.monotonic() - self.server.started) / SEGMENT_SECONDS) + 2
        self._begin("application/vnd.apple.mpegurl")
        rows = ["#EXTM3U", "#EXT-X-TARGETDURATION:1", f"#EXT-X-MEDIA-SEQUENCE:{newest - 2}"]
        for number in range(newest - 2, newest + 1):
            rows += [f"#EXTINF:{SEGMENT_SECONDS},", f"{self.server.segment_host}segment?{number}"]
        self.wfile.write("\n".join(rows).encode())

    def _segment(self):
        self._begin("video/mp2t")
        start = int(self.path.partition("?")[2]) * SEGMENT_SECONDS
        self.wfile.write(encode([sign()] * 30, output_ts_offset=str(start)))

    def _silent(self):
        self.rfile.read(1)

    def _film_ts(self):
        self._begin("video/mp2t", **{"Content-Length": len(clip())})
        self.wfile.write(clip())
