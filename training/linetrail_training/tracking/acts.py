"""Things that text does in video. An act gives its layers at any time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import cv2
import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array, Size
from linetrail.geometry.transforms import rotation, shift
from linetrail_training.synthesis import hard_cases, phrases
from linetrail_training.synthesis.backgrounds import colour
from linetrail_training.synthesis.chance import Lottery, between, log_uniform, pick
from linetrail_training.synthesis.languages import ENGLISH, Language
from linetrail_training.synthesis.stock import Stock
from linetrail_training.tracking.sprites import Layer, Livery, Sprite, opaque

Act = Callable[[float], Iterator[Layer]]

SUCCESSORS = Lottery({"other": 40, "digit": 30, "longer": 10, "shorter": 8, "word": 8, "sign": 4})
TRANSITIONS = Lottery({"cut": 48, "gap": 8, "dissolve": 14, "fade": 4, "wipe": 10, "typed": 16})
OVERLAY, SIGN = ["outline", "outline", "panel", "panel", "none"], ["panel"] * 3 + ["none"]


@dataclass(frozen=True)
class Stage:
    stock: Stock
    size: Size
    seconds: float
    scenery: Array  # a picture without text, to make covers from
    rng: Generator

    def language(self) -> Language:
        return self.stock.language(self.rng) if self.rng.random() < 0.35 else ENGLISH

    def livery(self, language: Language, backings: list[str], least: int, most: int) -> Livery:
        thickness = log_uniform(least + 4 * language.square, most, self.rng)
        return Livery.random(
            language, self.stock.font(language, self.rng), backings, thickness, self.rng
        )

    def phrase(self, language: Language, most: int) -> str:
        length = round(log_uniform(2, most, self.rng))
        return phrases.phrase(self.stock, language, length, self.rng)[: most + 6].strip() or "7"

    def point(self, top: float = 0.1, bottom: float = 0.65) -> Array:
        return np.asarray(self.rng.uniform((0.3, top), (0.7, bottom)) * self.size)


Maker = Callable[[Stage], Act]


def successor(text: str, language: Language, stage: Stage) -> str:
    """Words that follow others in one place. Many are nearly the same."""
    rng, words, digits = stage.rng, text.split(" "), list(re.finditer(r"\d", text))
    match SUCCESSORS(rng):
        case "digit" | "other" if digits and rng.random() < 0.8:
            at = (digits[-1] if rng.random() < 0.7 else pick(digits, rng)).start()
            digit = (int(text[at]) + pick((1, 1, 9, between(1, 9, rng)), rng)) % 10
            return f"{text[:at]}{digit}{text[at + 1 :]}"
        case "longer":
            more = (
                str(between(0, 9, rng)) if text[-1].isdigit() else " " + stage.phrase(language, 8)
            )
            return text + more
        case "shorter" if len(words) > 1 or (len(text) > 1 and text[-1].isdigit()):
            return " ".join(words[:-1]) or text[:-1]
        case "word" if len(words) > 1:
            words[between(0, len(words) - 1, rng)] = stage.stock.word(language.code, rng)
            return " ".join(words)
        case "sign" if re.match(r"-?\d", text):
            return text[1:] if text[0] == "-" else "-" + text
    return stage.phrase(language, 28)


def turns(stage: Stage, place: Array, livery: Livery, language: Language) -> Act:
    """Texts that take turns in one place: captions, a clock, a display."""
    rng = stage.rng
    texts = [stage.phrase(language, 28) if rng.random() < 0.55 else phrases.number(rng)]
    if rng.random() < 0.2:
        texts[0] = f"{stage.stock.word('en', rng).title()} {between(1, 300, rng)}"
    transition, anchor = TRANSITIONS(rng), pick((0.0, 0.5, 0.5), rng)
    usual = log_uniform(*{"cut": (0.25, 1.2), "typed": (1, 2.5)}.get(transition, (0.6, 2)), rng)
    starts = [rng.uniform(-0.5, 0.5)]
    while starts[-1] < stage.seconds:
        starts.append(starts[-1] + usual * rng.uniform(0.7, 1.4))
        is_prose = transition in ("typed", "wipe") or (
            transition == "dissolve" and rng.random() < 0.6
        )
        sentence = phrases.sentence(
            stage.stock, language, between(5, 26 // (1 + language.square), rng), rng
        )
        texts.append(sentence if is_prose else successor(texts[-1], language, stage))
    sprites = [livery.draw(text) for text in texts]
    length = min(log_uniform(0.15, 1.2, rng), usual / 2)
    left = min(place[0], stage.size[0] - sprites[0].width) if not anchor else place[0]

    def layers(time: float) -> Iterator[Layer]:
        for sprite, start, end in zip(sprites, starts, starts[1:], strict=False):
            come, gone = np.clip([(time - start) / length, (time - end) / length], 0, 1).tolist()
            layer = Layer(sprite, shift(round(left - anchor * sprite.width), round(place[1])))
            if transition == "dissolve" and come > gone:
                yield replace(layer, opacity=come - gone)
            elif transition == "wipe" and come > gone:
                yield replace(layer, columns=(gone, come))
            elif transition == "fade" and start < time < end:
                yield replace(layer, opacity=min(come, (end - time) / length))
            elif transition == "typed" and start < time < end:
                yield replace(layer, columns=(0.0, min((time - start) / (end - start) * 1.5, 1)))
            elif transition in ("cut", "gap") and start <= time < end - length * (
                transition == "gap"
            ):
                yield layer

    return layers


def caption(stage: Stage) -> Act:
    language = stage.language()
    return turns(stage, stage.point(), stage.livery(language, OVERLAY, 10, 34), language)


def display(stage: Stage) -> Act:
    return turns(stage, stage.point(), stage.livery(ENGLISH, ["panel"], 12, 44), ENGLISH)


def score_bug(stage: Stage) -> Act:
    """Cells that touch, of which the last keeps changing."""
    rng, livery, (x, y) = stage.rng, stage.livery(ENGLISH, ["panel"], 10, 24), stage.point(0, 0.1)
    fixed = []
    x /= 3
    for _ in range(between(1, 3, rng)):
        paper = livery.paper * 0.5 + colour(rng) * 0.3 if rng.random() < 0.7 else livery.paper
        sprite = replace(livery, paper=paper).draw(
            phrases.filled(pick(("AAA", "#", "##"), rng), rng)
        )
        fixed.append(Layer(sprite, shift(round(x), round(y))))
        x += sprite.width
    first, period = between(100, 3000, rng), pick((1.0, 1.0, 0.5, 0.1), rng)
    counts = range(first, first + int(stage.seconds / period) + 2)
    clocks = [livery.draw(f"{count // 60}:{count % 60:02}") for count in counts]
    return lambda time: iter([*fixed, Layer(clocks[int(time / period)], shift(round(x), round(y)))])


def ticker(stage: Stage) -> Act:
    rng, language = stage.rng, stage.language()
    livery = replace(stage.livery(language, ["panel"], 11, 22), padding=between(24, 50, rng))
    texts = [phrases.sentence(stage.stock, language, between(12, 45, rng), rng) for _ in range(6)]
    sprites = [livery.draw(text) for text in texts]
    lefts = list(accumulate((sprite.width for sprite in sprites), initial=between(-200, 300, rng)))
    speed, y = rng.uniform(60, 220), stage.size[1] - len(sprites[0].pixels) - between(0, 10, rng)
    label = replace(stage.livery(ENGLISH, ["panel"], 11, 22), zoom=livery.zoom)
    bar = opaque(patch(stage, (between(30, 200, rng), len(sprites[0].pixels))))
    over = [Layer(bar, shift(pick((0, 0, stage.size[0] - bar.width), rng), y))] * between(0, 1, rng)
    over += [Layer(label.draw(stage.phrase(ENGLISH, 5)), shift(0, y))] * between(0, 1, rng)

    def layers(time: float) -> Iterator[Layer]:
        for sprite, left in zip(sprites, lefts, strict=False):
            yield Layer(sprite, shift(left - speed * time, y))
        yield from over

    return layers


def rows(stage: Stage) -> Act:
    """Credits that roll, or a list that jumps. Its rows may be much alike."""
    rng, language = stage.rng, stage.language()
    livery, texts = stage.livery(language, OVERLAY, 9, 22), [stage.phrase(language, 24)]
    for _ in range(between(2, 6, rng)):
        texts.append(successor(texts[-1], language, stage))
    sprites, (x, y) = [livery.draw(text) for text in texts], stage.point(0.3, 0.9)
    pitch = len(sprites[0].pixels) * rng.uniform(1 if livery.backing == "panel" else 0.8, 1.4)
    speed, jump = log_uniform(20, 200, rng), pick((0.0, 0.0, pitch, 3 * pitch), rng)

    def layers(time: float) -> Iterator[Layer]:
        risen = int(time / 0.9) * jump if jump else speed * time
        return (Layer(s, shift(x / 3, y + n * pitch - risen)) for n, s in enumerate(sprites))

    return layers


def sign(stage: Stage) -> Act:
    rng, language = stage.rng, stage.language()
    text = " ".join(stage.phrase(language, 12) for _ in range(between(1, 2, rng)))
    sprite = stage.livery(language, SIGN, 8, 40).draw(text)
    matrix = shift(*stage.point()) @ slanted(rng) @ shift(-sprite.width / 2, 0)
    return lambda _: iter([Layer(sprite, matrix)])


def lookalike(stage: Stage) -> Act:
    """Pictograms, windows and railings."""
    rng = stage.rng
    block = (
        hard_cases.bays(rng) if rng.random() < 0.6 else hard_cases.pictogram_row(stage.stock, rng)
    )
    sprite = Sprite((block.ink[..., None] * (*colour(rng) / 255, 1)).clip(0, 255).astype(np.uint8))
    zoom = log_uniform(0.3, 0.9, rng)
    matrix = shift(*stage.point()) @ slanted(rng) @ np.diag([zoom, zoom, 1])
    return lambda _: iter([Layer(sprite, matrix @ shift(-sprite.width / 2, 0))])


def vehicles(stage: Stage) -> Act:
    """Plates, often in sequence, that follow each other across the picture and may wait."""
    rng, livery = stage.rng, stage.livery(ENGLISH, ["panel"], 24, 30)
    text = phrases.filled(pick(phrases.PLATES, rng), rng)
    other = phrases.filled(pick(phrases.PLATES, rng), rng)
    plates = [livery.draw(t) for t in (text, pick((other, successor(text, ENGLISH, stage)), rng))]
    body = opaque(patch(stage, (plates[0].width + 120, 130)))
    way = np.array([pick((-1, 1), rng) * stage.size[0] * rng.uniform(0.3, 1.2), rng.normal(0, 90)])
    middle, tilt, crossing = stage.point(0.3, 0.7), slanted(rng), log_uniform(0.8, 3.5, rng)
    size, growth, shutter = log_uniform(0.4, 1.2, rng), rng.normal(0, 0.6), rng.uniform(0, 0.015)
    halt, wait = rng.uniform(0, 0.5) * crossing, pick((0.0, 0.0, 0.9), rng)

    def layers(time: float) -> Iterator[Layer]:
        is_waiting = halt < time < halt + wait
        time = min(time, halt) + max(time - halt - wait, 0)
        for n, plate in enumerate(plates):
            along = time / crossing - 0.5 - 0.95 * n
            zoom = size * np.exp(growth * along)
            matrix = shift(*middle + way * along) @ tilt @ np.diag([zoom, zoom, 1])
            x, y = way / crossing * shutter * (not is_waiting)
            if abs(along) < 0.65:
                yield Layer(body, matrix @ shift(-body.width / 2, -50), smear=(x, y))
                yield Layer(plate, matrix @ shift(-plate.width / 2, 0), smear=(x, y))

    return layers


def cover(stage: Stage) -> Act:
    """A post, a passer-by or a van. It may stop for a while, or be there from the start."""
    rng, (width, height) = stage.rng, stage.size
    sprite = opaque(patch(stage, (round(log_uniform(14, 320, rng)), height)))
    speed = pick((-1, 1), rng) * log_uniform(70, 600, rng)
    at, (x, _) = rng.uniform(0, stage.seconds * 0.8), stage.point()
    wait = pick((0.0, 0.0, rng.uniform(0.5, 1.5)), rng)

    def layers(time: float) -> Iterator[Layer]:
        moved = speed * (min(time - at, 0) + max(time - at - wait, 0))
        yield Layer(sprite, shift(min(x + moved - sprite.width / 2, width), 0))

    return layers


def patch(stage: Stage, size: Size) -> Array:
    share = pick((0.0, 0.3, 1.0), stage.rng)
    pattern = cv2.resize(stage.scenery[:, : size[0]], size)
    return np.asarray(pattern * share + colour(stage.rng) * (1 - share), np.uint8)


def slanted(rng: Generator) -> Array:
    shear = np.eye(3)
    shear[0, 1], shear[2, 0] = rng.normal(0, 0.12), rng.normal(0, 0.0007)
    return np.asarray(rotation(np.zeros(2), rng.normal(0, pick((2, 2, 14), rng))) @ shear)
