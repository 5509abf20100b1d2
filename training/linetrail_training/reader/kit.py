"""A kit: one folder with all that the readers are trained on, which needs nothing installed."""

from __future__ import annotations

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
from PIL import features
from rapidfuzz import fuzz

from linetrail.geometry import Array
from linetrail.models import QUICK_FILE, SHIPPED
from linetrail.models.network import Network
from linetrail.reading.reader import Reader
from linetrail_training.labels import Example
from linetrail_training.synthesis.alphabet import alphabet
from linetrail_training.synthesis.backgrounds import random_background
from linetrail_training.synthesis.fonts import Font, Kind, font_files, survey
from linetrail_training.synthesis.languages import ENGLISH, LANGUAGES
from linetrail_training.synthesis.stock import Stock
from linetrail_training.synthesis.strips import HEIGHT, Strip
from linetrail_training.synthesis.typesetting import typeset
from linetrail_training.synthesis.vocabulary import NAMES, SOURCE_CODE, word_list

INDEX_FILE, REAL_FILE, LABELS_FILE = "kit.json", "real.zip", "labels.tsv"
SCENERY_SIZE = 320  # px
PROOF = "garden Table 4729"  # what a font must be able to show
LEAST_LIKENESS = 80  # of 100, between the proof and its reading
END_MARGIN, SIDE_MARGIN = 0.25, 0.15  # thicknesses, around a photographed word
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Kit:
    stock: Stock
    scenery: list[Array]
    real: list[Strip]  # words and lines from photographs


def load_kit(folder: Path) -> Kit:
    if not (folder / INDEX_FILE).exists():
        raise ValueError(f"{folder} is not a kit: make one with `linetrail-train kit`")
    if not features.check("raqm"):  # Pillow would go on, and draw their letters unjoined
        raise ValueError("Pillow cannot shape Arabic or Indic text: install libfribidi")
    index = json.loads((folder / INDEX_FILE).read_text("utf-8"))
    fonts = [
        Font(folder / "fonts" / name, Kind(kind), characters)
        for name, kind, characters in index["fonts"]
    ]
    scenery = [decoded(file.read_bytes()) for file in sorted((folder / "scenery").iterdir())]
    real = list(archived_strips(folder / REAL_FILE))
    return Kit(Stock(fonts, index["words"].__getitem__), scenery, real)


def write_kit(
    out: Path,
    font_folders: list[Path],
    examples: list[Example],
    archives: list[Path],
    scenery: int,
    seed: int,
) -> None:
    reader = Reader(Network(SHIPPED / QUICK_FILE))
    proved = (proofread(font, reader) for font in survey(font_files(font_folders)))
    stock = Stock([font for font in proved if font])
    if missing := [language.code for language in LANGUAGES if language not in stock.languages]:
        log.warning("no font can draw these, so a reader would forget them: %s", " ".join(missing))
    for part in "fonts", "scenery":
        (out / part).mkdir(parents=True, exist_ok=True)
    for font in stock.fonts:
        shutil.copyfile(font.path, out / "fonts" / font.path.name)
    rng = np.random.default_rng(seed)
    for number in range(scenery):
        picture = random_background(examples, SCENERY_SIZE, rng)
        cv2.imwrite(str(out / "scenery" / f"{number:04}.jpg"), picture)
    real = [strip for example in examples for strip in photographed_strips(example)]
    real += (strip for archive in archives for strip in archived_strips(archive))
    symbols = set(alphabet())
    real = [strip for strip in real if strip.text and symbols.issuperset(strip.text)]
    write_archive(out / REAL_FILE, real)
    lists = NAMES, SOURCE_CODE, *(language.code for language in stock.languages)
    index = {
        "fonts": [(font.path.name, font.kind, font.characters) for font in stock.fonts],
        "words": {name: word_list(name) for name in lists},
    }
    (out / INDEX_FILE).write_text(json.dumps(index, ensure_ascii=False), "utf-8")
    log.info("%s holds %d fonts and %d photographed strips", out, len(stock.fonts), len(real))


def proofread(font: Font, reader: Reader) -> Font | None:
    """The font, unless it draws pictures for letters. Some turn out to have only capitals."""
    if font.kind is not Kind.LETTERS or not font.drawable.issuperset(ENGLISH.probe):
        return font
    try:
        ink = typeset(PROOF, font, np.random.default_rng(0)).ink
    except OSError:
        return None
    page = 255 - np.pad(ink, len(ink) // 4)
    reading = reader.read(cv2.cvtColor(page, cv2.COLOR_GRAY2BGR)).text()
    if fuzz.ratio(reading.lower(), PROOF.lower()) < LEAST_LIKENESS:
        return None
    return replace(font, kind=Kind.CAPITALS) if sum(map(str.islower, reading)) < 4 else font


def photographed_strips(example: Example) -> Iterator[Strip]:
    words = example.readable_lines
    picture = example.picture() if words else np.empty(0)
    for ribbon, text in words:
        yield Strip(ribbon.padded(END_MARGIN, SIDE_MARGIN).straighten(picture, HEIGHT), text)


def archived_strips(path: Path) -> Iterator[Strip]:
    """From a zip of pictures, whose labels.tsv has a file's name and its text in each row."""
    with ZipFile(path) as archive:
        for row in archive.read(LABELS_FILE).decode("utf-8-sig").splitlines():
            name, _, text = row.partition("\t")
            yield Strip(decoded(archive.read(name)), " ".join(text.split()))


def write_archive(path: Path, strips: Iterable[Strip]) -> None:
    with ZipFile(path, "w") as archive:
        rows = []
        for number, strip in enumerate(strips):
            _, packed = cv2.imencode(".webp", strip.picture, [cv2.IMWRITE_WEBP_QUALITY, 85])
            archive.writestr(f"{number}.webp", packed.tobytes())
            rows.append(f"{number}.webp\t{strip.text}\n")
        archive.writestr(LABELS_FILE, "".join(rows))


def decoded(data: bytes) -> Array:
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    if picture is None:
        raise ValueError("a file among the pictures is not a picture")
    return picture
