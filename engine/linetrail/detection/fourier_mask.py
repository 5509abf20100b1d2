"""Stage 1 without a model: Fourier-LoG filter, maximum difference and 2-means (Sain 3.1.1)."""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np

from linetrail.geometry import Array

PASS_BAND = 0.35  # cycles a pixel that the ideal low-pass filter keeps
GAUSSIAN_SIGMA = 1.0  # px
WINDOW = 13  # px
DIRECTIONS = tuple(math.radians(degrees) for degrees in range(0, 180, 30))  # of the window
LEVELS = (0.5, 1.0, 2.0)  # of the 2-means split: for faint text, usual text, and text by an edge
GAIN = 1.5  # fills a byte with the filter's answer
LEAST_DIFFERENCE = 10  # 2-means splits even a blank picture in two
OPENING = 5  # px


def fourier_laplacian(grey: Array, sigma: float) -> Array:
    """Low-pass and Laplacian of Gaussian in the frequency domain. Sigma 0 is a plain Laplacian."""
    margin = 8  # keeps the opposite edge from wrapping into view
    height, width = grey.shape
    below, right = (cv2.getOptimalDFTSize(side + 2 * margin) - side - margin for side in grey.shape)
    padded = cv2.copyMakeBorder(grey, margin, below, margin, right, cv2.BORDER_REFLECT)
    squared = np.fft.fftfreq(padded.shape[0])[:, None] ** 2 + np.fft.rfftfreq(padded.shape[1]) ** 2
    response = -4 * np.pi**2 * squared * np.exp(-2 * (np.pi * sigma) ** 2 * squared)
    response[squared > PASS_BAND**2] = 0
    spectrum = np.fft.rfft2(padded.astype(np.float32)) * response.astype(np.float32)
    return np.fft.irfft2(spectrum, padded.shape)[margin : margin + height, margin : margin + width]


def differences(grey: Array, sigma: float = GAUSSIAN_SIGMA) -> Iterator[Array]:
    """For each direction, how far the filtered picture swings along it, as it does in text."""
    filtered = (fourier_laplacian(grey, sigma) * GAIN + 128).clip(0, 255).astype(np.uint8)
    for angle in DIRECTIONS:
        difference = cv2.morphologyEx(filtered, cv2.MORPH_GRADIENT, window(WINDOW, angle))
        # A sliding window spills half its length past each end of a line, so that is taken back.
        difference = cv2.erode(difference, window(WINDOW - 4, angle))
        yield cv2.morphologyEx(difference, cv2.MORPH_OPEN, np.ones((OPENING, OPENING), np.uint8))


def window(length: int, angle: float) -> Array:
    x, y = round(length // 2 * math.cos(angle)), round(length // 2 * math.sin(angle))
    kernel = np.zeros((2 * y + 1, 2 * abs(x) + 1), np.uint8)
    return cv2.line(kernel, (abs(x) - x, 0), (abs(x) + x, 2 * y), 1)


def text_levels(difference: Array) -> list[int]:
    """In one dimension Otsu's threshold is exactly the best 2-means split."""
    split, _ = cv2.threshold(difference, 0, 1, cv2.THRESH_OTSU)
    return sorted({min(max(round(split * level), LEAST_DIFFERENCE), 255) for level in LEVELS})
