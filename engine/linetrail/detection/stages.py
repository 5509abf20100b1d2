"""The three methods, as arrangements of the same stages."""

from __future__ import annotations

from dataclasses import dataclass

from linetrail.detection.fourier_mask import GAUSSIAN_SIGMA
from linetrail.options import Method


@dataclass(frozen=True)
class Stages:
    """Which stages run. Switching one off shows what it contributes."""

    mask: bool = True  # look only where stage 1 points; otherwise everywhere
    text_map: bool = True  # stage 1 is the network; otherwise the Fourier filter
    second_look: bool = True  # the text map sees each piece again, straightened
    fourier_sigma: float = GAUSSIAN_SIGMA
    characters: bool = True
    colour: bool = True  # characters in blue, green and red, and a second look in the best mix
    colour_when_sure: bool = True  # also on lines that the text map leaves in no doubt
    least_score: float = 0.0  # of a piece that goes on to stages 2 to 6
    pieces: bool = True
    junctions: bool = False  # join pieces by the paper's rule instead of by paths
    hmm: bool = True
    repetition: bool = True  # the verdict weighs whether a line repeats itself
    surroundings: bool = False  # and whether it has quiet on every side


ARRANGEMENTS = {
    Method.AUTO: Stages(),
    Method.PATHS: Stages(mask=False, pieces=False, hmm=False, repetition=False),
    Method.SKELETON: Stages(text_map=False, characters=False, junctions=True, surroundings=True),
}
# A video gives a line many chances, and reports none that one look leaves in much doubt.
IN_VIDEO = Stages(colour_when_sure=False, least_score=0.68)
