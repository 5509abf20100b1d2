"""Font files, and what each is good for."""

from __future__ import annotations

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from pathlib import Path

from PIL import ImageFont

FONT_SIZE = 40  # px; text is drawn at this size and scaled when it is placed
OUTLINE_FILES = re.compile(r"\.(ttf|otf|ttc|woff2)$", re.IGNORECASE)
BITMAP_FILES = re.compile(r"^[5-8]x(\d+)B?-ISO8859-1\.pcf\.gz$")  # X11's, named by their size
NOT_LETTERS = re.compile("D050000L|symbol|math|emoji|weather|hairline|thin|initial", re.IGNORECASE)
COMMON = re.compile(  # the faces that most screens and signs are set in, and their close kin
    "liberation|roboto|dejavusans|nimbussans|opensans|inter-|montserrat|noto-?sans-|carlito|arimo"
    "|bebas|roadgeek|osp-din|freesans|sourcesans|league|franklin|tahoma|urwgothic|overpass"
    "|oswald|barlow|anton",
    re.IGNORECASE,
)
MOST_OF_A_FAMILY, MOST_OF_A_COMMON_FAMILY = 3, 8


class Kind(StrEnum):
    LETTERS = "letters"
    CAPITALS = "capitals"  # it draws small letters as capitals too
    BITMAP = "bitmap"
    SEGMENTS = "segments"
    PICTOGRAMS = "pictograms"


@dataclass(frozen=True, eq=False)
class Font:
    path: Path
    kind: Kind
    characters: str

    @cached_property
    def drawable(self) -> frozenset[str]:
        return frozenset(self.characters + " ")

    @cached_property
    def is_common(self) -> bool:
        return bool(COMMON.search(self.path.name))

    @cached_property
    def size(self) -> int:
        bitmap = BITMAP_FILES.match(self.path.name)
        return int(bitmap[1]) if bitmap else FONT_SIZE

    @cached_property
    def pitch(self) -> int:
        """How many times its pixels are enlarged, to come near to FONT_SIZE."""
        return round(FONT_SIZE / self.size)

    def face(self, shaped: bool = False) -> ImageFont.FreeTypeFont:
        return load_face(self.path, self.size, shaped)


@cache
def load_face(path: Path, size: int, shaped: bool) -> ImageFont.FreeTypeFont:
    layout = ImageFont.Layout.RAQM if shaped else ImageFont.Layout.BASIC
    return ImageFont.truetype(path, size, layout_engine=layout)


def font_files(folders: Iterable[Path]) -> list[Path]:
    """The fonts under the folders or, with no folder, those that fontconfig lists."""
    files = [file for folder in folders for file in folder.rglob("*")]
    if not folders:
        listed = subprocess.check_output(["fc-list", "--format", "%{file}\n"], text=True)
        files = [Path(row) for row in listed.splitlines()]
    by_name = {file.name: file for file in sorted(files) if file.is_file()}
    return [
        file
        for name, file in sorted(by_name.items())
        if (OUTLINE_FILES.search(name) or BITMAP_FILES.match(name)) and not NOT_LETTERS.search(name)
    ]


def survey(files: Iterable[Path]) -> list[Font]:
    """A few fonts of each family, so that a large family crowds out no other."""
    families = defaultdict(list)
    for file in files:
        families[re.sub(r"[-_][^-_]*$|-\d00-normal$", "", file.stem)].append(file)
    fonts = []
    for members in families.values():
        most = MOST_OF_A_COMMON_FAMILY if COMMON.search(members[0].name) else MOST_OF_A_FAMILY
        for file in sorted(members, key=rarity)[:most]:
            with suppress(Exception):  # fontTools has no one error for a damaged file
                fonts.append(described(file))
    return fonts


def rarity(file: Path) -> int:
    """Regular and bold come first, and then whatever has the fewest other qualities."""
    qualities = "italic|oblique|light|extra|semi|medium|black|condensed"
    return len(re.findall(qualities, file.name, re.IGNORECASE))


def described(file: Path) -> Font:
    from fontTools.ttLib import TTFont

    if BITMAP_FILES.match(file.name):
        return Font(file, Kind.BITMAP, "".join(map(chr, range(33, 127))))
    with TTFont(file, fontNumber=0, lazy=True) as font:
        characters = "".join(map(chr, font.getBestCmap()))
    if "awesome" in file.name.lower():
        return Font(file, Kind.PICTOGRAMS, "".join(re.findall("[\uf000-\uf2ff]", characters)))
    return Font(file, Kind.SEGMENTS if "DSEG" in file.name else Kind.LETTERS, characters)
