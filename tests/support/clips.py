"""Small videos with text in them, for the service's tests and benchmarks."""

import io
from functools import cache

import av
import cv2
import numpy as np

SIZE = (320, 180)
RATE = 25
TS_PADDING = b"\x47\x1f\xff\x10" + bytes(184)  # one packet that holds nothing


def sign(text="GATE 12", size=SIZE):
    """An RGB picture of dark text on a light ground."""
    picture = np.full((size[1], size[0], 3), 235, np.uint8)
    scale = size[0] / 280
    origin = size[0] // 8, size[1] // 2
    cv2.putText(
        picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, (20, 20, 20), round(2 * scale)
    )
    return picture


def jpeg(picture):
    return cv2.imencode(".jpg", picture)[1].tobytes()


def encode(pictures, container="mpegts", rate=RATE, codec_options=None, **options):
    """H.264 with a keyframe every ten frames. MP4 has its index at the end."""
    file = io.BytesIO()
    with av.open(file, "w", format=container, container_options=options) as output:
        settings = {"preset": "ultrafast", "tune": "zerolatency", "g": "10", "threads": "1"}
        stream = output.add_stream("libx264", rate, options=codec_options or settings)
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = index
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()


@cache
def clip(container="mpegts", frames=30, size=SIZE, texts=("GATE 12",)):
    """Each of the texts in turn, for an equal share of the frames."""
    pictures = [sign(text, size) for text in texts]
    return encode((pictures[i * len(texts) // frames] for i in range(frames)), container)
