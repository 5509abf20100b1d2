"""Stage 2: maximally stable regions in each channel and polarity (Wang 3.2.1, 5.2)."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.detection.sheets import TEXT_HEIGHT, Sheet
from linetrail.geometry import Array
from linetrail.geometry.lazy import lazy
from linetrail.geometry.nearest import nearest

GREY, COLOURS = (0,), (1, 2, 3)  # channels; a layer is 2 * channel + (1 for dark ink)
LAYERS = 8
STABILITY_STEP = 5  # grey levels over which a region must barely change
MOST_VARIATION = 0.6
LEAST_AREA = 12  # px
MOST_REGIONS = 12_000  # a sheet and pass, the largest first; bounds the work on noise
SAME_BOX = 0.72  # overlap at which two nested regions are one
BOX_CODE = 2 ** np.array([45, 30, 15, 0])  # packs a box into one number
PATCH_SIZE = 32  # px
PATCH_CONTEXT = 2.0  # a patch shows this many times the region, since neighbours are evidence
LOOK_SIZE, LOOK_REACH = 6, 1.15  # px, and times the region's box


@dataclass(frozen=True)
class Regions:
    """Regions that are brighter than their surroundings in `planes`, the layers stacked."""

    sheet: Sheet
    planes: Array
    first_layer: int
    boxes: Array  # (n, 4) x, y, width, height in `planes`
    levels: Array  # the darkest value inside each region
    areas: Array
    colours: Array  # (n, 3) mean BGR

    @property
    def plane_height(self) -> int:
        return len(self.sheet.pixels) + 1

    @lazy
    def layers(self) -> Array:
        return np.asarray(self.first_layer + self.boxes[:, 1] // self.plane_height)

    def frames(self) -> tuple[Array, Array, Array]:
        """Each region's centre in the picture, and its half extents along and across the sheet."""
        x, y, width, height = self.boxes.T
        y, locate = y % self.plane_height, self.sheet.locate
        left, right = locate(x, y + height / 2), locate(x + width - 1, y + height / 2)
        along = (right - left) / 2 * (width / (width - 1))[:, None]
        across = (locate(x + width // 2, y + height) - locate(x + width // 2, y)) / 2
        return (left + right) / 2, along, across

    def looks(self) -> Array:
        everyone = np.arange(len(self.boxes))
        return looks_of(self._sample(everyone, LOOK_REACH * self.boxes[:, 2:], 2 * LOOK_SIZE))

    def patches(self, chosen: Array) -> Array:
        """(n, 2, size, size) for the network: the normalised surroundings, and the region."""
        sizes = self.boxes[chosen, 2:]
        side = PATCH_CONTEXT * np.maximum(sizes[:, 1], np.minimum(sizes[:, 0], 1.5 * sizes[:, 1]))
        values = self._sample(chosen, np.stack([side, side], 1), PATCH_SIZE)
        values -= self.levels[chosen, None, None]
        offsets = np.abs(np.arange(PATCH_SIZE) - (PATCH_SIZE - 1) / 2)
        inside = offsets <= (sizes / side[:, None] * PATCH_SIZE / 2 + 0.5)[..., None]
        patches = np.empty((len(chosen), 2, PATCH_SIZE, PATCH_SIZE), np.float32)
        patches[:, 0] = values / (2 * np.abs(values).mean((1, 2), keepdims=True) + 8)
        patches[:, 1] = (values >= 0) & inside[:, 0, None, :] & inside[:, 1, :, None]
        return patches

    @lazy
    def _pyramid(self) -> list[Array]:
        pyramid = [self.planes]
        while not self.sheet.straightened and len(pyramid) < 5:
            pyramid.append(cv2.pyrDown(pyramid[-1]))
        return pyramid

    def _sample(self, chosen: Array, extents: Array, size: int) -> Array:
        """A size x size view around each region, which stays inside its own strip and layer."""
        boxes = self.boxes[chosen]
        middles = boxes[:, :2] + (boxes[:, 2:] - 1) / 2
        at = middles[..., None] + extents[..., None] * ((np.arange(size) + 0.5) / size - 0.5)
        spans, top = (
            self.sheet.spans[boxes[:, 0]],
            boxes[:, 1:2] // self.plane_height * self.plane_height,
        )
        xs = at[:, 0].clip(spans[:, :1], spans[:, 1:]).astype(np.float32)
        ys = at[:, 1].clip(top, top + self.plane_height - 2).astype(np.float32)
        steps = np.log2(extents.min(1) / size * 1.3).clip(0, len(self._pyramid) - 1).astype(int)
        views = np.empty((len(boxes), size * size), np.float32)
        for step in np.unique(steps).tolist():
            rows = steps == step
            x, y = np.tile(xs[rows] / 2**step, size), np.repeat(ys[rows] / 2**step, size, axis=1)
            views[rows] = cv2.remap(self._pyramid[step], x, y, cv2.INTER_LINEAR)
        return views.reshape(-1, size, size)


def looks_of(views: Array) -> Array:
    """Tiny pictures, at half the views' size. With unit norm, a dot product compares two."""
    views = views[:, ::2] + views[:, 1::2]
    looks = (views[:, :, ::2] + views[:, :, 1::2]).reshape(len(views), LOOK_SIZE**2)
    looks -= looks.mean(1, keepdims=True)
    return np.asarray(looks / (np.linalg.norm(looks, axis=1, keepdims=True) + 1e-3))


def find_regions(sheet: Sheet, channels: tuple[int, ...]) -> Regions:
    height, width = sheet.pixels.shape[:2]
    # One search covers all layers. A black row after each keeps their regions apart.
    stack = np.zeros((len(channels), 2, height + 1, width), np.uint8)
    for planes, channel in zip(stack, channels, strict=True):
        planes[0, :-1] = (
            sheet.pixels[..., channel - 1]
            if channel
            else cv2.cvtColor(sheet.pixels, cv2.COLOR_BGR2GRAY)
        )
        planes[1, :-1] = ~planes[0, :-1]
    planes = stack.reshape(2 * len(channels) * (height + 1), width)
    largest = 3 * height**2 if sheet.straightened else height * width // 4
    finder = cv2.MSER.create(STABILITY_STEP, LEAST_AREA, largest, MOST_VARIATION, 0.0)
    finder.setPass2Only(True)  # bright regions only
    points, found = finder.detectRegions(planes) if width >= 3 else ((), ())
    boxes = np.reshape(found, (-1, 4)).astype(int)
    areas = np.fromiter(map(len, points), int, len(points))
    kept = np.flatnonzero(could_be_character(boxes, areas, sheet))
    kept = kept[np.unique(boxes[kept] @ BOX_CODE, return_index=True)[1]]
    kept = kept[np.argsort(-areas[kept], kind="stable")[: 4 * MOST_REGIONS]]
    kept = kept[~nested_duplicates(boxes[kept], areas[kept])][:MOST_REGIONS]
    if not len(kept):
        return Regions(
            sheet, planes, 2 * channels[0], boxes[:0], areas[:0], areas[:0], np.zeros((0, 3))
        )
    x, y = np.concatenate([points[index] for index in kept.tolist()]).T
    starts = np.cumsum(areas[kept]) - areas[kept]
    levels = np.minimum.reduceat(planes[y, x], starts).astype(np.float32)
    inks = np.add.reduceat(
        sheet.pixels[np.minimum(y % (height + 1), height - 1), x], starts, dtype=np.float32
    )
    return Regions(
        sheet, planes, 2 * channels[0], boxes[kept], levels, areas[kept], inks / areas[kept, None]
    )


def could_be_character(boxes: Array, areas: Array, sheet: Sheet) -> Array:
    x, y, width, height = boxes.T
    rows = len(sheet.pixels)
    y = y % (rows + 1)
    first, last = sheet.spans[x].T
    shaped = (width >= 2) & (height >= 6) & (width < 7 * height) & (areas > 0.1 * width * height)
    shaped &= y + height <= rows
    if not sheet.straightened:
        return np.asarray(shaped)
    whole = (x > first) & (x + width <= last) & (y > 1) & (y + height < rows - 1)
    central = np.abs(y + height / 2 - rows / 2) < 0.35 * TEXT_HEIGHT
    return np.asarray(shaped & whole & central & (height >= 0.35 * TEXT_HEIGHT))


def nested_duplicates(boxes: Array, areas: Array) -> Array:
    """Of regions with nearly one box, all but the one nearest their middle size."""
    if len(boxes) < 2:
        return np.zeros(len(boxes), bool)
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    near = nearest(corners, corners, 8)
    common = np.minimum(corners[near, 2:], corners[:, None, 2:]) - np.maximum(
        corners[near, :2], corners[:, None, :2]
    )
    overlap, sizes = common.clip(0).prod(2), boxes[:, 2:].prod(1)
    same = overlap > SAME_BOX * np.maximum(sizes[near], sizes[:, None])
    oddness = np.abs(areas / ((areas[near] * same).sum(1) / same.sum(1).clip(1)) - 1)
    rank = np.argsort(np.argsort(oddness, kind="stable"))
    return np.asarray((same & (rank[near] < rank[:, None])).any(1))
