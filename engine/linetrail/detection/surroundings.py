"""How a line stands out from what is around it: text is busy, and has quiet on every side."""

from __future__ import annotations

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon

BAND = 4  # px; the line is four bands thick, with two more on each side
END = 5 * BAND  # px past each end


def surroundings(image: Array, ribbon: Ribbon) -> list[float]:
    """The stroke edges in bands along the line and past its ends, as shares of its own."""
    length = int(np.clip(4 * BAND * ribbon.length / ribbon.thickness, BAND, 1000))
    strip = ribbon.padded(END / (4 * BAND), 0.5).straighten(image, 8 * BAND, length + 2 * END)
    edges = cv2.cvtColor(cv2.absdiff(strip[:, 1:], strip[:, :-1]), cv2.COLOR_BGR2GRAY).astype("f")
    rows = edges[:, END:-END].reshape(8, -1).mean(1)
    columns = edges[2 * BAND : -2 * BAND].mean(0)
    own = rows[2:6].mean() + 0.5
    inner = cv2.blur(columns[END:-END, None], (1, 2 * BAND))
    sides = np.sort([rows[:4], rows[:3:-1]], axis=0).ravel()  # either may be the top
    ends = np.sort([columns[: END - 2].mean(), columns[2 - END :].mean()])
    tips = min(inner[BAND % len(inner), 0], inner[-1 - BAND % len(inner), 0])
    shares = np.r_[sides, ends, inner.min(), inner.std(), tips] / own
    return [*np.sqrt(shares).tolist(), float(np.log(own))]
