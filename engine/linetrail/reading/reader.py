"""Our own readers: a level strip in, its characters out."""

from __future__ import annotations

from functools import lru_cache

import cv2

from linetrail.errors import ModelError
from linetrail.geometry import Array
from linetrail.geometry.pixels import at_height
from linetrail.models.network import Network
from linetrail.reading.ctc import Alphabet
from linetrail.reading.readings import Reading

HEIGHT = 32  # pixels
STRIDE = 4  # columns to one answer
PADDING = 4  # columns of grey at each end
GREY = 128, 128, 128
SPARE_CLASSES = 64  # the network's last layer is rounded up


class Reader:
    """Thread-safe."""

    def __init__(self, network: Network) -> None:
        if "symbols" not in network.metadata:
            raise ModelError("a reader's model needs its alphabet in the metadata `symbols`")
        self._network = network
        symbols = [*network.metadata["symbols"], *[""] * SPARE_CLASSES]
        self._alphabet = Alphabet(symbols, STRIDE / HEIGHT, (STRIDE / 2 - PADDING) / HEIGHT)

    def spells(self, text: str) -> bool:
        return self._alphabet.spells(text)

    def read(self, strip: Array) -> Reading:
        """Read a BGR strip of any size."""
        strip = at_height(strip, HEIGHT)
        after = PADDING + -strip.shape[1] % STRIDE
        padded = cv2.copyMakeBorder(strip, 0, 0, PADDING, after, cv2.BORDER_CONSTANT, None, GREY)
        present, steps, symbols, odds = self._network.outputs(padded[None])
        answers = steps.tolist(), present[steps].tolist(), symbols.tolist(), odds.tolist()
        return self._alphabet.decode(zip(*answers, strict=True))


@lru_cache(maxsize=4)
def reader_of(network: Network) -> Reader:
    """Streams share a reader, because its alphabet takes a while to index."""
    return Reader(network)
