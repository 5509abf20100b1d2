"""What cameras and codecs do to a picture."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail_training.synthesis.chance import between, log_uniform

GRAIN = np.random.default_rng(0).normal(0, 1, 500_000).astype(np.float32)


def recolour(picture: Array, rng: Generator) -> Array:
    mix = np.eye(3)[rng.permutation(3)] if rng.random() < 0.3 else np.eye(3)
    mix += (1 / 3 - mix) * rng.choice([0, rng.uniform(-0.4, 0.8), 1], p=[0.4, 0.52, 0.08])
    gain = np.exp(rng.uniform(-0.7, 0.3) * (rng.random() < 0.7) + rng.normal(0, 0.05, 3))
    gain *= -1 if rng.random() < 0.12 else 1
    offset = 128 - 128 * gain + rng.normal(0, 18)
    return cv2.transform(picture, np.c_[mix * gain[:, None], offset])


def blur(picture: Array, most: float, rng: Generator) -> Array:
    """Defocus or shake, by up to `most` pixels of standard deviation."""
    sigma = rng.uniform(0.3, 1) * most
    if rng.random() < 0.5:
        return cv2.GaussianBlur(picture, (0, 0), sigma)
    kernel = np.zeros((11, 11), np.float32)
    angle = rng.uniform(0, np.pi)
    dx, dy = (round(min(2 * sigma, 5) * part) for part in (np.cos(angle), np.sin(angle)))
    cv2.line(kernel, (5 - dx, 5 - dy), (5 + dx, 5 + dy), 1)
    return cv2.filter2D(picture, -1, kernel / kernel.sum())


def grainy(picture: Array, strength: float, rng: Generator) -> Array:
    start = between(0, 9999, rng)
    grain = np.resize(GRAIN[start : start + picture.size], picture.shape)
    return cv2.addWeighted(picture, 1, grain, strength, 0, dtype=cv2.CV_8U)


def compressed(picture: Array, quality: int, rng: Generator) -> Array:
    """Through JPEG, with its blocks falling anywhere."""
    left, top = between(0, 7, rng), between(0, 7, rng)
    padded = cv2.copyMakeBorder(picture, top, 0, left, 0, cv2.BORDER_REPLICATE)
    _, packed = cv2.imencode(".jpg", padded, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))[top:, left:]


def unevenly_lit(picture: Array, rng: Generator) -> Array:
    """Patches of shade, and sometimes of glare."""
    height, width = picture.shape[:2]
    gains = rng.integers(65, 135, (2, width // height + 2, 1), np.uint8).repeat(3, 2)
    picture = cv2.multiply(picture, cv2.resize(gains, (width, height)), scale=0.01)
    if rng.random() < 0.2:
        glare = rng.random((3, 2 * width // height + 2, 1)).repeat(3, 2) ** 4 * 150
        picture = cv2.add(picture, cv2.resize(glare.astype(np.uint8), (width, height)))
    return picture


def damage(picture: Array, thickness: float, rng: Generator) -> Array:
    """Spoil a crop of a scene, but leave text of this thickness legible."""
    picture = recolour(picture, rng)
    if rng.random() < 0.3:
        picture = blur(picture, min(0.4 + thickness / 25, 2.5), rng)
    elif rng.random() < 0.15:  # from a moving car, where the picture is smeared sideways
        picture = cv2.blur(picture, (2 * int(rng.uniform(1, 1.5 + thickness / 10)) + 1, 1))
    if rng.random() < 0.2:
        picture = grainy(picture, rng.uniform(1, 9), rng)
    if rng.random() < 0.25:
        picture = compressed(picture, between(20, 80, rng), rng)
    return picture


def filmed(strip: Array, height: int, least_rows: int, outdoors: bool, rng: Generator) -> Array:
    """Through a lens, a sensor on which it has `least_rows` or more, and a codec, to `height`."""
    aspect = strip.shape[1] / len(strip)
    if outdoors and rng.random() < 0.5:
        strip = unevenly_lit(strip, rng)
    if rng.random() < (0.45 if outdoors else 0.12):
        strip = blur(strip, 20 / least_rows, rng)
    rows = min(int(log_uniform(least_rows, 60, rng)), len(strip))
    shrinking = cv2.INTER_AREA if rng.random() < 0.8 else cv2.INTER_LINEAR
    strip = cv2.resize(strip, (max(round(aspect * rows), 4), rows), interpolation=shrinking)
    if rng.random() < 0.02:  # interlaced
        strip[::2] = np.roll(strip[::2], 1, 1)
    if rng.random() < 0.15:  # sharpened
        amount = rng.uniform(0.3, 1.2)
        strip = cv2.addWeighted(strip, 1 + amount, cv2.blur(strip, (3, 3)), -amount, 0)
    if rng.random() < 0.25:
        strip = grainy(strip, rng.uniform(1, 8), rng)
    if rng.random() < 0.7:
        strip = compressed(strip, between(45 if rows < 18 else 20, 92, rng), rng)
    return cv2.resize(strip, (max(round(aspect * height), 8), height))
