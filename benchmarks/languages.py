"""What a user gets of drawn captions in each language, from a picture and from a clip.

python -m benchmarks languages FONTS PHOTOGRAPHS MESSAGES [--second FILE.onnx] [--only NAME]...

FONTS is a folder of fonts that training never saw. PHOTOGRAPHS is a labelled folder without text.
MESSAGES is a folder of a program's translations, as /usr/share/locale is. Neither these sentences
nor this way of drawing them is used in training. Each cell has the share of characters that are
right in the captions that were written out, and in brackets the share that were written out.
"""

import gettext
import unicodedata
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np
import regex
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from benchmarks.reading import literal
from benchmarks.video_runs import table
from linetrail import Engine, Options
from linetrail.events import Line, Track
from linetrail.geometry import Array
from linetrail.video import Frame
from linetrail_training.labels import read_folder
from linetrail_training.synthesis.fonts import Font, described, font_files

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
FONT_SIZES = 24, 48  # px: the subtitles of 480p to 1080p video
FRAME_WIDTH = 30  # font sizes; only the part around the caption is kept
FRAMES, FPS, PAN = 10, 10, 2  # of a clip, whose photograph moves by PAN pixels a frame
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


def caption_frames(
    text: str, font: Path, photograph: Array, rng: np.random.Generator
) -> list[Array]:
    """Outlined, or on a dark box, over a photograph, and compressed."""
    size = int(rng.integers(*FONT_SIZES))
    face = ImageFont.truetype(font, size)
    width = int(face.getlength(text)) + 4 * size
    lettering = Image.new("RGBA", (width, 4 * size))
    pen, corner = ImageDraw.Draw(lettering), (2 * size, size)
    box = np.array(pen.textbbox(corner, text, face), float)
    is_boxed, colour = rng.random() < 0.3, COLOURS[rng.integers(len(COLOURS))]
    if is_boxed:
        pen.rectangle((box + np.array([-1, -1, 1, 1]) * size / 4).tolist(), (0, 0, 0, 180))
    pen.text(
        corner, text, colour, face, stroke_width=0 if is_boxed else size / 16, stroke_fill="black"
    )
    whole = max(width + FRAMES * PAN, FRAME_WIDTH * size)
    ground = cv2.resize(photograph, (whole, whole * 9 // 16))[-5 * size : -size]
    quality, frames = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 90))), []
    for left in range(0, FRAMES * PAN, PAN):
        frame = Image.fromarray(ground[:, left : left + width])
        frame.paste(lettering, mask=lettering)
        packed = cv2.imencode(".jpg", np.asarray(frame), quality)[1]
        frames.append(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return frames


def captions(
    texts: list[str], fonts: list[Font], photographs: list[Array], seed: int
) -> Iterator[tuple[list[Array], str]]:
    rng = np.random.default_rng(seed)
    for text in rng.permutation(texts).tolist():
        is_square = bool(SQUARE.search(text))  # such fonts have Greek and Cyrillic only as symbols
        suited = (font for font in fonts if is_square or "あ" not in font.drawable)
        if able := [font.path for font in suited if font.drawable.issuperset(text)]:
            photograph = photographs[rng.integers(len(photographs))]
            yield caption_frames(text, able[rng.integers(len(able))], photograph, rng), text


def from_picture(engine: Engine, frames: list[Array]) -> list[Line]:
    return list(engine.detect(frames[0], Options(read=True)).lines)


def from_clip(engine: Engine, frames: list[Array]) -> list[Track]:
    clip = (Frame.from_bgr(frame, i, i / FPS, 1 / FPS) for i, frame in enumerate(frames))
    return [e for e in engine.stream(Options(read=True)).run(clip) if isinstance(e, Track)]


def wording(found: list[Line] | list[Track]) -> str:
    from_the_left = sorted(found, key=lambda line: min(line.polygon))
    return literal(" ".join(line.text for line in from_the_left if line.text))


def score(said: list[str], texts: list[str]) -> str:
    written = [(ours, literal(text)) for ours, text in zip(said, texts, strict=True) if ours]
    if not written:
        return "(0.00)"
    errors = sum(Levenshtein.distance(*pair) for pair in written)
    right = 1 - errors / sum(len(text) for _, text in written)
    return f"{right:.3f} ({len(written) / len(texts):.2f})"


def main(
    fonts: Path,
    photographs: Path,
    messages: Path,
    second: Path | None = None,
    models: Path | None = None,
    only: list[str] | None = None,
    count: int = 100,
    seed: int = 0,
) -> None:
    faces = [described(file) for file in font_files([fonts])]
    pictures = [example.picture() for example in read_folder(photographs)]
    engines = {"alone": Engine(models, reader_model="linetrail")}
    if second:
        engines["with a second opinion"] = Engine(models, reader_model=second)
    ways, rows = {"Picture": from_picture, "Clip": from_clip}, []
    for name, (locale, scripts) in (LANGUAGES | OUTSIDE_THE_ALPHABET).items():
        if only and name not in only:
            continue
        every = captions(sentences(messages / locale, scripts), faces, pictures, seed)
        drawn = list(islice(every, count))
        cells = [
            score([wording(read(engine, frames)) for frames, _ in drawn], [t for _, t in drawn])
            for read, engine in product(ways.values(), engines.values())
        ]
        rows.append([name, len(drawn), *cells])
    table(["Language", "Captions", *map(", ".join, product(ways, engines))], rows)
