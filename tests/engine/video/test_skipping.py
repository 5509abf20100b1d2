"""Under a cap on the frame rate, the decoder does less, and the same frames are kept."""

import io

import numpy as np
import pytest

from linetrail.video import open_video
from linetrail.video.frame_rate import RateCap
from linetrail.video.skipping import Sampling
from tests.engine.video.encoding import encode, pictures

B_FRAMES = {"g": "30", "x264-params": "bframes=3:b-adapt=0:scenecut=0"}
UNEVEN = np.cumsum(np.random.default_rng(0).choice([0.02, 0.04, 0.04, 0.04, 0.5], 90)).tolist()


def video(format="mp4", **how):
    return encode(pictures(90, (64, 48)), format, encoder=B_FRAMES, **how)


def kept(data, fps, since, sampling):
    with open_video(io.BytesIO(data), start=since, sampling=sampling) as opened:
        frames = [frame for frame in opened if frame.time + frame.duration > since]
    chosen = filter(RateCap(fps).keeps, frames)
    return [(f.index, f.time, f.duration, f.luma().tobytes()) for f in chosen], len(frames)


@pytest.mark.parametrize(("fps", "since"), [(5, 0), (7, 1.5), (0.5, 0)])
@pytest.mark.parametrize(
    "make",
    [
        video,
        lambda: video("matroska", rate=30),
        lambda: video(times=UNEVEN),
        lambda: video("mpegts") * 2,
    ],
    ids=["mp4", "mkv", "uneven", "joined"],
)
def test_fewer_frames_are_decoded_and_the_same_are_kept(make, fps, since):
    data = make()
    every, decoded = kept(data, fps, since, None)
    sampled, fewer = kept(data, fps, since, Sampling(fps, since))
    assert sampled == every and fewer < decoded
