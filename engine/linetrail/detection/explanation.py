"""A picture of what each stage did, for `--explain`."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from linetrail.detection.characters import Characters
from linetrail.detection.detector import Detector
from linetrail.detection.fourier_mask import differences, text_levels
from linetrail.detection.fourier_pieces import pyramid
from linetrail.detection.links import piece_ends, piece_links
from linetrail.detection.regions import LAYERS
from linetrail.detection.stopwatch import Stopwatch
from linetrail.detection.text_map import default_scales, map_at
from linetrail.detection.verification import KEEP_FROM
from linetrail.geometry import Array
from linetrail.geometry.pixels import resized

PANEL_SIDE = 800  # px
TITLE_HEIGHT = 30
Colour = tuple[int, int, int]
WHITE, GREEN, RED, YELLOW = (255, 255, 255), (80, 255, 80), (70, 70, 255), (0, 230, 255)
CHANNEL_COLOURS = (WHITE, (255, 150, 60), GREEN, RED)  # grey, blue, green, red


class Panel:
    def __init__(self, image: Array, title: str) -> None:
        self.title, self.scale = title, PANEL_SIDE / max(image.shape[:2])
        width, height = (max(round(side * self.scale), 1) for side in image.shape[1::-1])
        self.pixels = resized(image, (width, height)) // 2

    def draw(
        self, shapes: Iterable[Array], colour: Colour, closed: bool = False, pen: int = 1
    ) -> None:
        points = [np.rint(shape * self.scale).astype(np.int32) for shape in shapes]
        cv2.polylines(self.pixels, points, closed, colour, pen, cv2.LINE_AA)

    def write(self, text: str, at: Array, colour: Colour) -> None:
        corner = np.maximum(at * self.scale - (0, 4), (0, 12)).astype(int).tolist()
        cv2.putText(self.pixels, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour)

    def tint(self, plane: Array) -> None:
        cover = cv2.resize(plane.astype(np.float32), self.pixels.shape[1::-1])[..., None]
        self.pixels = (self.pixels * (1 - cover) + cover * YELLOW).astype(np.uint8)

    def titled(self) -> Array:
        spare = max(PANEL_SIDE // 2 - self.pixels.shape[1], 0)
        framed = np.pad(self.pixels, ((TITLE_HEIGHT, 4), (2, 2 + spare), (0, 0)))
        return cv2.putText(framed, self.title, (6, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.6, WHITE)


def explain(detector: Detector, image: Array) -> Array:
    """Six panels: mask, characters, skeletons, graph, paths and verdicts."""
    search = detector.search(image, detector.pieces(image), (), 0.0, Stopwatch())
    pieces = search.pieces
    titles = (
        "1 mask",
        "2 characters, by channel",
        "3 skeletons",
        "4 graph",
        "5 paths",
        "6 verdicts",
    )
    panels = mask, characters, skeletons, graph, paths, verdicts = [Panel(image, t) for t in titles]

    if detector.stages.mask and detector.stages.text_map:
        for scale in reversed(default_scales(*image.shape[1::-1])):
            mask.tint(map_at(detector.models.text_map, image, scale).core)
    elif detector.stages.mask:
        for grey, _ in pyramid(image):
            level = next(differences(grey, detector.stages.fourier_sigma))
            mask.tint(0.3 * (level > text_levels(level)[-1]))

    table = Characters.concatenate([layer.table for layer in search.layers])
    signs = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]])[..., None, None]
    boxes = (table.centres + signs[0] * table.along + signs[1] * table.across).swapaxes(0, 1)
    for layer in reversed(range(LAYERS)):
        characters.draw(
            boxes[(table.layers == layer) & (table.logits > 0)], CHANNEL_COLOURS[layer // 2], True
        )

    skeletons.draw((piece.ribbon.polygon for piece in pieces), WHITE, True)
    skeletons.draw((piece.ribbon.centre for piece in pieces), YELLOW, pen=2)
    if pieces:
        graph.draw((piece.ribbon.centre for piece in pieces), YELLOW, pen=2)
        graph.draw(piece_ends(pieces)[0][piece_links(pieces)], RED, pen=2)
    for found in search.layers:
        graph.draw(found.segments, WHITE)
        paths.draw(np.split(found.table.centres, np.cumsum(found.lengths, dtype=int))[:-1], WHITE)

    for candidate, confidence in zip(
        search.candidates, detector.verify(image, search.candidates), strict=True
    ):
        ribbon, colour = candidate.ribbon, GREEN if confidence >= KEEP_FROM else RED
        paths.draw([ribbon.centre], YELLOW, pen=2)
        verdicts.draw([ribbon.polygon], colour, True, 2 if colour == GREEN else 1)
        verdicts.write(f"{confidence:.2f}", ribbon.polygon[0], colour)

    across = 2 if image.shape[1] > image.shape[0] else 3
    rows = [panels[first : first + across] for first in range(0, len(panels), across)]
    return np.vstack([np.hstack([panel.titled() for panel in row]) for row in rows])
