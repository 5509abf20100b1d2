"""A contact sheet of missed labels (red) and false lines (magenta), among right lines (green)."""

from pathlib import Path

import cv2
import numpy as np

TILE, ACROSS, MOST_TILES = (240, 150), 8, 72
MOST_A_PICTURE = 2  # so that one crowded picture does not fill the sheet
RED, MAGENTA, GREEN, GREY = (0, 0, 255), (255, 0, 255), (0, 220, 0), (160, 160, 160)


class MistakeSheet:
    def __init__(self) -> None:
        self.tiles: list[np.ndarray] = []

    def add(self, picture, example, found, outcome) -> None:
        missed = [example.regions[index] for index in outcome.missed]
        false = [found[index] for index in outcome.wrong]
        layers = [
            ([region for region in example.regions if region.get("ignore")], GREY),
            ([found[index] for index in outcome.right], GREEN),
            (missed, RED),
            (false, MAGENTA),
        ]
        for row in [*missed[:1], *false[:1], *missed[1:], *false[1:]][:MOST_A_PICTURE]:
            points = np.array(row["polygon"])
            zoom = min(*(0.6 * np.array(TILE) / (np.ptp(points, axis=0) + 1)), 1.5)
            shift = np.array(TILE) / 2 - zoom * (points.min(0) + points.max(0)) / 2
            tile = cv2.warpAffine(picture, np.c_[np.eye(2) * zoom, shift], TILE)
            for rows, colour in layers:
                shapes = [(np.array(r["polygon"]) * zoom + shift).astype(np.int32) for r in rows]
                cv2.polylines(tile, shapes, True, colour)
            self.tiles.append(cv2.rectangle(tile, (0, 0), TILE, (0, 0, 0), 2))

    def write(self, path: Path) -> None:
        if not self.tiles:
            return
        picks = np.linspace(0, len(self.tiles) - 1, min(len(self.tiles), MOST_TILES)).astype(int)
        tiles = [self.tiles[pick] for pick in picks]
        tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % ACROSS)
        rows = [np.hstack(tiles[first : first + ACROSS]) for first in range(0, len(tiles), ACROSS)]
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), np.vstack(rows))
