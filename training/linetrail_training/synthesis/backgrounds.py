"""What text is drawn on: text-free parts of photographs, and patterns that look like text."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail_training.labels import Example
from linetrail_training.synthesis.chance import pick

PATTERN_SHARE, PLAIN_SHARE = 0.15, 0.1


def colour(rng: Generator) -> Array:
    """Greys, blacks and whites are as common on signs as hues are."""
    hue = rng.uniform(0, 255, 3)
    grey = pick((0, 255, 255 * rng.random()), rng)
    return np.asarray(hue + (grey - hue) * pick((0, 0, 0.7, 0.9, 0.97), rng))


def clouds(size: int, rng: Generator) -> Array:
    """A smooth random field of about -1 to 1, as (size, size, 1)."""
    cells = int(rng.integers(2, 10))
    field = rng.uniform(-1, 1, (cells, cells)).astype(np.float32)
    return cv2.resize(field, (size, size), interpolation=cv2.INTER_CUBIC)[..., None]


def photograph(examples: list[Example], size: int, rng: Generator) -> Array:
    for _ in range(30):
        example = examples[rng.integers(len(examples))]
        side = int(min(example.size) * rng.uniform(0.35, 1))
        corner = rng.integers(np.array(example.size) - side + 1)
        outlines = [np.array(region["polygon"]) for region in example.regions]
        touched = any(((p.max(0) > corner) & (p.min(0) < corner + side)).all() for p in outlines)
        if side >= size / 4 and not touched:
            x, y = corner
            return cv2.resize(example.picture()[y : y + side, x : x + side], (size, size))
    return plain(size, rng)


def plain(size: int, rng: Generator) -> Array:
    shaded = colour(rng) + clouds(size, rng) * rng.choice([0, 10, 40])
    return np.asarray(shaded.clip(0, 255).astype(np.uint8))


def pattern(size: int, rng: Generator) -> Array:
    """Bricks, fences, windows, dots or tiles, seen at a slant."""
    canvas = plain(2 * size, rng)
    step_x = int(np.exp(rng.uniform(np.log(6), np.log(70))))
    step_y = max(int(step_x * np.exp(rng.uniform(-1, 2.2))), 6)
    fill = rng.uniform(0.2, 0.92, 2)
    ink, stagger, variety = colour(rng), rng.choice([0, 0, 0.5]), rng.choice([0, 8, 30])
    shape, stroke = rng.integers(6), int(rng.choice([-1, -1, 1, 2, 3]))
    rails = ((), (), (0.5,), (0.2, 0.8), (0, 1), ())[shape]
    last_row = 2 * size if rng.random() < 0.45 else size + step_y * int(rng.integers(1, 3))
    # A pattern may end inside the picture, so that having ends is no sign of text.
    left, right_end = (
        (size * rng.uniform([0.5, 1.1], [0.9, 1.5])).astype(int)
        if rng.random() < 0.5
        else (0, 2 * size)
    )
    for row, y in enumerate(range(size if last_row < 2 * size else 0, last_row, step_y)):
        for x in range(left - int(row % 2 * stagger * step_x), right_end, step_x):
            tint = (ink + rng.normal(0, variety)).tolist()
            right, low = x + int(step_x * fill[0]), y + int(step_y * fill[1])
            if shape == 0:
                cv2.circle(canvas, (x, y), int(step_x * fill[0] / 2), tint, stroke, cv2.LINE_AA)
            elif shape == 1:
                cv2.line(canvas, (x, y), (x + step_x, low), tint, abs(stroke), cv2.LINE_AA)
                cv2.line(canvas, (x, low), (x + step_x, y), tint, abs(stroke), cv2.LINE_AA)
            else:
                cv2.rectangle(canvas, (x, y), (right, low), tint, stroke)
            for share in rails:
                level = int(y + (low - y) * share)
                cv2.line(canvas, (x, level), (x + step_x, level), tint, abs(stroke) + 1)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * size
    seen = corners + size / 2 + rng.normal(0, rng.choice([0, 0.05, 0.12]) * size, (4, 2))
    view = cv2.getPerspectiveTransform(seen.astype(np.float32), corners)
    return cv2.warpPerspective(canvas, view, (size, size))


def random_background(examples: list[Example], size: int, rng: Generator) -> Array:
    kind = rng.random()
    if kind < PATTERN_SHARE:
        return pattern(size, rng)
    return (
        plain(size, rng)
        if kind < PATTERN_SHARE + PLAIN_SHARE or not examples
        else photograph(examples, size, rng)
    )
