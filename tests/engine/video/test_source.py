import io
import wave

import numpy as np
import pytest

from linetrail.errors import InputError, LimitError
from linetrail.options import Limits
from linetrail.video import open_video
from linetrail.video.read_ahead import read_ahead
from tests.engine.video.encoding import Pipe, decode, encode, pictures

STREAMABLE = {
    "ts": {"format": "mpegts"},
    "faststart mp4": {"muxer": {"movflags": "faststart"}},
    "fragmented mp4": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "mkv": {"format": "matroska"},
    "flv": {"format": "flv"},
    "avi": {"format": "avi", "codec": "mpeg4", "encoder": {"b": "1M"}},
    "raw h264": {"format": "h264"},
    "raw mjpeg": {"format": "mjpeg", "codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "multipart mjpeg": {"format": "mpjpeg", "codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "mpeg-ps": {"format": "mpeg", "codec": "mpeg2video", "encoder": {"b": "1M"}},
}


@pytest.mark.parametrize("name", [*STREAMABLE, "mp4 with its index at the end"])
def test_a_pipe_gives_the_same_frames_as_a_file(name, tmp_path):
    path = tmp_path / "a: 影片.BIN"
    data = encode(pictures(40), **STREAMABLE.get(name, {}), path=path)
    from_file, from_pipe = decode(path), decode(Pipe(data))
    assert [frame.index for frame in from_file] == list(range(40))
    assert [frame.time for frame in from_file] == pytest.approx(np.arange(40) / 25)
    assert [frame.time for frame in from_pipe] == [frame.time for frame in from_file]
    assert np.array_equal(from_pipe[-1].bgr(), from_file[-1].bgr())


@pytest.mark.parametrize("name", STREAMABLE)
def test_the_first_frame_comes_long_before_the_end_of_a_stream(name, tmp_path):
    data = encode(pictures(100), **STREAMABLE[name], path=tmp_path / "clip")
    pipe = Pipe(data)
    with open_video(pipe) as video:
        next(iter(video))
        assert pipe.consumed < len(data) / 3


def test_spooling_stops_at_its_limit():
    pipe = Pipe(encode(pictures(40)))
    with pytest.raises(LimitError, match="faststart"):
        decode(pipe, Limits(spool_bytes=10_000))
    assert pipe.consumed < 12_000


@pytest.mark.parametrize("format", ["mpegts", "matroska"])
def test_a_failing_stream_gives_its_frames_and_then_its_own_error(format):
    data = encode(pictures(100), format)
    frames = []
    pipe = Pipe(data[: len(data) // 2], ZeroDivisionError())
    with pytest.raises(ZeroDivisionError), open_video(pipe) as video:
        frames.extend(read_ahead(video))
    assert [frame.index for frame in frames[:40]] == list(range(40))


def sound_only():
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"Dear diary,\n" * 500, "not video"),
        (sound_only(), "only sound"),
        (encode(pictures(20))[:20_000], "did not finish"),
    ],
    ids=["empty", "text", "sound", "unfinished"],
)
@pytest.mark.parametrize("wrap", [io.BytesIO, Pipe])
def test_what_is_not_video_is_named(data, cause, wrap):
    with pytest.raises(InputError, match=cause):
        decode(wrap(data))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        decode(tmp_path / "gone.mp4")


def test_a_concat_script_opens_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(pictures(5), "mpegts", path=tmp_path / "other.ts")
    (tmp_path / "list.ffconcat").write_text("ffconcat version 1.0\nfile other.ts\n")
    with pytest.raises(InputError, match="not video"):
        decode("list.ffconcat")


def test_a_tag_that_is_not_utf_8_does_no_harm():
    data = encode(pictures(3), "matroska", prepare=lambda s: s.metadata.update(title="cafe noir"))
    assert len(decode(data.replace(b"cafe", b"caf\xe9"))) == 3
