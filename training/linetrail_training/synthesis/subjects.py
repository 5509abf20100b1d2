"""What a reader's strip shows: a plain row, or one of the displays, by language and setting."""

from __future__ import annotations

from dataclasses import replace

import cv2
from numpy.random import Generator

from linetrail_training.synthesis import displays
from linetrail_training.synthesis.chance import Lottery, between, pick
from linetrail_training.synthesis.languages import ENGLISH, Language
from linetrail_training.synthesis.lettering import MARGIN, Block, one_row, random_row
from linetrail_training.synthesis.painting import Setting, disc
from linetrail_training.synthesis.stock import Stock
from linetrail_training.synthesis.typesetting import side_by_side, typeset

ENGLISH_SUBJECTS = {
    Setting.CAPTION: Lottery({"row": 76, "thin ends": 10, "highlight": 12, "dot matrix": 2}),
    Setting.SCREEN: Lottery(
        {"row": 58, "cells": 21, "ticker": 7, "highlight": 6, "thin ends": 5, "dot matrix": 3}
    ),
    Setting.SIGN: Lottery({"row": 65, "plate": 13, "dot matrix": 10, "segments": 10, "wide": 2}),
}
OTHER_SUBJECTS = Lottery(
    {"row": 89, "highlight": 2, "two scripts": 5, "cells": 2, "ticker": 1, "dot matrix": 1}
)


def random_subject(
    stock: Stock, language: Language, setting: Setting, length: int, rng: Generator
) -> Block:
    subjects = ENGLISH_SUBJECTS[setting] if language is ENGLISH else OTHER_SUBJECTS
    match subjects(rng) if language.readable else "row":
        case "cells":
            return displays.cells(stock, language, min(2 + length // 8, 5), rng)
        case "ticker":
            return displays.ticker(stock, language, length, rng)
        case "highlight":
            return displays.highlighted(stock, language, length, rng)
        case "thin ends":
            return displays.thin_ends(stock, length, rng)
        case "dot matrix":
            return displays.dot_matrix(stock, language, length, rng)
        case "segments":
            return displays.segments(stock, rng)
        case "plate":
            return displays.number_plate(stock, rng)
        case "wide":
            return displays.wide(stock, rng)
        case "two scripts":
            other = ENGLISH if rng.random() < 0.7 else stock.language(rng)
            rows = [random_row(stock, each, length // 2 + 1, rng) for each in (language, other)]
            return one_row(side_by_side(pick((rows, rows[::-1]), rng), [between(12, 22, rng)], " "))
    block = one_row(random_row(stock, language, length, rng))
    return block if setting is Setting.CAPTION else decorated(block, stock, language, setting, rng)


def decorated(
    block: Block, stock: Stock, language: Language, setting: Setting, rng: Generator
) -> Block:
    """With marks that are no part of the text: an underline, a stencil's bridges, an icon."""
    assert block.row is not None
    ink = block.ink
    if setting is Setting.SIGN and language is ENGLISH:
        if rng.random() < 0.08:
            ink = cv2.dilate(ink, disc(between(3, 4, rng)))
        if rng.random() < 0.025:
            for left, right in block.row.spans:
                ink[:, MARGIN + int(left + right) // 2 :][:, :2] = 0
    if rng.random() < 0.03:
        level = MARGIN + block.row.baseline + between(2, 7, rng)
        ink[level : level + between(1, 3, rng), MARGIN:-MARGIN] = 255
    if rng.random() < 0.05:
        symbol, font = stock.pictograms(1, rng)
        icon = typeset(symbol, font, rng)
        icon = replace(icon, text="", baseline=len(icon.ink) // 2 + 14)
        rows = [icon, block.row] if rng.random() < 2 / 3 else [block.row, icon]
        return one_row(side_by_side(rows, [between(7, 18, rng)], ""))
    return replace(block, ink=ink)
