"""Whatever a video's colours are stored as, its frames look like a player's."""

import io
from colorsys import rgb_to_hsv

import av
import numpy as np
import pytest

from tests.engine.video.encoding import decode, encode, pictures

SIZE = 64, 48
COLOURS = [
    (0, 0, 0),
    (255, 255, 255),
    (128, 128, 128),
    (200, 60, 40),
    (50, 160, 70),
    (230, 210, 40),
]


def stored(arrays, layout, format="matroska", codec="ffv1", pix_fmt=None, **tags):
    buffer = io.BytesIO()
    with av.open(buffer, "w", format) as container:
        stream = container.add_stream(codec, 25, width=SIZE[0], height=SIZE[1])
        stream.codec_context.pix_fmt = pix_fmt or layout
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        for array in arrays:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(array, layout)))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def flat(values, dtype):
    return np.round(values).astype(dtype)[:, None, None] * np.ones(SIZE[::-1], dtype)


def middles(data):
    return np.array([frame.bgr()[24, 32, ::-1] for frame in decode(data)], int)


def every_view(frame):
    window, _ = frame.window(np.array([(0, 0), frame.size]))
    return [frame.bgr(), frame.thumbnail((16, 12)), window.bgr(), frame.planes()[0]]


@pytest.mark.parametrize("matrix", range(18))
def test_any_matrix_keeps_white_on_black(matrix):
    data = encode(pictures(1))
    buffer = io.BytesIO()
    with av.open(io.BytesIO(data)) as source, av.open(buffer, "w", "matroska") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        retag = av.bitstream.BitStreamFilterContext(
            f"h264_metadata=matrix_coefficients={matrix}", source.streams.video[0], stream
        )
        for packet in retag.filter(next(source.demux())):
            packet.stream = stream
            output.mux(packet)
    (frame,) = decode(buffer.getvalue())
    assert frame.bgr()[5, 5].min() > 240 and frame.bgr()[60:].mean() < 70
    assert all(view.dtype == np.uint8 for view in every_view(frame))


def test_ycgco_gives_its_true_colours():
    matrix = np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]) / 4
    values = np.array(COLOURS) / 255 @ matrix.T * (219, 224, 224) + (16, 128, 128)
    data = stored([flat(value, np.uint8) for value in values], "yuv444p", colorspace=8)
    assert np.abs(middles(data) - COLOURS).max() <= 4


def pq(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


@pytest.mark.parametrize("matrix", [9, 14], ids=["BT.2020", "ICtCp"])
def test_pq_video_is_tone_mapped(matrix):
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = 203 * (np.array(COLOURS) / 255) ** 2.4 @ np.transpose(to_2020)
    light = np.vstack([light, [1000] * 3])
    if matrix == 9:
        mix = np.array([[0.2627, 0.678, 0.0593], [-0.1396, -0.3604, 0.5], [0.5, -0.4598, -0.0402]])
    else:
        light = light @ np.transpose([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096
        mix = np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096
    values = pq(light) @ mix.T * (876, 896, 896) + (64, 512, 512)
    arrays = [flat(value, np.uint16) for value in values]
    data = stored(
        [np.dstack(array << 6) for array in arrays],
        "yuv444p16le",
        pix_fmt="yuv420p10le",
        colorspace=matrix,
        color_trc=16,
    )
    black, white, grey, *colours, highlight = middles(data)
    assert black.max() == 0 and np.abs(grey - 128).max() <= 2
    assert 220 < white.min() < highlight.min() - 10  # without mapping, white is 148
    for shown, true in zip(colours, COLOURS[3:], strict=True):
        (hue, saturation, _), (true_hue, true_saturation, _) = rgb_to_hsv(*shown), rgb_to_hsv(*true)
        assert abs(hue - true_hue) < 0.05 and saturation > true_saturation / 2


TRANSPARENT = {
    "prores": {"format": "mov", "codec": "prores_ks", "pix_fmt": "yuva444p10le"},
    "vp9": {"format": "webm", "codec": "libvpx-vp9", "pix_fmt": "yuva420p"},
    "png": {"format": "mov", "codec": "png"},
}


@pytest.mark.parametrize("name", TRANSPARENT)
@pytest.mark.parametrize("ink", [0, 120, 255])
def test_lettering_of_any_shade_shows_on_transparent_video(name, ink):
    picture = np.full((48, 64, 4), ink, np.uint8)
    picture[..., 3] = 0
    picture[16:32, 16:48, 3] = 255
    for view in every_view(decode(stored([picture] * 2, "rgba", **TRANSPARENT[name]))[1]):
        grey = np.atleast_3d(view)[..., 0].astype(int)
        assert abs(grey[len(grey) // 2, grey.shape[1] // 2] - grey[1, 1]) > 90


def test_an_alpha_channel_that_was_never_filled_in_hides_nothing():
    picture = np.full((48, 64, 4), (200, 60, 40, 0), np.uint8)
    assert middles(stored([picture], "rgba", "mov", "png")).tolist() == [[200, 60, 40]]


def test_video_that_is_stored_bottom_up_is_upright():
    data = encode(pictures(2, (160, 128)), "avi", "amv", pix_fmt="yuvj420p")
    for view in every_view(decode(data)[0]):
        grey = np.atleast_3d(view)[..., 0]
        assert grey[1, 1] > 200 > grey[-2, 1]
