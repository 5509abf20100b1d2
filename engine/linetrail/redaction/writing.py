"""Writes the redacted copy of a video or a picture, and its matte."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from linetrail.errors import InputError
from linetrail.export.pictures import saving_picture
from linetrail.export.video_copy import VideoCopy, copying, planes_of, writing_video
from linetrail.geometry import Array
from linetrail.geometry.transforms import IDENTITY
from linetrail.options import Limits, Selection
from linetrail.redaction.choice import choose
from linetrail.redaction.covers import HiddenPart
from linetrail.redaction.lives import Lives
from linetrail.redaction.painting import Canvas, paint
from linetrail.redaction.request import Redacted, Redaction
from linetrail.redaction.trails import covered
from linetrail.video import Frame, load_picture
from linetrail.video.colour import FULL_RANGE, LIMITED_RANGE

TIME_SLACK = 1e-4  # seconds


@dataclass(frozen=True)
class Files:
    source: Path
    output: Path
    matte: Path | None = None
    limits: Limits = field(default_factory=Limits)


def write_video(
    files: Files,
    lives: Lives,
    redaction: Redaction,
    selection: Selection,
    progress: Callable[[float], None],
) -> Redacted:
    """Every frame is written. Those outside the selection's times are left as they are."""
    parts, report = _hidden_parts(lives, redaction)
    count, last = 0, -1
    with ExitStack() as stack:
        mattes = stack.enter_context(ExitStack())  # so a failure of the copy removes both
        frames, copy = stack.enter_context(copying(files.source, files.output, limits=files.limits))
        matte_copy = None
        for frame, covers in covered(frames, parts):
            if lives.sizes.get(last := frame.index, frame.size) != frame.size:
                raise _of_another_video()
            covers = covers if _is_selected(frame, selection) else []
            picture = copy.picture_of(frame)
            matte = np.zeros((picture.height, picture.width), np.uint8) if files.matte else None
            if covers:
                paint(_canvas(picture, copy, frame), covers, redaction.style, matte)
            copy.add(picture, frame)
            if files.matte and matte is not None:
                shown = _as_frame(matte[: copy.size[1], : copy.size[0]], frame)
                matte_copy = matte_copy or mattes.enter_context(writing_video(files.matte, shown))
                matte_copy.add(matte_copy.picture_of(shown), frame)
            count += bool(covers)
            progress(frame.time)
        if last < max(lives.sizes):
            raise _of_another_video()
    return replace(report, frames=count)


def write_picture(files: Files, lives: Lives, redaction: Redaction) -> Redacted:
    image, profile = load_picture(files.source, files.limits), _colour_profile(files.source)
    if image.shape[1::-1] != lives.sizes[0]:
        raise InputError("the lines are those of another picture")
    parts, report = _hidden_parts(lives, redaction)
    planes, matte = cv2.split(image), np.zeros(image.shape[:2], np.uint8)
    covers = [part.cover(0) for part in parts]
    paint(Canvas(planes, (0, 0, 0), IDENTITY), covers, redaction.style, matte)
    with ExitStack() as stack:
        if files.matte:
            stack.enter_context(saving_picture(matte, files.matte))
        stack.enter_context(saving_picture(cv2.merge(planes), files.output, profile))
    return replace(report, frames=int(bool(parts)))


def _hidden_parts(lives: Lives, redaction: Redaction) -> tuple[list[HiddenPart], Redacted]:
    chosen = choose(lives, redaction)
    parts = [HiddenPart(life, span, lives) for life in chosen for span in chosen[life]]
    return parts, Redacted(len(chosen), sum(not life.text for life in chosen), 0)


def _is_selected(frame: Frame, selection: Selection) -> bool:
    has_begun = frame.time + frame.duration > selection.start + TIME_SLACK
    return has_begun and (selection.end is None or frame.time < selection.end)


def _canvas(picture: av.VideoFrame, copy: VideoCopy, frame: Frame) -> Canvas:
    scale = 1 << (picture.format.components[0].bits - 8)
    black = 0 if picture.color_range == FULL_RANGE else 16
    levels = [scale * level for level in (black, 128, 128)]
    return Canvas(planes_of(picture), levels, frame.to_stored(copy.size))


def _as_frame(matte: Array, frame: Frame) -> Frame:
    """White where the matte is set, and shown as the frame is."""
    pixels = av.VideoFrame(matte.shape[1], matte.shape[0], "yuv420p")
    pixels.color_range = LIMITED_RANGE
    luma, *chroma = planes_of(pixels)
    luma[:] = cv2.convertScaleAbs(matte, alpha=219 / 255, beta=16)
    chroma[0][:] = chroma[1][:] = 128
    return replace(frame, pixels=pixels)


def _of_another_video() -> InputError:
    return InputError("the events are those of another video")


def _colour_profile(source: Path) -> bytes | None:
    with suppress(OSError), Image.open(source) as image:
        if image.mode in ("RGB", "RGBA", "P"):  # any other has been converted
            return image.info.get("icc_profile")
    return None
