from itertools import product

import pytest

from linetrail import Engine, Options
from linetrail.events import Sighting, TextReading, Track
from linetrail.options.patterns import compile_pattern
from linetrail.reading import Reader
from linetrail.reading.characters import Character
from linetrail.reading.readings import Reading
from linetrail.reading.scripts import LATIN
from linetrail.reading.steering import MOST_TRIED, alternatives, steered
from tests.support.clips import clip, sign

PLATE = r"^[A-Z]{2}\d\d ?[A-Z]{3}$"


def reading(text, doubts=None, spaces=None):
    """`doubts` has a character's probability and rivals, by its place among the characters."""
    characters = []
    for symbol in text:
        if symbol == " ":
            characters[-1] = characters[-1]._replace(space=1.0)
            continue
        place = len(characters)
        probability, rivals = (doubts or {}).get(place, (0.999, {}))
        space = (spaces or {}).get(place, 0.0)
        characters.append(Character(symbol, probability, place / 2, space, 0, (*rivals.items(),)))
    return Reading(characters)


def steer(read, *patterns):
    return steered(read, [compile_pattern(pattern) for pattern in patterns], LATIN).text()


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (reading("A812 CDE", {1: (0.7, {"3": 0.2, "R": 0.02, "B": 0.08})}), "AB12 CDE"),
        (reading("A8I2 CDE", {1: (0.6, {"B": 0.4}), 2: (0.7, {"1": 0.3})}), "AB12 CDE"),
        (reading("IAB12 CDE", {0: (0.6, {})}), "AB12 CDE"),
        (reading("AB12 CDE", spaces={0: 0.6}), "AB12 CDE"),
    ],
    ids=["a rival", "two rivals", "a doubtful character", "a doubtful space"],
)
def test_a_pattern_chooses_among_the_readers_doubts(read, expected):
    assert read.text() != expected
    assert steer(read, PLATE) == expected


@pytest.mark.parametrize(
    "read",
    [
        reading("A812 CDE", {1: (0.96, {"B": 0.04})}),
        reading("A812 CDE", {1: (0.6, {"3": 0.4})}),
        reading("A B12 CDE"),
        reading("AB1 CDE", {2: (0.5, {"7": 0.5})}),
        reading("A8S2 CDE", {1: (0.9, {"B": 0.1}), 2: (0.9, {"5": 0.1})}),
        reading("A812 CDE", {1: (0.5, {"R": 0.2, "B": 0.3})}),
        reading("AB12 CDE", {1: (0.5, {"R": 0.45})}),
    ],
    ids=["clear", "no such rival", "a clear space", "missing", "unlikely", "a toss-up", "a match"],
)
def test_nothing_is_invented_or_overruled(read):
    assert steer(read, PLATE) == read.text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("LSI5 EBC", "LS15 EBC"),
        ("0K2O ABC", "OK20 ABC"),
        ("SCOOTER", "SCOOTER"),  # no digit was read
        ("ROOI5ABCD", "ROOI5ABCD"),  # it is a part of a word
        ("10I5 0BC", "10I5 0BC"),  # too much would change
    ],
)
def test_a_pattern_tells_apart_the_letters_and_digits_of_a_code_that_are_drawn_alike(
    text, expected
):
    assert steer(reading(text), PLATE.strip("^$")) == expected


def test_steering_makes_no_match_of_a_part_of_a_longer_number():
    assert steer(reading("12S4", {2: (0.6, {"5": 0.4})}), r"\d{4}") == "1254"
    assert steer(reading("12S46", {2: (0.6, {"5": 0.4})}), r"\d{4}") == "12S46"


def test_one_pattern_does_not_undo_the_match_of_another():
    read = reading("5O", {1: (0.6, {"0": 0.4})})
    assert steer(read, r"\d\d") == "50"
    assert steer(read, r"\d\d", "O") == steer(read, "O", r"\d\d") == "5O"


def test_alternatives_come_once_each_and_the_likeliest_first():
    odds = [{"a": 0.6, "b": 0.3, "c": 0.1}, {"d": 0.7, "e": 0.3}]
    doubts = {0: (0.6, {"b": 0.3, "c": 0.1}), 1: (0.7, {"e": 0.3})}
    ranked = sorted(product(*odds), key=lambda pair: -odds[0][pair[0]] * odds[1][pair[1]])
    assert [r.shown for r in alternatives(reading("ad", doubts))] == list(map("".join, ranked))


def test_the_search_is_bounded_however_many_doubts_there_are():
    read = reading("a" * 60, dict.fromkeys(range(60), (0.5, {"b": 0.5})))
    assert len(list(alternatives(read))) == MOST_TRIED + 1


def test_named_patterns_steer_pictures_and_tracks(monkeypatch):
    def unsure_of_b(reader, strip):
        doubt = {"symbol": "8", "probability": 0.88, "rivals": (("B", 0.12),)}
        characters = read(reader, strip).characters
        return Reading(c._replace(**doubt) if c.symbol == "B" else c for c in characters)

    read = Reader.read
    monkeypatch.setattr(Reader, "read", unsure_of_b)
    engine, options = Engine(reader_model="linetrail"), Options(patterns={"plate": PLATE})
    assert engine.detect(sign("AB42 CDE"), Options(read=True)).lines[0].text == "A842 CDE"
    assert engine.detect(sign("AB42 CDE"), options).lines[0].values == {"plate": "AB42 CDE"}
    events = engine.track(clip("mp4", texts=("AB42 CDE",)), options)
    texts = {type(e): e.text for e in events if isinstance(e, TextReading | Track | Sighting)}
    assert texts == dict.fromkeys([TextReading, Track, Sighting], "AB42 CDE")
