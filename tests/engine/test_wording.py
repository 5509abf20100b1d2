import pytest

from linetrail.wording import same_words, wording_key

SAME = [
    ("Gate 12", "GATE12"),
    ("ＡＢ１２", "AB12"),
    ("А123ВС", "A123BC"),
    ("Москва", "МОСКВА"),
    ("ΟΔΟΣ", "οδος"),
    ("Illinois", "l|Iinois"),
    ("Wait, what.", "Wait. what"),
    ("−8.7", "- 8.7"),
    ("l’Italie", "I'Italie"),
    ("Straße", "STRASSE"),
]
DIFFERENT = [
    ("Departs 10:45", "Departs 10:55"),
    ("-8.7", "8.7"),
    ("Out -8.7", "Out 8.7"),
    ("+8", "8"),
    ("36.8", "368"),
    (".5", "5"),
    ("1:05", "105"),
    ("50%", "50"),
    ("You knew?", "You knew"),
    ("AB12CDE", "AB12CDF"),
    ("ABI 123", "ABL 123"),
    ("fail", "fall"),
    ("O1", "01"),
    ("I1", "11"),
    ("KÖ", "KO"),
    ("It is safe", "It is not safe"),
]


@pytest.mark.parametrize(("a", "b"), SAME)
def test_forms_of_one_wording_are_the_same_and_share_a_key(a, b):
    assert same_words(a, b) and same_words(b, a)
    assert wording_key(a) == wording_key(b)


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_one_letter_digit_or_sign_makes_another_text(a, b):
    assert not same_words(a, b) and not same_words(b, a)
