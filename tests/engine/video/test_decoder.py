import io
from fractions import Fraction

import av
import numpy as np
import pytest

from linetrail.errors import InputError, LimitError
from linetrail.options import Limits
from linetrail.video import decoder, open_video
from tests.engine.video.encoding import Pipe, decode, encode, pictures


def times_of(frames):
    return [frame.time for frame in frames]


def white_corner(frame):
    grey = frame.bgr()[..., 1]
    corners = {"top left": (5, 5), "top right": (5, -5)}
    corners |= {"bottom left": (-5, 5), "bottom right": (-5, -5)}
    return max(corners, key=lambda name: grey[corners[name]])


@pytest.mark.parametrize(
    ("degrees", "mirrored", "size", "corner"),
    [
        (0, False, (160, 120), "top left"),
        (90, False, (120, 160), "bottom left"),
        (180, False, (160, 120), "bottom right"),
        (-90, False, (120, 160), "top right"),
        (0, True, (160, 120), "top right"),
        (180, True, (160, 120), "bottom left"),
        (90, True, (120, 160), "bottom right"),
        (-90, True, (120, 160), "top left"),
    ],
)
def test_frames_are_turned_and_mirrored_as_a_player_would(degrees, mirrored, size, corner):
    data = encode(pictures(2), prepare=lambda s: s.set_display_rotation(degrees, hflip=mirrored))
    frame = decode(data)[0]
    assert frame.size == size
    assert frame.bgr().shape == (size[1], size[0], 3)
    assert white_corner(frame) == corner


@pytest.mark.parametrize("format", ["mp4", "mpegts", "matroska"])
def test_wide_pixels_make_a_wider_picture(format):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert decode(encode(pictures(2), format, prepare=widen))[0].size == (320, 120)


def test_ten_bit_video_gives_full_range_bytes():
    frame = decode(encode(pictures(2), pix_fmt="yuv420p10le"))[0]
    assert frame.planes()[0].dtype == frame.bgr().dtype == np.uint8
    assert frame.bgr()[..., 1][5, 5] > 245


@pytest.mark.parametrize("format", ["mp4", "mpegts", "matroska"])
def test_variable_times_are_kept_and_start_at_zero(format):
    times = [0, 0.04, 0.05, 1.5, 1.54, 3.0]
    frames = decode(encode(pictures(6), format, times=[1000 + time for time in times]))
    assert times_of(frames) == pytest.approx(times, abs=1e-3)


def test_raw_h264_is_timed_by_the_rate_in_its_bitstream():
    frames = decode(encode(pictures(5), "h264", rate=10))
    assert times_of(frames) == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])


def test_b_frames_in_avi_get_even_times():
    still = list(pictures(1)) * 20
    frames = decode(encode(still, "avi", encoder={"bf": "2", "x264-params": "b-adapt=0"}))
    assert times_of(frames) == pytest.approx(np.arange(20) / 25)


def test_joined_recordings_of_two_sizes_play_on():
    data = encode(pictures(10), "mpegts") + encode(pictures(10, (320, 240)), "mpegts")
    frames = decode(data)
    assert [frame.size for frame in frames] == [(160, 120)] * 10 + [(320, 240)] * 10
    assert times_of(frames) == pytest.approx(np.arange(20) / 25)


@pytest.mark.parametrize("format", ["mp4", "matroska", "flv"])
def test_a_damaged_packet_is_counted_and_the_rest_still_decodes(format):
    data = encode(pictures(40), format)
    with av.open(io.BytesIO(data)) as container:
        victim = bytes(list(container.demux(video=0))[13])
    damaged = data.replace(victim[:40], b"\xff" * 40)
    with open_video(io.BytesIO(damaged)) as video:
        frames = list(video)
    assert video.damaged_packets >= 1
    assert len(frames) >= 33
    assert frames[-1].time == pytest.approx(39 / 25)


STATE_THEIR_LENGTH = {
    "mp4": {"muxer": {"movflags": "faststart"}},
    "matroska": {},
    "flv": {},
    "avi": {},
    "asf": {"codec": "wmv2", "encoder": {"g": "1", "qmin": "8", "qmax": "8"}},
    "mxf": {"codec": "mpeg2video", "encoder": {"g": "1", "qmin": "8", "qmax": "8"}},
}


@pytest.mark.parametrize("format", STATE_THEIR_LENGTH)
@pytest.mark.parametrize("wrap", [io.BytesIO, Pipe])
def test_a_file_that_is_cut_short_gives_its_frames_and_then_says_so(format, wrap, tmp_path):
    data = encode(pictures(100), format, **STATE_THEIR_LENGTH[format], path=tmp_path / "clip")
    assert len(decode(wrap(data))) == 100
    frames = []
    with (
        pytest.raises(InputError, match="cut short"),
        open_video(wrap(data[: len(data) // 2])) as video,
    ):
        frames.extend(video)
    assert 40 <= len(frames) <= 55


def test_only_an_unbroken_run_of_damage_ends_the_video(monkeypatch):
    monkeypatch.setattr(decoder, "MAX_FAILURES_IN_A_ROW", 2)
    data = encode(pictures(40), encoder={"g": "1"})
    with av.open(io.BytesIO(data)) as container:
        packets = [bytes(packet) for packet in container.demux(video=0)]

    def with_damage(*numbers):
        damaged = data
        for number in numbers:
            damaged = damaged.replace(packets[number], b"\xff" * len(packets[number]))
        return damaged

    assert len(decode(with_damage(5, 15, 25))) == 37
    with pytest.raises(InputError, match="damaged or encrypted"):
        decode(with_damage(5, 6))


def test_sound_that_outlasts_the_picture_is_not_damage():
    data = encode(pictures(2), "matroska", times=[0, 0.04, 4], tone=(0, 1))
    assert len(decode(data)) == 2


@pytest.mark.parametrize("format", ["mp4", "mpegts", "matroska", "flv", "h264"])
@pytest.mark.parametrize("size", [(320, 240), (2048, 1024)])
def test_frames_past_the_pixel_limit_are_refused(format, size):
    data = encode([np.zeros((size[1], size[0], 3), np.uint8)] * 12, format)
    with pytest.raises(InputError, match="limit of 50,000 pixels"):
        decode(data, Limits(frame_pixels=50_000))


def test_the_pixel_limit_is_exact_and_holds_after_a_change_of_size():
    data = encode(pictures(3), "mpegts") + encode(pictures(3, (162, 120)), "mpegts")
    frames = []
    with pytest.raises(LimitError), open_video(io.BytesIO(data), Limits(160 * 120)) as video:
        frames.extend(video)
    assert len(frames) == 3


@pytest.mark.parametrize("format", ["mxf", "mpegts"])
def test_interlaced_broadcasts_lose_their_combing(format):
    woven = []
    for i in range(8):
        picture = np.zeros((576, 720, 3), np.uint8)
        for field in (0, 1):
            x = 40 * (2 * i + field)
            picture[200 + field : 400 : 2, x : x + 30] = 255
        woven.append(picture)
    data = encode(woven, format, "mpeg2video", encoder={"flags": "+ildct+ilme", "b": "20M"})
    with av.open(io.BytesIO(data)) as container:
        assert next(container.decode(video=0)).interlaced_frame
    frames = decode(data)
    combing = np.abs(np.diff(frames[4].bgr()[..., 1][210:390].astype(int), axis=0))
    assert times_of(frames) == pytest.approx(np.arange(8) / 25)
    assert combing.max() < 60


def test_the_largest_programme_of_a_broadcast_is_chosen():
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mpegts") as container:
        streams = [container.add_stream("libx264", 25, width=w, height=96) for w in (128, 256)]
        for _ in range(10):
            for stream in streams:
                container.mux(
                    stream.encode(av.VideoFrame(stream.codec_context.width, 96, "yuv420p"))
                )
        for stream in streams:
            container.mux(stream.encode(None))
    assert [frame.size for frame in decode(buffer.getvalue())] == [(256, 96)] * 10


def test_a_motion_photo_gives_its_moving_track_and_not_its_larger_still():
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as container:
        streams = [container.add_stream("libx264", 25, width=w, height=96) for w in (128, 256)]
        for stream, count in zip(streams, (58, 1), strict=True):
            for _ in range(count):
                container.mux(
                    stream.encode(av.VideoFrame(stream.codec_context.width, 96, "yuv420p"))
                )
            container.mux(stream.encode(None))
    assert [frame.size for frame in decode(buffer.getvalue())] == [(128, 96)] * 58


@pytest.mark.parametrize(
    "second",
    [
        {"muxer": {"mpegts_start_pid": "700"}},
        {
            "muxer": {
                "mpegts_pmt_start_pid": "90",
                "mpegts_service_id": "7",
                "mpegts_start_pid": "99",
            }
        },
        {"codec": "mpeg2video"},
        {"times": [7200 + i / 25 for i in range(20)]},
    ],
    ids=["other PIDs", "other programme", "other codec", "hours later"],
)
@pytest.mark.parametrize("wrap", [io.BytesIO, Pipe])
def test_joined_recordings_are_one_video(second, wrap):
    first = encode(pictures(20), "mpegts")
    frames = decode(wrap(first + encode(pictures(20, (320, 240)), "mpegts", **second) + first))
    assert [frame.width for frame in frames] == [160] * 20 + [320] * 20 + [160] * 20
    assert times_of(frames) == pytest.approx(np.arange(60) / 25, abs=1e-3)


@pytest.mark.parametrize("frame", [0, 1, 17, 29])
@pytest.mark.parametrize(("byte", "bit"), [(0, 4), (1, 8), (2, 8)], ids=["hours", "minutes", "1 s"])
def test_one_damaged_timestamp_moves_no_frame(frame, byte, bit):
    times = [30_000 + i / 25 for i in range(30)]
    data = bytearray(encode(pictures(30), "mpegts", times=times, encoder={"bf": "0"}))
    starts = [at for at in range(0, len(data), 188) if data[at + 1 : at + 3] == b"\x41\x00"]
    data[data.index(b"\0\0\1\xe0", starts[frame]) + 9 + byte] ^= bit
    shown = times_of(decode(bytes(data)))
    if byte == 2 and frame in (0, 29):  # at either end it cannot be told from a pause
        assert np.diff(shown)[1:-1] == pytest.approx(0.04)
    else:
        assert shown == pytest.approx(np.arange(30) / 25)
