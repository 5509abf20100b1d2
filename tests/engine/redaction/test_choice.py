"""Which words are hidden."""

import pytest

from linetrail.events import Kind
from linetrail.redaction.choice import choose
from linetrail.redaction.lives import Life, Lives
from linetrail.redaction.request import Redaction
from tests.support.private_text import words


def line(text, x=100, y=100, frame=0, **fields):
    right = x + 10 * max(len(text), 5)
    outline = (x, y), (right, y), (right, y + 20), (x, y + 20)
    fields |= {"words": words(text)} if text else {}
    return Life({frame: outline}, frame / 25, frame / 25, frame, text, **fields)


def hidden(lines, *match, **how):
    """For each line, the words whose middles are covered."""
    lives = Lives(dict(enumerate(lines, 1)), dict.fromkeys(range(100), (1280, 720)))
    chosen = choose(lives, Redaction(match, **how))
    return [
        " ".join(
            word.text
            for word in life.words
            if any(a < (word.start + word.end) / 2 < b for a, b in chosen.get(life, ()))
        )
        if life.text
        else life in chosen
        for life in lines
    ]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"\S+@\S+", "Write to jo@example.com today", "jo@example.com"),
        ("email", "Write to jo @ example. com today", "jo @ example. com"),
        ("email", "Write to jo©example.com today", "jo©example.com"),
        ("email", "Nothing private is here", ""),
        ("phone", "Call +44 (0)20 7946 0958 now", "+44 (0)20 7946 0958"),
        ("phone", "Call 555-O1l2 now", "555-O1l2"),
        ("phone", "Gate 12 opens at 10:45", ""),
        ("card", "Card 4111 11?1 1111 1111 expires soon", "4111 11?1 1111 1111"),
        (
            "card",
            "Card ４１１１１１１１１１１１１１１１ expires",
            "４１１１１１１１１１１１１１１１",
        ),
        ("url", "See example.org/a?b or www.a.museum now", "example.org/a?b www.a.museum"),
        ("url", "We left. It was late", ""),
        ("John Smith", "Ask JOHN SMITH or Jon Smith or Jane", "JOHN SMITH Jon Smith"),
        ("Zoë|Muller|Trà", "Ask Zoe, Müller or Trả today", "Zoe, Müller Trả"),
        (r"\d{4}", "BOSS has 12 of 2O24", "2O24"),
        ("[A-Z]{3}", "the BBC news", "BBC"),
    ],
)
def test_what_matches_or_nearly_does_is_hidden(pattern, text, expected):
    assert hidden([line(text)], pattern) == [expected]


def test_one_look_that_matched_is_enough():
    misread = line("Write to jo8examp1ecom today", readings={"rite to jo@example.com"})
    assert hidden([misread], "email") == ["jo8examp1ecom"]


def test_a_look_that_lost_a_space_does_not_take_the_next_word_along():
    read = line("Write to jane@example.com", readings={"Write tojane@example.com"})
    assert hidden([read], "email") == ["jane@example.com"]


def test_a_match_can_run_across_parts_of_a_row_and_across_rows():
    lines = [line("Card 4111"), line("1111 1111", x=220), line("1111 is yours", y=130)]
    assert hidden(lines, "card") == ["4111", "1111 1111", "1111"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Write to jo@example.com", "before Monday", ["jo@example.com", ""]),
        ("Write to jo@example.", "com before Monday", ["jo@example.", "com"]),
    ],
)
def test_a_match_ends_with_its_row_unless_the_word_goes_on(first, second, expected):
    assert hidden([line(first), line(second, y=130)], r"\S+@\S+") == expected


def test_pieces_of_a_match_are_hidden_in_its_place_and_at_the_edge():
    lines = [
        line("Mail jane.doe@example.com", frame=50),
        line("Mail jane.d", frame=10),  # being typed
        line("ample.com today", x=0, y=300, frame=60),
        line("Ask jane", y=500),
    ]
    assert hidden(lines, "email") == ["jane.doe@example.com", "jane.d", "ample.com", ""]


def test_in_a_script_without_spaces_only_part_of_a_word_is_hidden():
    life = line("请在明天以前拨打13812345678联系我们的办公室")
    lives = Lives({1: life}, {0: (1280, 720)})
    [(start, end)] = choose(lives, Redaction(("phone",)))[life]
    assert 12 / 43 < start < 16 / 43 and 27 / 43 < end < 31 / 43  # in half widths


def test_a_line_that_could_not_be_read_might_have_matched():
    assert hidden([line("Gate 12"), line("", y=300)], "email") == ["", True]


def test_subtitles_take_the_unread_rows_in_their_place_along():
    lines = [line("Hello", y=600, is_subtitle=True), line("", y=602, frame=9), line("EXIT")]
    lines += [line("", y=300), line("", y=602, kind=Kind.SCENE)]
    assert hidden(lines, subtitles=True) == ["Hello", True, "", False, False]


def test_chosen_tracks_alone_are_hidden():
    lines = [line("Gate 12"), line("Gate 13", y=300), line("", y=400)]
    assert hidden(lines, track_ids=frozenset({2})) == ["", "Gate 13", False]
    assert hidden(lines, track_ids=frozenset()) == ["", "", False]
    assert hidden(lines) == ["Gate 12", "Gate 13", True]
