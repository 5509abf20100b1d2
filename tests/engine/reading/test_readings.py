import pytest

from tests.engine.reading.signs import spelt


@pytest.mark.parametrize("text", ["Al", "call me Al now", "Cl", "l'Italie", "P0X", "AB1O4", "-8.7"])
def test_no_rule_overrules_the_reader(text):
    assert spelt(text).text() == text
    assert spelt(text).confidence == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("shown", "typed"),
    [
        ("םלוע םולש", "שלום עולם"),
        (".רקובב 7:45 העשב", "בשעה 7:45 בבוקר."),
        ("ديدجلا iPhone 15 فتاه", "هاتف iPhone 15 الجديد"),
        ("(םלוע) םולש", "שלום (עולם)"),
        ("ديدجلا (1", "1) الجديد"),
        ("Gate 12", "Gate 12"),
    ],
)
def test_text_that_was_read_from_the_left_comes_in_the_order_typed(shown, typed):
    assert spelt(shown).text() == typed


@pytest.mark.parametrize(
    ("read", "language", "meant"),
    [
        ("A вoт и TOPT", "Latin", "А вот и ТОРТ"),
        ("Oткpoйтe фaйл PDF", "Latin", "Откройте файл PDF"),
        ("A sign says зaкpытo today", "Latin", "A sign says закрыто today"),
        ("TOPT", "Latin", "TOPT"),
        ("TOPT", "Cyrillic", "ТОРТ"),
        ("NAI", "Greek", "ΝΑΙ"),
        ("Gate 12", "Cyrillic", "Gate 12"),
    ],
)
def test_letters_that_look_alike_follow_their_word_their_line_or_the_language(
    read, language, meant
):
    assert spelt(read).text(language) == meant


def test_words_share_out_the_line():
    first, second = spelt("to harbour").words()
    assert (first.text, first.start, second.text, second.end) == ("to", 0, "harbour", 1)
    assert first.end == second.start == pytest.approx(0.25)
