"""Short films of photographs, signs and overlays, with where each line is on every frame."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array, Size
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import IDENTITY, project, rotation, shift
from linetrail_training.labels import Example, ribbon_of
from linetrail_training.synthesis.backgrounds import random_background
from linetrail_training.synthesis.chance import Lottery, between, log_uniform, pick
from linetrail_training.synthesis.stock import Stock
from linetrail_training.tracking import acts
from linetrail_training.tracking.acts import Act, Maker, Stage
from linetrail_training.tracking.sprites import Layer, paint, smeared

SIZE, DRILL_SIZE, DRILL_SHARE = (560, 316), (448, 128), 0.75
SECONDS = 3.0
RATES = 25, 25, 25, 25, 30, 30, 12, 5, 5, 2
# The acts of a whole scene, each with the share of films that it is in.
THINGS = (acts.sign, 0.4), (acts.lookalike, 0.5), (acts.vehicles, 0.2), (acts.cover, 0.25)
OVERLAYS = (acts.caption, 0.2), (acts.rows, 0.15)
# A drill's things, which the camera films, and its overlays.
DRILLS: Lottery[tuple[Sequence[Maker], Sequence[Maker]]] = Lottery(
    {
        ((), (acts.caption,)): 36,
        ((acts.sign, acts.cover), ()): 20,
        ((acts.display,), ()): 10,
        ((acts.vehicles,), ()): 8,
        ((acts.vehicles, acts.cover), ()): 3,
        ((acts.lookalike, acts.lookalike, acts.sign), ()): 7,
        ((), (acts.score_bug,)): 5,
        ((), (acts.ticker,)): 9,
        ((), (acts.rows,)): 5,
    }
)


class TrueLine(NamedTuple):
    identity: int
    ribbon: Ribbon
    text: str | None  # None if it is not known
    strength: float  # below 1 while it fades or is wiped
    is_word: bool = False  # of a photograph, where a line may be several


@dataclass(frozen=True)
class Film:
    video: bytes
    lines: list[list[TrueLine]]  # by frame


class Shot:
    """A photograph with things in it, before a camera that may pan, turn, shake and lose focus."""

    def __init__(self, stage: Stage, examples: Sequence[Example]) -> None:
        rng, self._size = stage.rng, stage.size
        self._picture, self._placing, self._words = stage.scenery, IDENTITY, list[TrueLine]()
        if examples:
            self._hang(pick(examples, rng), rng)
        self.acts: list[Act] = []
        vigour = pick((0.0, 0.0, 0.2, 0.5, 1.0, 1.0, 2.0), rng)
        self._drift = rng.normal(0, vigour, 4) * (60, 22, 3, 0.2)  # x, y, degrees, zoom; a second
        self._shake = rng.normal(0, min(vigour, 1) * 3, (2, 3)), rng.uniform(2, 16, (2, 3))
        self._swing = rng.normal(0, min(vigour, 1) * 6e-4, 2)  # of the perspective, a second
        self._shutter = rng.uniform(0, 0.025)
        self._focus = pick((0.0, 0.4, 0.8, 1.5), rng), rng.uniform(1, 5), rng.uniform(0, 6)
        self._flicker = pick((0.0, 0.0, 0.0, 0.1, 0.5), rng), rng.uniform(2, 25)

    def _hang(self, example: Example, rng: Generator) -> None:
        """Most photographs are hung so that one of their words is in view, at a usual size."""
        texts = [None if region.get("ignore") else region.get("text") for region in example.regions]
        ribbons = [ribbon_of(r["polygon"], t) for r, t in zip(example.regions, texts, strict=True)]
        legible = [ribbon for ribbon, text in zip(ribbons, texts, strict=True) if text]
        least = max(np.divide(self._size, example.size))
        zoom, middle = least * log_uniform(1, 2.2, rng), example.size * rng.uniform(0.3, 0.7, 2)
        if legible:
            word = pick(legible, rng)
            zoom = min(max(log_uniform(9, 36, rng) / max(word.thickness, 1), 0.6 * least), 1.4)
            middle = word.middle + rng.normal(0, 0.12, 2) * self._size / zoom
        self._picture = cv2.resize(example.picture(), None, None, zoom, zoom, cv2.INTER_AREA)
        self._placing = shift(*np.rint(np.divide(self._size, 2) - middle * zoom))
        for ribbon, text in zip(ribbons, texts, strict=True):
            hung = ribbon.moved(self._placing @ np.diag([zoom, zoom, 1]))
            if min(hung.length, hung.thickness) > 1:
                self._words.append(TrueLine(id(hung), hung, text, 1.0, is_word=True))

    def _camera(self, time: float) -> Array:
        x, y, degrees, zoom = self._drift * (time - SECONDS / 2)
        sway = (self._shake[0] * np.sin(self._shake[1] * time)).sum(1)
        middle, scale = np.divide(self._size, 2), np.exp(zoom)
        lens = np.diag([scale, scale, 1])
        lens[2, :2] = np.clip(self._swing * (time - SECONDS / 2), -1e-3, 1e-3)
        enlarge = shift(*middle) @ lens @ shift(*-middle)
        return np.asarray(shift(sway[0] + x, sway[1] + y) @ rotation(middle, degrees) @ enlarge)

    def view(self, time: float) -> tuple[Array, list[TrueLine]]:
        camera, middle = self._camera(time), np.divide(self._size, 2)
        frame = cv2.warpPerspective(
            self._picture, camera @ self._placing, self._size, borderMode=cv2.BORDER_REPLICATE
        )
        layers = [layer.through(camera) for act in self.acts for layer in act(time)]
        lines = [word._replace(ribbon=word.ribbon.moved(camera)) for word in self._words]
        lines += painted(frame, layers)
        x, y = project(middle, self._camera(time + self._shutter)) - project(middle, camera)
        frame = smeared(frame, (x, y))
        most, pace, phase = self._focus
        if (blur := most * (1 + np.sin(pace * time + phase)) / 2) > 0.3:
            frame = cv2.GaussianBlur(frame, (7, 7), blur)
        gain = 1 + self._flicker[0] * np.sin(self._flicker[1] * time)
        return cv2.convertScaleAbs(frame, alpha=gain), lines


def painted(frame: Array, layers: Sequence[Layer]) -> list[TrueLine]:
    lines = []
    for layer in layers:
        paint(frame, layer)
        if (sprite := layer.sprite).ribbon:
            strength = layer.opacity * (layer.columns[1] - layer.columns[0])
            ribbon = sprite.ribbon.moved(layer.matrix)
            lines.append(TrueLine(id(sprite), ribbon, sprite.text, strength))
    return lines


def random_film(stock: Stock, examples: Sequence[Example], rng: Generator) -> Film:
    """Most are drills: small, and of one thing that happens to text. They cost far less."""
    worded = [example for example in examples if any(r.get("text") for r in example.regions)]
    blank = [example for example in examples if not example.regions]
    is_drill = rng.random() < DRILL_SHARE
    size = DRILL_SIZE if is_drill else SIZE
    stage = Stage(stock, size, SECONDS, random_background(blank, size[0], rng), rng)
    hung = [] if is_drill else worded if worded and rng.random() < 0.5 else examples
    shots = [Shot(stage, hung) for _ in range(2)]
    cut = rng.uniform(0.5, 4 * SECONDS)
    if is_drill:
        things, overlays = DRILLS(rng)
    else:
        things = [act for act, share in THINGS if rng.random() < share]
        overlays = [act for act, share in OVERLAYS if rng.random() < share]
    for shot in shots:
        shot.acts = [act(stage) for act in things]
    return filmed(shots, cut, [act(stage) for act in overlays], stage)


def filmed(shots: list[Shot], cut: float, overlays: list[Act], stage: Stage) -> Film:
    rng, (width, height) = stage.rng, stage.size
    rate, lines = pick(RATES, rng), []
    grain = rng.normal(0, pick((0, 1, 3, 7), rng), (height + 32, width, 1)).repeat(3, 2)
    grain = grain.astype(np.int8)

    def frames() -> Iterator[Array]:
        for time in np.arange(0, SECONDS, 1 / rate).tolist():
            frame, seen = shots[time >= cut].view(time)
            frame = cv2.add(frame, grain[between(0, 31, rng) :][:height], dtype=cv2.CV_8U)
            lines.append(seen + painted(frame, [layer for act in overlays for layer in act(time)]))
            yield frame

    return Film(encoded(frames(), stage.size, rate, between(20, 34, rng)), lines)


def encoded(frames: Iterator[Array], size: Size, rate: int, crf: int) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as video:
        options = {"crf": str(crf), "preset": "superfast", "threads": "1"}
        stream = video.add_stream("libx264", rate=rate, options=options)
        stream.width, stream.height = size
        for frame in frames:
            planes = np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420), np.uint8)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        video.mux(stream.encode())
    return file.getvalue()
