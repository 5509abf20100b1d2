import pytest
from markdown_it import MarkdownIt

from linetrail.events import Kind
from linetrail.export import save
from tests.engine.export.records import track
from tests.engine.text.scenes import filmed


@pytest.fixture
def transcript(tmp_path):
    """The paragraphs and headings of the file, after its title."""

    def transcript(tracks, seconds=12, **motion):
        save(filmed(tracks, seconds, **motion), tmp_path / "talk.md", source="talk.mp4")
        title, *parts = (tmp_path / "talk.md").read_text("utf-8").strip().split("\n\n")
        assert title == "# talk.mp4"
        return parts

    return transcript


def flush(rows, start, end, left=80, top=200, height=24, **fields):
    """Rows that share a left edge."""
    return [
        track(
            text,
            start,
            end,
            left + len(text) * height / 4,
            top + n * 1.3 * height,
            height,
            **fields,
        )
        for n, text in enumerate(rows)
    ]


def test_columns_are_read_one_after_the_other_with_their_rows_joined(transcript):
    title = track("Tides", 1, 5, x=560, y=80, height=50)
    left = flush(["The moon pulls the sea", "toward itself twice in", "every day."], 1, 5)
    right = flush(["The sun does the same,", "but half as strongly."], 1, 5, left=700, top=180)
    assert transcript([*right, *left, title]) == [
        "## 0:00:01",
        "Tides",
        "The moon pulls the sea toward itself twice in every day.",
        "The sun does the same, but half as strongly.",
    ]


def test_a_slide_that_builds_up_comes_once_in_its_final_state(transcript):
    points = ["• Boats leave at dawn", "• Nets dry by noon", "• Fish sells by dusk"]
    rows = [flush([text], 2 + 2 * n, 9, top=200 + 32 * n)[0] for n, text in enumerate(points)]
    title = flush(["The fishing day"], 1, 9, top=80, height=40)
    assert transcript([*title, *rows]) == ["## 0:00:01", "The fishing day", *points]


def slide(name, start, end):
    return [
        t
        for n in range(4)
        for t in flush([f"{name} {'abcd'[n] * 4}"], start, end, top=200 + 90 * n)
    ]


def test_a_slide_that_is_shown_again_is_written_once(transcript):
    parts = transcript([*slide("Autumn", 0, 4), *slide("Winter", 4, 8), *slide("Autumn", 8, 12)])
    assert [part for part in parts if part.startswith("#")] == ["## 0:00:00", "## 0:00:04"]
    assert parts.count("Autumn aaaa") == 1


def test_slides_that_differ_only_in_a_number_are_all_written(transcript):
    parts = transcript([*slide("Experiment 1", 0, 4), *slide("Experiment 2", 4, 8)])
    assert "Experiment 1 dddd" in parts and "Experiment 2 dddd" in parts


def test_hebrew_columns_are_read_from_the_right(transcript):
    right, left = ["הרכבת יוצאת מחר", "בבוקר מן התחנה"], ["הספינה מגיעה היום", "בערב אל הנמל"]
    parts = transcript([*flush(left, 1, 5), *flush(right, 1, 5, left=700)])
    assert parts[1:] == [" ".join(right), " ".join(left)]


def test_a_title_that_stays_heads_the_first_of_its_slides(transcript):
    title = flush(["The seasons"], 0, 8, top=60, height=40)
    parts = transcript([*title, *slide("Autumn", 0, 4), *slide("Winter", 4, 8)])
    assert (parts[1], parts[6:8]) == ("The seasons", ["## 0:00:04", "Winter aaaa"])


def test_a_page_that_is_scrolled_down_and_back_has_no_repeats(transcript):
    def scrolled(_, time):
        return 0, -200 * min(time, 12 - time)

    first = ["The harbour was built in stone", "by the people of the town."]
    second = ["Its light has burned each night", "for more than a century."]
    tracks = [
        *flush(first, 0, 2, top=450, kind=Kind.SCROLLING),
        *flush(second, 3, 9, top=1280, kind=Kind.SCROLLING),
        *flush(first[1:], 10, 11.6, top=481, kind=Kind.SCROLLING),
    ]
    assert transcript(tracks, motion=scrolled) == ["## 0:00:00", " ".join(first), " ".join(second)]


def test_a_paragraph_that_scrolling_back_shows_whole_is_written_whole(transcript):
    rows = ["The harbour was built in stone", "by the people of the town."]
    tracks = [*flush(rows[:1], 0, 2, top=450), *flush(rows, 4, 6, top=460)]
    found = transcript(tracks, motion=lambda _, time: (0, -150 * min(time, 6 - time)))
    assert found[1:] == [" ".join(rows)]


def test_a_list_of_names_keeps_its_rows(transcript):
    names = ["Marla Quenwick", "Tobin Brastow", "Yusra Fenmarsh", "Edrin Okendale", "Odile Truvane"]
    assert transcript(flush(names, 1, 5))[1:] == names


def test_subtitles_and_a_clock_do_not_break_up_a_slide(transcript):
    speech = [track("Look at this.", 1, 3), track("And then at that.", 3, 5)]
    clock = [track(f"12:0{n}", n, n + 1, x=1200, y=30) for n in range(6)]
    assert transcript([*slide("Autumn", 0, 8), *speech, *clock])[:3] == [
        "## 0:00:00",
        "12:00 … 12:05",
        "## 0:00:00",
    ]
    assert transcript([*slide("Autumn", 0, 8), *speech])[4:] == [
        "Autumn dddd",
        "> 0:00:01 Look at this.",
        "> 0:00:03 And then at that.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "# not a heading",
        "12. not a list",
        "- [x] *a* _b_ `c` ~~d~~",
        "<script>alert(1)</script> &amp;",
        "![a](http://example.org/a.png) \\",
        "+ a",
        "> a | b",
    ],
)
def test_text_from_the_video_stays_text(transcript, text):
    part = transcript([track(text, 1, 9, kind=Kind.SCENE)])[1]
    opening, inline, _ = MarkdownIt().enable("strikethrough").parse(part)
    assert opening.type == "paragraph_open"
    assert [(token.type, token.content) for token in inline.children] == [("text", text)]
