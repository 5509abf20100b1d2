"""Draws the text that is no subtitle."""

from __future__ import annotations

import math
from dataclasses import replace

from linetrail.events import Kind, Point
from linetrail_training.subtitles.layout import CENTRE, LEFT, RIGHT, Layout, Path, Style


def _corner(layout: Layout, size: float) -> Style:
    rng, anchor = layout.rng, layout.rng.choice([LEFT, RIGHT])
    x = abs(anchor - rng.uniform(0.01, 0.16)) * layout.width
    y = abs(rng.choice([0, 0, 1]) - rng.uniform(0.03, 0.15)) * layout.height
    return Style(x, y, size, anchor, layout.overlay())


def _drift(vx: float, vy: float, start: float = 0) -> Path:
    return lambda time: (vx * (time - start), vy * (time - start))


def _hand_held(layout: Layout, reach: float) -> Path:
    x, y, rate = (layout.rng.uniform(0.5, 2.5) for _ in range(3))
    return lambda time: (reach * math.sin(rate * time + 3 * x), reach * math.sin(y * time) / 2)


def logo(layout: Layout) -> None:
    """It may be faint, and so be lost, found and misread."""
    rng, say = layout.rng, layout.say
    style = _corner(layout, layout.size(0.02, 0.08))
    rows = [rng.choice([say.title(1, 2), say.title(1, 3), say.address()])]
    rows += [say.title()] * (rng.random() < 0.2)
    if rng.random() < 0.5:
        layout.show(rows, 0, layout.seconds, style)
        return
    for start, end in layout.turns(lambda: layout.spread(0.1, 8), lambda: rng.choice([0, 0.5, 3])):
        layout.show([rng.choice([rows[0], rows[0], rows[0][1:]])], start, end, style)


def watermark(layout: Layout) -> None:
    """A credit, a notice or a cover's title, anywhere and throughout."""
    rng, say = layout.rng, layout.say
    text = rng.choice([say.title(1, 4), say.title(1, 4), say.address(), say.sentence(2, 6, 0)])
    style = Style(
        *layout.point(0.15, 0.05, 0.85, 0.97), layout.size(0.02, 0.14), kind=layout.overlay()
    )
    is_sentence = not text.istitle() and not text.isupper()
    if rng.random() < 0.4 and (
        layout.seconds > 8 or not is_sentence or style.y < layout.height / 2
    ):
        style.x = layout.width / 2
    elif rng.random() < 0.2:
        style.path, style.kind = _drift(rng.gauss(0, 30), rng.gauss(0, 10)), Kind.SCENE
    elif say.script == "unspaced":
        style.angle = math.pi / 2
    layout.show([text], 0, layout.seconds, style)


def notice(layout: Layout) -> None:
    """Small print along an edge, for a part of the video."""
    rng, say, size = layout.rng, layout.say, layout.size(0.018, 0.04)
    style = _corner(layout, size)
    if say.script == "unspaced":
        style.y, style.anchor, style.angle = (
            rng.uniform(0.03, 0.4) * layout.height,
            LEFT,
            math.pi / 2,
        )
    start = rng.choice([0, rng.uniform(0, layout.seconds)])
    end = start + layout.spread(2, 30)
    layout.show([say.sentence(3, 8, 0.2) for _ in range(rng.randint(1, 3))], start, end, style)


def flash(layout: Layout) -> None:
    """A cover picture, or a stray frame, which nobody can read."""
    rng, start = layout.rng, layout.rng.choice([0, layout.rng.uniform(0, layout.seconds)])
    style = Style(*layout.point(0.5, 0.1, 0.5, 0.95), layout.size(0.03, 0.1))
    layout.show([layout.say.sentence(4, 9, 0.5)], start, start + rng.uniform(0.04, 0.1), style)


def clock(layout: Layout) -> None:
    """A camera's clock, a score bug or a counter."""
    rng, say = layout.rng, layout.say
    style = _corner(layout, layout.size(0.02, 0.07))
    if rng.random() < 0.45:
        style.x, style.anchor = layout.width * rng.choice([0.5, rng.uniform(0.3, 0.7)]), CENTRE
    forms = ["{}:{}", "2031-04-05 12:{}:{}", "05/04/2031 Mon 09:{}:{} PM", "{}.{}", "{1}"]
    form = rng.choice([*forms, say.title(1, 2) + rng.choice([" {}:{}", ": {1}", " {1} kg"])])
    tick, first = rng.choice([1, 1, 1, 0.3, 3]), rng.randrange(10, 60)
    for n in range(math.ceil(layout.seconds / tick)):
        text = form.format(first, 10 + (first + n) % 50)
        layout.show([text], n * tick, n * tick + tick, replace(style, kind=layout.overlay()))
    for n in range(rng.choice([0, 2, 4])):
        x = style.x + (n + 1) * 5 * style.size * (1 if style.x < layout.width / 2 else -1)
        layout.show(
            [say.number() if n % 2 else say.title(1, 1)], 0, layout.seconds, replace(style, x=x)
        )


def signs(layout: Layout) -> None:
    """Signs, plates and packets, from a camera that stands, sways or passes."""
    rng, say = layout.rng, layout.say
    longest = rng.choice([1, 4, 40])
    for start, end in layout.turns(
        lambda: layout.spread(0.2, longest), lambda: layout.spread(0.1, 6)
    ):
        speed = layout.size(0.01, 0.5) * rng.choice([-1, 1])
        paths = (
            _drift(0, 0),
            _hand_held(layout, layout.size(0.003, 0.1)),
            _drift(speed * rng.random(), rng.gauss(0, abs(speed) / 2), start),
        )
        manner = rng.randrange(3)
        for _ in range(rng.choice([1, 1, 1, 2, 5])):
            kinds = [Kind.UNKNOWN, Kind.SCENE, Kind.FIXED, Kind.SCROLLING]
            kind = rng.choices(kinds, [3, 14, 0.5, 1] if manner else [10, 3, 1, 0])[0]
            angle = rng.gauss(0, rng.choice([0.005, 0.03, 0.15]))
            place = layout.point(0.08, 0.05, 0.92, 0.92)
            if kind is Kind.SCENE and rng.random() < 0.2:  # where a subtitle would be
                place = layout.point(0.47, 0.6, 0.53, 0.95)
            style = Style(*place, layout.size(0.015, 0.14), CENTRE, kind, angle, paths[manner])
            texts = (
                say.title(),
                say.title(1, 2),
                say.plate(),
                say.words(1, 1),
                say.sentence(1, 5, 0.1),
            )
            rows = rng.choices(texts, [4, 4, 4, 2, 1], k=rng.choice([1, 1, 1, 2, 3]))
            layout.show(rows, start + rng.random() * (end - start) / 3, end, style)


def lookalikes(layout: Layout) -> None:
    """Signs and addresses of the subtitles' size, some of them centred or beside their lane."""
    rng, say, lane = layout.rng, layout.say, layout.lane
    size = lane.size * layout.spread(0.7, 1.4) if lane else layout.size(0.03, 0.08)
    address = say.address() if rng.random() < 0.3 else ""
    for n, span in enumerate(
        layout.turns(lambda: layout.spread(0.5, 5), lambda: layout.spread(0.2, 5))
    ):
        if not (address and n):
            x, y = layout.point(0.1, 0.08, 0.9, 0.65)
            style = Style(rng.choice([x, x, layout.width / 2]), y, size)
            style.kind = layout.overlay() if address else rng.choice([Kind.UNKNOWN, Kind.SCENE])
        if lane and style.kind is Kind.SCENE and rng.random() < 0.4:
            style.y = lane.y - lane.size * rng.uniform(1.3, 4)
        layout.show([address or say.title(1, 3)], *span, style)


def hoardings(layout: Layout) -> None:
    """Boards beside a pitch, and displays, whose words take turns in one place."""
    rng, say = layout.rng, layout.say
    texts = [rng.choice([say.title(1, 3, 0.7), say.title(1, 2), say.address()]) for _ in range(4)]
    x, y = layout.point(0.15, 0.1, 0.85, 0.7)
    path, copies = _hand_held(layout, layout.size(0.001, 0.15)), rng.choice([1, 1, 3])
    style = Style(x, y, layout.size(0.02, 0.1), angle=rng.gauss(0, 0.04), path=path)
    for start, end in layout.turns(lambda: layout.spread(0.3, 6), lambda: rng.choice([0, 0.3, 2])):
        rows = rng.sample(texts, rng.choice([1, 1, 2]))
        for n in range(copies):
            kind = rng.choices([Kind.SCENE, Kind.UNKNOWN, Kind.FIXED], [5, 3, 1])[0]
            layout.show(
                rows,
                start,
                end,
                replace(style, x=x + (n - copies // 2) * 11 * style.size, kind=kind),
            )


def lower_thirds(layout: Layout) -> None:
    """Names, roles and headlines."""
    rng, say = layout.rng, layout.say
    style = Style(*layout.point(0.03, 0.66, 0.28, 0.88), layout.size(0.03, 0.08), LEFT)
    if rng.random() < 0.2:
        style.x, style.anchor = rng.choice([(0.9 * layout.width, RIGHT), (style.x * 3, LEFT)])
    capitals, words = rng.choice([0, 1, 1]), rng.choice([2, 3, 7])
    if rng.random() < 0.2:
        style.x, style.anchor = rng.choice([0.5, rng.uniform(0.4, 0.6)]) * layout.width, CENTRE
    for draw in (logo, clock):  # a broadcaster's other graphics
        if rng.random() < 0.4:
            draw(layout)
    for start, end in layout.turns(lambda: layout.spread(2.5, 25), lambda: rng.choice([0, 0.4, 8])):
        style.kind = layout.overlay()
        layout.show([say.title(2, words, capitals)], start, end, style)
        if rng.random() < 0.7:
            role = rng.choice([say.title(1, 7, capitals), say.sentence(2, 8, 0).capitalize()])
            small = replace(
                style, y=style.y + 1.1 * style.size, size=style.size * rng.uniform(0.5, 1)
            )
            layout.show([role], start + rng.choice([0, 0, 0.3]), end, small)


def title_cards(layout: Layout) -> None:
    """Credits and titles in the middle of the picture, or a name beside whoever has entered."""
    rng, say = layout.rng, layout.say
    style = Style(*layout.point(0.5, 0.25, 0.5, 0.6), layout.size(0.03, 0.13))
    if rng.random() < 0.3:
        style.x, style.angle = (
            rng.uniform(0.1, 0.9) * layout.width,
            math.pi / 2 * (say.script == "unspaced"),
        )
    capitals, pause = rng.choice([0, 0.5, 1]), rng.choice([0, 0.5, 30]) + 30 * style.angle
    for start, end in layout.turns(lambda: layout.spread(1.5, 6), lambda: pause):
        rows = [say.title(1, 5, capitals) for _ in range(rng.choice([1, 1, 2, 2, 3, 5]))]
        if pause > 1 and rng.random() < 0.4:  # a lone greeting or farewell
            rows = [say.sentence(2, 5, 1)]
        layout.show(rows, start, end, replace(style, kind=layout.overlay()))


def slides(layout: Layout) -> None:
    rng, say, size = layout.rng, layout.say, layout.size(0.025, 0.07)
    anchor, x = rng.choice([(LEFT, rng.uniform(0.04, 0.15))] * 3 + [(CENTRE, 0.5)])
    title = Style(*layout.point(x, 0.07, x, 0.25), size * rng.uniform(1, 1.9), anchor)
    body = replace(title, y=title.y + rng.uniform(0.1, 0.3) * layout.height, size=size)
    spacing, stops, pace = layout.spread(1, 3), rng.choice([0, 1]), layout.spread(1.5, 15)
    room = int((0.92 * layout.height - body.y) / size / 1.3 / spacing) + 1
    most, marker = max(min(room, rng.randint(1, 9)), 1), rng.choice(["", "", "• ", "- ", "1. "])
    if title_stays := rng.random() < 0.2:
        layout.show(
            [say.title(2, 4, 0.1)], 0, layout.seconds, replace(title, kind=layout.overlay())
        )
    turns = layout.turns(lambda: pace * rng.uniform(0.6, 1.5), lambda: rng.choice([0, 0, 1]))
    for start, end in turns:
        title.kind = body.kind = rng.choice([Kind.UNKNOWN, Kind.FIXED])
        if not title_stays:
            layout.show([rng.choice([say.title(1, 5, 0.1), say.words(2, 5)])], start, end, title)
        builds, count = rng.random() < 0.3, rng.randint((most + 1) // 2, most)
        for n in range(count):
            numbers = f"{say.number()} {say.number()}"
            text = rng.choices([say.sentence(2, 10, stops), say.title(), numbers], [7, 2, 1])[0]
            delay = builds * (end - start) * (n + 1) / (count + 2)
            layout.show([marker + text], start + delay, end, body, n * spacing)


def terminal(layout: Layout) -> None:
    """Rows come at the bottom. Once the window is full, they push the others up."""
    rng, say, size = layout.rng, layout.say, layout.size(0.018, 0.05)
    x, y = layout.point(0.005, 0.03, rng.choice([0.03, 0.3]), 0.4)
    depth, there = (
        rng.randint(4, max(min(int((layout.height - y) / size / 1.3), 16), 4)),
        rng.randint(0, 8),
    )
    starts = [0.0] * there + [t for t, _ in layout.turns(lambda: layout.spread(0.2, 5), lambda: 0)]

    def pushed(time: float) -> Point:
        return 0, -1.3 * size * sum(start <= time for start in starts[depth:])

    for n, (start, end) in enumerate(
        zip(starts, starts[depth:] + [math.inf] * depth, strict=False)
    ):
        text = rng.choice([say.code(), say.code(), say.sentence(2, 9, 0.1)])
        kind = rng.choice([Kind.UNKNOWN, Kind.FIXED, Kind.SCROLLING])
        layout.show([text], start, end, Style(x, y, size, LEFT, kind, path=pushed), n)


def programme_window(layout: Layout) -> None:
    """Small labels and rows, some of which change while the rest stay."""
    rng, say, size = layout.rng, layout.say, layout.size(0.012, 0.04)
    for start, end in layout.turns(lambda: layout.spread(0.5, 30), lambda: 0):
        for _ in range(rng.randint(3, 12)):
            kind = rng.choice([Kind.UNKNOWN, Kind.FIXED])
            style = Style(
                *layout.point(0, 0.02, 0.8, 0.95), size * rng.uniform(0.8, 1.4), LEFT, kind
            )
            texts = say.title(1, 3, 0.1), say.sentence(2, 12, 0.5), say.number(), say.code()
            span = (
                sorted(rng.uniform(start, end) for _ in "ab")
                if rng.random() < 0.3
                else (start, end)
            )
            layout.show(rng.choices(texts, k=rng.choice([1, 1, 2, 4])), span[0], span[1], style)


def roll(layout: Layout) -> None:
    """Rolling credits, a scrolled page, or a ticker."""
    rng, say, size = layout.rng, layout.say, layout.size(0.025, 0.06)
    is_ticker, speed = rng.random() < 0.5, layout.size(0.08, 0.3)
    seconds = (layout.width if is_ticker else layout.height) / speed
    step = 18 if is_ticker else rng.choice([1.5, 3, 6])
    for start, _ in layout.turns(lambda: step * size / speed * rng.choice([1, 1, 2]), lambda: 0):
        text = rng.choice([say.title(2, 3), say.sentence(3, 8, 0.3)])
        if is_ticker:
            style = Style(layout.width, 0.94 * layout.height, size, path=_drift(-speed, 0, start))
        else:
            style = Style(layout.width / 2, layout.height, size, path=_drift(0, -speed, start))
        style.kind = rng.choice([Kind.SCROLLING, Kind.SCROLLING, Kind.SCENE])
        layout.show([text], start, start + seconds, style)


def scrolled_page(layout: Layout) -> None:
    """Paragraphs between pictures, which are scrolled either way in jerks."""
    rng, say, size = layout.rng, layout.say, layout.size(0.018, 0.05)
    x = rng.uniform(0.03, 0.4) * layout.width
    for start, end in layout.turns(lambda: layout.spread(0.5, 6), lambda: layout.spread(0.1, 2)):
        speed, rest = layout.size(0.1, 0.6) * rng.choice([-1, -1, 1]), rng.uniform(start, end)
        path, y = _drift(0, speed, rest), rng.uniform(0.1, 0.9) * layout.height
        style = Style(x, y, size, LEFT, rng.choice(list(Kind)))
        style.path = rng.choice([path, _until(path, rest)])
        rows = [say.sentence(4, 12, 0.4) for _ in range(rng.randint(1, 4))]
        layout.show(rows, start, min(end, start + layout.height / abs(speed)), style)


def _until(path: Path, rest: float) -> Path:
    return lambda time: path(min(time, rest))


def waiting_ticker(layout: Layout) -> None:
    """Its headline comes in from the right, waits, and goes on."""
    rng, size = layout.rng, layout.size(0.025, 0.06)
    x, y = layout.point(0.3, 0.88, 0.7, 0.98)
    for start, end in layout.turns(lambda: layout.spread(2, 8), rng.random):
        path = _drift(-rng.choice([0, 0.3, 1]) * size, 0, start)
        style = Style(x, y, size, kind=Kind.SCROLLING, path=path)
        layout.show([layout.say.sentence(4, 9, 0).capitalize()], start, end, style)


CLUTTER = {
    logo: 6,
    watermark: 4,
    notice: 1.5,
    flash: 1.5,
    clock: 3,
    signs: 8,
    lookalikes: 6,
    hoardings: 3,
    lower_thirds: 5,
    title_cards: 3,
    slides: 7,
    terminal: 2,
    programme_window: 1.5,
    roll: 1.5,
    scrolled_page: 2,
    waiting_ticker: 1,
}
