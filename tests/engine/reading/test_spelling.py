from dataclasses import replace

import pytest

from linetrail.reading.direction import in_logical_order
from linetrail.reading.readings import Reading
from linetrail.reading.spacing import with_measured_spaces
from tests.engine.reading.signs import read_caption, spelt


@pytest.mark.parametrize(
    ("seen", "at", "other", "meant"),
    [
        ("AB1O4", 3, "0", "AB104"),
        ("12.O5", 3, "0", "12.05"),
        ("2202l912", 4, "1", "22021912"),
        ("LSI5 EBC", 2, "1", "LS15 EBC"),
        ("H0TEL", 1, "O", "HOTEL"),
        ("the FBl said", 6, "I", "the FBI said"),
        ("oh no", 0, "O", "Oh no"),
        ("GIobal", 1, "l", "Global"),
        ("and l said", 4, "I", "and I said"),
        ("不准再看別人", 4, "别", "不准再看别人"),
    ],
)
def test_neighbours_settle_a_doubt_but_do_not_overrule_a_sure_character(seen, at, other, meant):
    assert spelt(seen, **{f"at{at}": {seen[at]: 0.7, other: 0.3}}).text == meant
    assert spelt(seen).text == seen


@pytest.mark.parametrize(
    ("text", "at", "other"), [("KO05", 2, "O"), ("2 l of milk", 2, "I"), ("這是別人的書", 2, "别")]
)
def test_a_doubt_that_neighbours_cannot_settle_keeps_the_best_choice(text, at, other):
    assert spelt(text, **{f"at{at}": {text[at]: 0.7, other: 0.3}}).text == text


def test_a_capital_and_a_bar_is_an_acronym_unless_it_is_a_name_or_opens_a_sentence():
    assert spelt("known as Al or the Ul of it").text == "known as AI or the UI of it"
    assert spelt("Al final, with Al Gore").text == "Al final, with Al Gore"


@pytest.mark.parametrize("family", ["LiberationSans", "LiberationSansNarrow"])
@pytest.mark.parametrize(
    "text", ["We'll tell Iain to look at the hill.", "It will lift a little if I fill it."]
)
def test_italics_keep_their_spaces_and_their_capitals(family, text):
    assert read_caption(text, family, "Italic").text == text


@pytest.mark.parametrize(
    ("text", "family"),
    [
        ("4111 1021 5873 11", "NotoSans"),
        ("118211", "NotoSans"),
        ("你来了\u3000我们就走吧", "NotoSansCJK"),
    ],
)
def test_evenly_set_characters_have_a_space_only_at_a_longer_step(text, family):
    assert read_caption(text, family, "Bold").text.split() == text.split()


def test_the_loose_digits_of_a_display_are_one_number():
    loose = [replace(c, space=0.7) for c in spelt("1021").characters]
    assert Reading.of(with_measured_spaces(loose, 4 * 28)).text == "1021"


@pytest.mark.parametrize(
    ("shown", "typed"),
    [
        ("םלוע םולש", "שלום עולם"),
        (".רקובב 7:45 העשב", "בשעה 7:45 בבוקר."),
        ("ديدجلا iPhone 15 فتاه", "هاتف iPhone 15 الجديد"),
        ("Gate 12", "Gate 12"),
    ],
)
def test_text_that_was_read_from_the_left_comes_in_logical_order(shown, typed):
    assert Reading.of(in_logical_order(list(spelt(shown).characters))).text == typed
