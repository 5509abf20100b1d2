"""A PaddleOCR recognition network as a reader."""

from __future__ import annotations

import math

import cv2
import numpy as np

from linetrail.errors import ModelError
from linetrail.geometry import Array
from linetrail.models.network import Network
from linetrail.reading.ctc import Alphabet, Answer
from linetrail.reading.model_files import find_model
from linetrail.reading.readings import Reading

HEIGHT = 48  # pixels
STRIDE = 8  # columns to one answer
CHOICES = 4
SPACE_ODDS = 7.3  # the network is this slow to call a gap a space
WORTH_A_LOOK = 0.02  # the probability that a step holds anything


class Paddle:
    """Thread-safe. `model` is as for `find_model`."""

    def __init__(self, model: str | None = None, threads: int = 1) -> None:
        files = find_model(model)
        try:
            self._network = Network(files.network, threads)
            classes = self._probabilities(np.zeros((HEIGHT, HEIGHT, 3), np.uint8)).shape[1]
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(f"{files.network} is not a text recognition model") from error
        listed = self._network.metadata.get("character", "")
        characters = files.characters or listed.removesuffix("\n").split("\n")
        symbols = [" " if symbol.isspace() else symbol for symbol in [*characters, " "]]
        self._alphabet = Alphabet(symbols, STRIDE / HEIGHT, STRIDE / HEIGHT / 2)
        if len(self._alphabet) + 1 != classes:
            raise ModelError(
                f"{files.network} needs a list of its {classes - 2} characters, in "
                f"{files.network.stem}.yml beside it or in its `character` metadata"
            )

    def spells(self, text: str) -> bool:
        return self._alphabet.spells(text)

    def read(self, strip: Array) -> Reading:
        """Read a BGR strip of any size."""
        probabilities = self._probabilities(strip)
        is_gap = probabilities[:, 0] + probabilities[:, -1] > 0.5
        extra = (SPACE_ODDS - 1) * probabilities[:, -1] * is_gap
        probabilities[:, -1] += extra
        present = 1 - probabilities[:, 0] / (1 + extra)
        answers: list[Answer] = []
        for step in np.flatnonzero(present > WORTH_A_LOOK).tolist():
            symbols = probabilities[step, 1:]
            likeliest = np.argpartition(symbols, -CHOICES)[-CHOICES:]
            odds = symbols[likeliest] / symbols.sum()
            answers.append((step, float(present[step]), likeliest.tolist(), odds.tolist()))
        return self._alphabet.decode(answers)

    def _probabilities(self, strip: Array) -> Array:
        """(steps, classes). The first class is the blank."""
        width = math.ceil(strip.shape[1] * HEIGHT / len(strip) / STRIDE) * STRIDE
        pixels = cv2.resize(strip, (max(width, 2 * STRIDE), HEIGHT), interpolation=cv2.INTER_AREA)
        batch = pixels.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 127.5 - 1
        return np.asarray(self._network(batch)[0])
