"""Text that grey hides. The text map has learnt mostly from brightness, so hue is shown as that."""

from __future__ import annotations

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.pixels import GREY_WEIGHTS

ADVANTAGE = 6.0  # a mix of colours holds 3 times grey's edge energy even in a grey picture
SPREAD, FAINT = 45, 4  # grey levels: what the line is given, and what is only noise


def hue_as_grey(strip: Array, line: tuple[slice, slice]) -> Array:
    """The mix of a strip's colours that shows its `line` best, if that is far better than grey."""
    edges = np.diff(strip[line].astype(np.float32), axis=1).reshape(-1, 3)
    energy = edges.T @ edges
    strengths, mixes = np.linalg.eigh(energy)
    if strengths[-1] <= ADVANTAGE * (GREY_WEIGHTS @ energy @ GREY_WEIGHTS):
        return strip
    plane = strip @ mixes[:, -1]
    plane = (plane - plane[line].mean()) * SPREAD / (plane[line].std() + FAINT) + 128
    return np.asarray(cv2.cvtColor(plane.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR))
