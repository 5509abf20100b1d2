"""The share of characters that a reader gets right in drawn captions, for each language.

python -m benchmarks languages FONTS PHOTOGRAPHS MESSAGES [--reader FILE.onnx] [--count 300]

FONTS is a folder of fonts that training never saw. PHOTOGRAPHS is a labelled folder without text.
MESSAGES is a folder of a program's translations, as /usr/share/locale is. Neither these sentences
nor this way of drawing them is used in training.
"""

import gettext
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import regex
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from benchmarks.reading import literal, strip_of
from benchmarks.video_runs import table
from linetrail.geometry import Array
from linetrail.models import QUICK_FILE, SHIPPED
from linetrail.models.network import Network
from linetrail.reading.reader import Reader
from linetrail_training.labels import read_folder
from linetrail_training.synthesis.fonts import described, font_files
from linetrail_training.synthesis.lettering import level_ribbon

# A language's folder of messages, and the Unicode scripts that it is written in.
LANGUAGES = {
    "English": ("en_GB", "Latin"),
    "French": ("fr", "Latin"),
    "Chinese": ("zh_CN", "Han"),
    "Japanese": ("ja", "Han Hiragana Katakana"),
    "Korean": ("ko", "Hangul"),
    "Russian": ("ru", "Cyrillic"),
    "Greek": ("el", "Greek"),
    "Vietnamese": ("vi", "Latin"),
    "Arabic": ("ar", "Arabic"),
    "Hebrew": ("he", "Hebrew"),
    "Thai": ("th", "Thai"),
    "Hindi": ("hi", "Devanagari"),
    "Bangla": ("bn", "Bengali"),
}
OUTSIDE_THE_ALPHABET = {
    "Tamil": ("ta", "Tamil"),
    "Telugu": ("te", "Telugu"),
    "Gujarati": ("gu", "Gujarati"),
    "Khmer": ("km", "Khmer"),
    "Georgian": ("ka", "Georgian"),
}
COLUMNS = "Characters right", "Exact", "Sure", "Characters right when sure", "Marked as foreign"
SURE = 0.9  # a reading's confidence
FONT_SIZES = 24, 48  # px: the subtitles of 480p to 1080p video
FRAME_WIDTH = 30  # font sizes
COLOURS = (255, 255, 255), (255, 255, 255), (60, 230, 250)  # BGR
SQUARE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
VOWEL_POINTS = regex.compile("[\u0591-\u05c7\u064b-\u0652]")  # subtitles leave them out


def sentences(folder: Path, scripts: str) -> list[str]:
    """Whole messages of a caption's length that hold only these scripts and plain marks."""
    own = "".join(rf"\p{{scx={script}}}" for script in scripts.split())
    shortest = 6 if "Han" in scripts else 14
    caption = regex.compile(rf"[{own}][{own}\d ,.!?'，。、،؟।-]{{{shortest},{3 * shortest}}}")
    found = set()
    for path in folder.glob("LC_MESSAGES/*.mo"):
        with path.open("rb") as file:
            for source, message in gettext.GNUTranslations(file)._catalog.items():
                message = " ".join(
                    unicodedata.normalize("NFC", VOWEL_POINTS.sub("", message)).split()
                )
                if caption.fullmatch(message) and (message != source or "en" in folder.name):
                    found.add(message)
    return sorted(found)


def caption_strip(text: str, font: Path, photograph: Array, rng: np.random.Generator) -> Array:
    """Outlined, or on a dark box, over a photograph, and compressed."""
    size = int(rng.integers(*FONT_SIZES))
    face = ImageFont.truetype(font, size)
    width = max(int(face.getlength(text)) + 4 * size, FRAME_WIDTH * size)
    frame = cv2.resize(photograph, (width, width * 9 // 16))
    canvas = Image.fromarray(frame[-5 * size : -size])
    pen, corner = ImageDraw.Draw(canvas, "RGBA"), (2 * size, size)
    box = np.array(pen.textbbox(corner, text, face), float)
    is_boxed, colour = rng.random() < 0.3, COLOURS[rng.integers(len(COLOURS))]
    if is_boxed:
        pen.rectangle((box + np.array([-1, -1, 1, 1]) * size / 4).tolist(), (0, 0, 0, 180))
    pen.text(
        corner, text, colour, face, stroke_width=0 if is_boxed else size / 16, stroke_fill="black"
    )
    quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 90))
    frame = cv2.imdecode(cv2.imencode(".jpg", np.asarray(canvas), quality)[1], cv2.IMREAD_COLOR)
    return strip_of(frame, level_ribbon(box))


def captions(
    texts: list[str], fonts: list, photographs: list[Array], count: int
) -> Iterator[tuple[Array, str]]:
    rng = np.random.default_rng(0)
    for text in rng.permutation(texts)[:count].tolist():
        is_square = bool(SQUARE.search(text))  # such fonts have Greek and Cyrillic only as symbols
        suited = (font for font in fonts if is_square or "あ" not in font.drawable)
        if able := [font.path for font in suited if font.drawable.issuperset(text)]:
            photograph = photographs[rng.integers(len(photographs))]
            yield caption_strip(text, able[rng.integers(len(able))], photograph, rng), text


def scores(reader: Reader, strips: list[tuple[Array, str]]) -> list[str]:
    """One cell for each of the COLUMNS."""
    readings = [reader.read(strip) for strip, _ in strips]
    texts = [literal(text) for _, text in strips]
    pairs = zip(readings, texts, strict=True)
    errors = np.array([Levenshtein.distance(literal(said.text()), text) for said, text in pairs])
    lengths = np.array([len(text) for text in texts])
    sure = np.array([reading.confidence >= SURE for reading in readings])
    return [
        f"{1 - errors.sum() / lengths.sum():.3f}",
        f"{np.mean(errors == 0):.2f}",
        f"{sure.mean():.2f}",
        f"{1 - errors[sure].sum() / lengths[sure].sum():.3f}" if sure.any() else "",
        f"{np.mean([reading.is_foreign for reading in readings]):.2f}",
    ]


def main(
    fonts: Path,
    photographs: Path,
    messages: Path,
    reader: Path = SHIPPED / QUICK_FILE,
    count: int = 300,
) -> None:
    faces = [described(file) for file in font_files([fonts])]
    pictures = [example.picture() for example in read_folder(photographs)]
    network, rows = Reader(Network(reader)), []
    for name, (locale, scripts) in (LANGUAGES | OUTSIDE_THE_ALPHABET).items():
        if strips := list(captions(sentences(messages / locale, scripts), faces, pictures, count)):
            rows.append([name, len(strips), *scores(network, strips)])
    table(["Language", "Captions", *COLUMNS], rows)
