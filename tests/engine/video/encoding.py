"""Small real videos for tests."""

import io
from fractions import Fraction

import av
import numpy as np

from linetrail.video import open_video

TICK = Fraction(1, 90_000)


def pictures(count=30, size=(160, 120)):
    """Noise, which keeps files large, with a white top left corner to tell up from down."""
    random = np.random.default_rng(0)
    for _ in range(count):
        picture = random.integers(0, 100, (size[1], size[0], 3), np.uint8)
        picture[: size[1] // 4, : size[0] // 4] = 255
        yield picture


def encode(
    frames,
    format="mp4",
    codec="libx264",
    times=None,
    rate=25,
    pix_fmt="yuv420p",
    muxer=None,
    encoder=None,
    prepare=lambda stream: None,
    tone=None,
    path=None,
):
    """The file's bytes. `tone` is the (start, end) of a beep in an otherwise silent sound track."""
    frames = list(frames)
    buffer = io.BytesIO()
    with av.open(str(path) if path else buffer, "w", format, options=muxer or {}) as container:
        settings = {"preset": "superfast", "g": "10"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate, settings | (encoder or {}))
        context = stream.codec_context
        context.height, context.width = frames[0].shape[:2]
        context.pix_fmt = pix_fmt
        if times:
            stream.time_base = context.time_base = TICK
        prepare(stream)
        sound = container.add_stream("aac", 44_100, layout="mono") if tone else None
        for i, picture in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            if times:
                frame.pts, frame.time_base = round(times[i] / TICK), TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if sound:
            origin = times[0] if times else 0
            length = times[-1] - origin if times else len(frames) / rate
            t = np.arange(round(length * 44_100)) / 44_100
            wave = np.sin(t * 2 * np.pi * 440) * ((tone[0] <= t) & (t < tone[1])) / 2
            samples = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
            samples.rate, samples.time_base = 44_100, Fraction(1, 44_100)
            samples.pts = round(origin * 44_100)
            container.mux([*sound.encode(samples), *sound.encode(None)])
    return path.read_bytes() if path else buffer.getvalue()


class Pipe:
    """Hands over a little at a time, and cannot seek."""

    def __init__(self, data, error=None):
        self._data = io.BytesIO(data)
        self._error = error

    @property
    def consumed(self):
        return self._data.tell()

    def read(self, size):
        data = self._data.read(min(size, 1500))
        if not data and self._error:
            raise self._error
        return data


def decode(source, limits=None):
    with open_video(io.BytesIO(source) if isinstance(source, bytes) else source, limits) as video:
        return list(video)


def as_playlist(folder, clip, **options):
    """Cut a clip into an HLS playlist, and return its path."""
    path = folder / "a film.m3u8"
    options |= {"hls_time": "0.8", "hls_playlist_type": "vod"}
    with av.open(io.BytesIO(clip)) as source, av.open(path, "w", "hls", options=options) as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            output.mux(packet)
    return path
