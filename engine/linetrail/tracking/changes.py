"""Which parts of the picture have changed. Nothing else needs any work."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from linetrail.geometry import Array, Size
from linetrail.geometry.boxes import Box, clipped
from linetrail.geometry.ribbon import Ribbon
from linetrail.options import Region, Selection
from linetrail.selection import keeps_place
from linetrail.video.frame import thumbnail_size

LEAST_CHANGE = 7  # grey levels of the thumbnail; compression alone stays below this
MOST_NOISE = 16  # the threshold rises with sensor noise, but no further than this
NOISE_MULTIPLE = 7  # times the median difference, which is 4.7 standard deviations
CUT_DIFFERENCE = 14.0  # mean grey levels from one frame to the next,
CUT_RATIO = 2.5  # and so many times those of the frame before
BLOCK = 8  # thumbnail pixels
SUDDEN_DIFFERENCE, SUDDEN_RATIO = 4, 2  # the same for a block, against those around it
NEIGHBOURS = np.ones((3, 3), np.uint8)


class Mask:
    """A yes or no for each pixel of the thumbnail, asked in display pixels."""

    def __init__(self, pixels: Array, size: Size) -> None:
        self.pixels = pixels
        self.size = size
        self.scale = pixels.shape[1] / size[0]

    def within(self, thumbnail: Array, box: Box) -> Array:
        """A box of any picture of the mask's size."""
        left, top, right, bottom = clipped([e * self.scale for e in box], self.pixels.shape[::-1])
        return thumbnail[top:bottom, left:right]

    def part(self, box: Box) -> Array:
        return self.within(self.pixels, box)

    def touches(self, box: Box) -> bool:
        return bool(self.part(box).any())

    def boxes(self, margin: int) -> list[Box]:
        """A box around each cluster of the mask, with a margin in pixels."""
        if not cv2.countNonZero(self.pixels):
            return []
        side = 2 * round(margin * self.scale) + 1
        grown = cv2.dilate(self.pixels, np.ones((side, side), np.uint8))
        contours, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        rectangles = np.array([cv2.boundingRect(contour) for contour in contours]) / self.scale
        return [clipped((x, y, x + w, y + h), self.size) for x, y, w, h in rectangles.tolist()]


class Change(Mask):
    """`jolts` marks the blocks that changed all at once, as when a caption comes up."""

    def __init__(self, pixels: Array, size: Size, jolts: Array) -> None:
        super().__init__(pixels, size)
        self.jolts = jolts

    def __or__(self, other: Change) -> Change:
        return Change(self.pixels | other.pixels, self.size, self.jolts | other.jolts)

    @property
    def sudden(self) -> Array:
        around = cv2.dilate(self.jolts, NEIGHBOURS)
        return cv2.resize(around, self.pixels.shape[::-1], interpolation=cv2.INTER_NEAREST)


def searched_area(selection: Selection, size: Size) -> Mask:
    """The selection's regions, less its masks."""
    width, height = thumbnail_size(size)
    mask = Mask(np.full((height, width), 0 if selection.regions else 255, np.uint8), size)

    def paint(regions: Sequence[Region], value: int) -> None:
        for region in regions:
            mask.part(clipped(region.in_pixels(*size), size))[:] = value

    paint(selection.regions, 255)
    paint(selection.masks, 0)
    return mask


def is_searched(ribbon: Ribbon, selection: Selection, size: Size) -> bool:
    """Whether a line is in the picture, and where the user wants text."""
    box = clipped(ribbon.box, size)
    return box[0] < box[2] and box[1] < box[3] and keeps_place(box, selection, *size)


def strongest_channel(difference: Array) -> Array:
    first, second, third = cv2.split(difference)
    return cv2.max(cv2.max(first, second), third)


class ChangeMonitor:
    """Compares each thumbnail with what was last seen there, so that slow fades add up."""

    def __init__(self, searched: Mask) -> None:
        self._searched = searched
        self._reference: Array | None = None
        self._stir = 0.0
        self._unrest: Array = np.zeros(
            [-(-side // BLOCK) for side in searched.pixels.shape], np.uint8
        )

    def is_cut(self, before: Array, after: Array) -> bool:
        """Show it the grey thumbnails of each frame that has changed, and of the one before."""
        usual, self._stir = self._stir, cv2.norm(before, after, cv2.NORM_L1) / after.size
        return self._stir > max(CUT_DIFFERENCE, CUT_RATIO * usual)

    def changes(self, thumbnail: Array) -> Change | None:
        """Where this frame differs, or None if it looks the same all over."""
        if self._reference is None:
            self._reference = thumbnail.copy()
            return Change(self._searched.pixels, self._searched.size, ~self._unrest)
        difference = cv2.absdiff(thumbnail, self._reference)
        if difference.max() <= LEAST_CHANGE:
            self._unrest //= 2
            return None
        sample = difference[::7, ::7, 0].ravel()
        noise = np.partition(sample, len(sample) // 2)[len(sample) // 2]
        threshold = min(max(NOISE_MULTIPLE * int(noise), LEAST_CHANGE), MOST_NOISE)
        difference = strongest_channel(difference)
        _, changed = cv2.threshold(difference, threshold, 255, cv2.THRESH_BINARY)
        changed &= self._searched.pixels
        if not cv2.countNonZero(changed):
            return None
        cv2.copyTo(thumbnail, cv2.dilate(changed, np.ones((5, 5), np.uint8)), self._reference)
        return Change(changed, self._searched.size, self._jolts(difference))

    def _jolts(self, difference: Array) -> Array:
        """What moves has stirred the blocks nearby on the frames before."""
        blocks = cv2.resize(cv2.blur(difference, (BLOCK, BLOCK)), self._unrest.shape[::-1])
        usual = cv2.convertScaleAbs(self._unrest, None, SUDDEN_RATIO, SUDDEN_DIFFERENCE)
        self._unrest = cv2.max(cv2.dilate(blocks, NEIGHBOURS), self._unrest // 2)
        return cv2.compare(blocks, usual, cv2.CMP_GT)
