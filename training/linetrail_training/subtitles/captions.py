"""Draws subtitles, in the ways that they are set."""

from __future__ import annotations

import math
from dataclasses import replace

from linetrail.events import Kind, Point
from linetrail_training.subtitles.layout import CENTRE, LEFT, RIGHT, Layout, Style
from linetrail_training.subtitles.wordings import Wordings

STRIP_ROWS = 1.8, 4  # the height, in thicknesses, of a picture that is cut down to its subtitles


def _lane(layout: Layout, size: float) -> Style:
    rng = layout.rng
    lanes = (0.78, 0.975), (0.55, 0.82), (0.35, 0.6), (0.04, 0.2)
    shares = [4, 9, 2, 0.5] if layout.height > layout.width else [16, 2, 0.7, 0.7]
    top, bottom = rng.choices(lanes, shares)[0]
    x, y = layout.point(0.49, top, 0.51, bottom)
    y = min(y, layout.height - 0.6 * size)
    layout.lane = Style(x, y, size, CENTRE, is_subtitle=True)
    if rng.random() < 0.08:
        layout.lane.x, layout.lane.anchor = rng.uniform(0.04, 0.2) * layout.width, LEFT
    return layout.lane


def dialogue(layout: Layout) -> None:
    rng, say = layout.rng, layout.say
    lane = _lane(layout, layout.size(0.022, 0.085))
    if rng.random() < 0.05:
        layout.height = round(lane.size * rng.uniform(*STRIP_ROWS))
        lane.y = layout.height * rng.uniform(0.4, 0.7)
    stops = rng.choice([0, 0, 0.1, 1] if say.script == "unspaced" else [0, 0.4, 0.9, 1, 1])
    most_words = max(min(round(layout.width / lane.size / 3), rng.randint(5, 16)), 3)
    in_capitals, two_rows = rng.random() < 0.1, rng.choice([0, 0, 0.3, 0.6])
    is_bilingual, by_speakers = rng.random() < 0.12, rng.random() < 0.16
    is_scattered, interruptions = rng.random() < 0.5, rng.choice([0, 0, 0, 0.2])
    pace, quiet = layout.spread(0.8, 3.5), rng.choice([0, 0.1, 0.3, 0.9])
    step = f"{say.words(1, 3).capitalize()} {{}} of 9" if rng.random() < 0.08 else ""
    slide = lane.size * rng.uniform(0.5, 2.5) if rng.random() < 0.08 else 0

    def pause() -> float:
        return layout.spread(1, 20) if rng.random() < quiet else rng.choice([0, 0.08, rng.random()])

    rows: list[str] = []
    for n, (start, end) in enumerate(layout.turns(lambda: pace * layout.spread(0.3, 2), pause)):
        words = min(max(round((end - start) * rng.uniform(1.5, 5)), 1), most_words)
        if not rows or rng.random() > 0.04:
            count = 1 + (end - start > 1 and rng.random() < two_rows) * rng.choice([1] * 9 + [2])
            rows = [say.sentence((words + 1) // 2, words, stops) for _ in range(count)]
        is_odd = n > 0 and not by_speakers and rng.random() < 0.05
        if step or is_odd:
            rows = [step.format(n) or rng.choice([say.number(), say.address(), say.title(1, 2)])]
        rows = [row.upper() for row in rows] if in_capitals else rows

        def entrance(time: float, start: float = start) -> Point:
            return 0, slide * (time <= start)

        style = replace(lane, kind=layout.overlay(), path=entrance)
        if by_speakers and is_scattered:
            style.x, style.y = layout.point(0.18, 0.15, 0.82, 0.85)
        elif by_speakers:
            style.x = layout.width * (0.5 + (-1) ** n * rng.uniform(0.15, 0.27))
            style.y -= rng.uniform(0, rng.choice([0.1, 0.5])) * lane.y
        elif not is_odd and rng.random() < 0.04:
            style.y = layout.height * rng.uniform(0.08, rng.choice([0.2, 0.8]))
        if len(rows) == 2 and style.anchor == CENTRE and rng.random() < 0.1:
            _side_by_side(layout, rows, start, end, style)
        else:
            layout.show(rows, start, end, style, 1 - len(rows) - is_bilingual)
        if rng.random() < interruptions and lane.y > 0.6 * layout.height:  # a second voice
            above, delay = replace(style, y=rng.uniform(0.06, 0.2) * layout.height), rng.random()
            layout.show([say.sentence(1, words, 1)], start + delay, end + delay, above)
        if is_bilingual:
            translation = Wordings(rng, "latin").sentence(words, words + 3, 1)
            layout.show([translation], start, end, replace(style, size=0.6 * lane.size), -0.3)


def _side_by_side(
    layout: Layout, halves: list[str], start: float, end: float, style: Style
) -> None:
    space = style.size * layout.spread(0.5, 5)
    for text, anchor, x in zip(halves, (RIGHT, LEFT), (-space, space), strict=True):
        half = replace(style, x=style.x + x, anchor=anchor)
        layout.show([text[: round(0.6 * layout.width / style.size)].strip()], start, end, half)


def lone_cue(layout: Layout) -> None:
    rng, lane = layout.rng, _lane(layout, layout.size(0.03, 0.08))
    lane.y, lane.kind = rng.uniform(0.72, 0.95) * layout.height, layout.overlay()
    start = rng.choice([0, rng.uniform(0, 0.7 * layout.seconds)])
    rows = [layout.say.sentence(2, 10, 0.7) for _ in range(rng.choice([1, 1, 2]))]
    if len(rows) == 2 and lane.anchor == CENTRE and rng.random() < 0.3:
        _side_by_side(layout, rows, start, start + rng.uniform(1, 5), lane)
    else:
        layout.show(rows, start, start + rng.uniform(1, 5), lane, 1 - len(rows))


def headed(layout: Layout) -> None:
    """A speaker's name or a heading stays over the cues that follow each other under it."""
    rng, say, lane = layout.rng, layout.say, _lane(layout, layout.size(0.035, 0.08))
    for start, end in layout.turns(lambda: rng.uniform(1, 6), lambda: rng.uniform(0, 0.5)):
        style, change = replace(lane, kind=layout.overlay()), rng.uniform(0.25, 0.75)
        if end - start < 3:
            layout.show([say.sentence(3, 8, 1)], start, end, style)
            continue
        layout.show(
            [rng.choice([say.title(1, 1) + ":", say.sentence(3, 6, 0)])], start, end, style, -1
        )
        middle, word = start + change * (end - start), say.title(1, 1, 0)
        for span in (start, middle), (middle, end):
            text = rng.choice([say.sentence(2, 7, 1), f"{word} {say.number()}"])
            layout.show([text], *span, style)


def word_by_word(layout: Layout) -> None:
    rng, lane = layout.rng, _lane(layout, layout.size(0.04, 0.14))
    lane.y = rng.choice([lane.y, rng.uniform(0.4, 0.85) * layout.height])
    most, in_capitals, pace = rng.choice([1, 1, 2, 3]), rng.random() < 0.5, rng.uniform(0.25, 0.6)
    turns = layout.turns(
        lambda: most * pace * rng.uniform(0.6, 1.4), lambda: rng.choice([0, 0, 0.2])
    )
    for start, end in turns:
        text = layout.say.sentence(1, most, 0.15)
        style = replace(lane, kind=layout.overlay())
        layout.show([text.upper() if in_capitals else text], start, end, style)


def columns(layout: Layout) -> None:
    rng, say = layout.rng, Wordings(layout.rng, "unspaced")
    x, y = layout.point(*rng.choice([(0.04, 0.1, 0.15, 0.2), (0.85, 0.1, 0.96, 0.2)]))
    place = rng.choice([(x, y, LEFT), (x, layout.height / 2, CENTRE)])
    lane = Style(*place[:2], layout.size(0.04, 0.08), place[2], angle=math.pi / 2, is_subtitle=True)
    for start, end in layout.turns(lambda: rng.uniform(1.2, 4), rng.random):
        layout.show([say.words(3, 7)], start, end, replace(lane, kind=layout.overlay()))


def roll_up(layout: Layout) -> None:
    rng, size, depth = layout.rng, layout.size(0.035, 0.065), layout.rng.randint(2, 3)
    starts = [start for start, _ in layout.turns(lambda: rng.uniform(1.2, 3), lambda: 0)]
    x, y = layout.point(0.06, 0.8, 0.2, 0.94)
    in_capitals = rng.random() < 0.6

    def risen(time: float) -> Point:
        return 0, -1.3 * size * sum(min(max((time - start) * 4, 0), 1) for start in starts)

    for n, (start, end) in enumerate(
        zip(starts, starts[depth:] + [math.inf] * depth, strict=False)
    ):
        kind = rng.choice([Kind.SCROLLING, Kind.SCROLLING, Kind.FIXED, Kind.SCENE, Kind.UNKNOWN])
        text = layout.say.sentence(3, 7, 0.5)
        style = Style(x, y, size, LEFT, kind, path=risen, is_subtitle=True)
        layout.show([text.upper() if in_capitals else text], start, end + 0.1, style, n + 1)


def building_up(layout: Layout) -> None:
    """A caption of whole sentences in the body of the picture, whose rows come one by one."""
    rng, say = layout.rng, layout.say
    style = Style(
        *layout.point(0.01, 0.15, 0.25, 0.7), layout.size(0.04, 0.1), LEFT, is_subtitle=True
    )
    for start, end in layout.turns(lambda: layout.spread(4, 30), lambda: layout.spread(0.3, 10)):
        style.kind = Kind.FIXED
        for row in range(rng.randint(2, 3)):
            delay = rng.uniform(0.6, 3) * (row > 0)
            layout.show(
                [say.sentence(5 - row, 9, 0.6).removesuffix(".")], start + delay, end, style, row
            )


CAPTIONS = {
    dialogue: 24,
    lone_cue: 7,
    word_by_word: 4,
    headed: 2,
    roll_up: 2,
    columns: 1,
    building_up: 4,
}
