"""A copy shows and sounds as its source does."""

from fractions import Fraction
from itertools import product

import av
import numpy as np
import pytest

from linetrail.export.video_copy import write_excerpt
from tests.engine.export.test_annotation import BLACK, TIMES, beep_of
from tests.engine.video.encoding import decode, encode


def copied(data, tmp_path, name="out.mp4", start=0.0, end=np.inf):
    (tmp_path / "in").write_bytes(data)
    write_excerpt(tmp_path / "in", tmp_path / name, start, end)
    return tmp_path / name


def patches(size=(96, 64)):
    picture = np.full((size[1], size[0], 3), (200, 60, 40), np.uint8)
    picture[:32, :32], picture[32:, 64:] = (255, 255, 255), (20, 160, 70)
    return [picture] * 2


def assert_looks_the_same(data, path):
    original, copy = decode(data)[-1], decode(path)[-1]
    assert np.abs(np.subtract(copy.size, original.size)).max() <= 1
    assert np.abs(copy.bgr(original.size).astype(int) - original.bgr()).mean() < 4


def sound_packets(path):
    with av.open(path) as container:
        return {bytes(packet) for packet in container.demux(audio=0) if packet.size > 100}


@pytest.mark.parametrize(("format", "origin"), [("mp4", 0), ("mpegts", 600), ("matroska", 0)])
@pytest.mark.parametrize("name", ["out.mp4", "out.mov", "out.mkv"])
def test_timing_and_sound_are_kept(format, origin, name, tmp_path):
    data = encode(BLACK, format, times=[origin + time for time in TIMES], tone=(1.0, 1.5))
    path = copied(data, tmp_path, name)
    assert [frame.time for frame in decode(path)] == pytest.approx(TIMES, abs=2e-3)
    assert beep_of(path) == pytest.approx(beep_of(tmp_path / "in"), abs=0.005)
    if format != "mpegts":
        assert sound_packets(path) >= sound_packets(tmp_path / "in") != set()


def test_an_excerpt_has_its_frames_with_their_sound(tmp_path):
    path = copied(encode(BLACK, times=TIMES, tone=(1.0, 1.5)), tmp_path, start=0.5, end=1.95)
    assert [frame.time for frame in decode(path)] == pytest.approx([0, 0.04, 0.5, 1.0, 1.4])
    assert beep_of(path) == pytest.approx([0.5, 1.0], abs=0.01)


def test_the_sound_of_joined_recordings_runs_on(tmp_path):
    parts = [encode(BLACK * 5, "mpegts", tone=tone) for tone in [(9, 9), (0.5, 1.0)]]
    assert beep_of(copied(b"".join(parts), tmp_path)) == pytest.approx([2.3, 2.8], abs=0.06)


@pytest.mark.parametrize(("degrees", "mirror"), list(product([0, 90, 180, 270], [False, True])))
def test_rotation_stays_a_tag(degrees, mirror, tmp_path):
    data = encode(patches(), prepare=lambda stream: stream.set_display_rotation(degrees, mirror))
    assert_looks_the_same(data, path := copied(data, tmp_path))
    assert decode(path)[0].orientation == decode(data)[0].orientation


def tagged(**tags):
    return lambda stream: [setattr(stream.codec_context, *tag) for tag in tags.items()]


@pytest.mark.parametrize(
    "how",
    [
        {"prepare": tagged(colorspace=1, color_range=2)},
        {"prepare": tagged(sample_aspect_ratio=Fraction(2))},
        {"format": "avi", "codec": "mjpeg", "pix_fmt": "yuvj422p"},
        {"format": "mov", "codec": "png", "pix_fmt": "rgb24"},
        {"format": "matroska", "codec": "ffv1", "pix_fmt": "gray"},
        {"format": "matroska", "codec": "ffv1", "frames": patches((97, 65))},
        {
            "pix_fmt": "yuv420p10le",
            "prepare": tagged(colorspace=9, color_primaries=9, color_trc=16),
        },
    ],
)
def test_colour_and_shape_are_kept(how, tmp_path):
    data = encode(**{"frames": patches()} | how)
    assert_looks_the_same(data, copied(data, tmp_path))


def test_hdr_stays_hdr(tmp_path):
    data = encode(patches(), pix_fmt="yuv420p10le", prepare=tagged(color_primaries=9, color_trc=16))
    with av.open(copied(data, tmp_path)) as container:
        frame = next(container.decode(video=0))
    assert (frame.format.name, frame.color_primaries, frame.color_trc) == ("yuv420p10le", 9, 16)
