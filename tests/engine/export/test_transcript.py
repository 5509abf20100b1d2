import pytest
from markdown_it import MarkdownIt

from linetrail.events import Kind
from linetrail.export import save
from tests.engine.export.records import track
from tests.engine.text.scenes import filmed, sighted


@pytest.fixture
def transcript(tmp_path):
    """The paragraphs and headings of the file, after its title."""

    def transcript(tracks, seconds=12, **motion):
        save(sighted(filmed(tracks, seconds, **motion)), tmp_path / "talk.md", source="talk.mp4")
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


def test_a_slide_that_differs_only_by_not_is_written_too(transcript):
    claims = ["The bridge is safe for heavy lorries.", "The bridge is not safe for heavy lorries."]
    slides = [
        [*slide("Autumn", 5 * n, 5 * n + 4), *flush([claim], 5 * n, 5 * n + 4, top=560)]
        for n, claim in enumerate(claims)
    ]
    parts = transcript([*slides[0], *slides[1]])
    assert (parts[5], parts[11]) == tuple(claims)


def in_turn(values, seconds=1, x=1100):
    return [track(v, n * seconds, (n + 1) * seconds, x, 30) for n, v in enumerate(values)]


def paragraphs(parts):
    return [part.replace("\\", "") for part in parts if not part.startswith("#")]


@pytest.mark.parametrize(
    "values",
    [
        ["020 7946 0270", "020 7946 0547", "020 7946 0776", "020 7946 0846"],
        ["020 7946 0101", "020 7946 0102", "020 7946 0103"],
        ["12340 kg", "18340 kg", "19340 kg"],
        ["10:45", "10:55", "11:05"],
        ["36.7", "36.9", "36.8", "37.0"],
    ],
)
def test_values_that_do_not_count_are_all_written(transcript, values):
    assert paragraphs(transcript(in_turn(values, 2))) == values


@pytest.mark.parametrize(
    "values",
    [
        ["CAM 2 11:59:58", "CAM 2 11:59:59", "CAM 2 12:00:00", "CAM 2 12:00:01"],
        ["1:01", "1:00", "0:59"],
        ["8", "9", "10", "11"],
    ],
)
def test_a_clock_or_a_counter_is_shortened(transcript, values):
    assert paragraphs(transcript(in_turn(values))) == [f"{values[0]} … {values[-1]}"]


def test_two_clocks_side_by_side_are_not_mixed(transcript):
    game, shot = in_turn(["11:15", "11:14", "11:13"]), in_turn(["22", "21", "20"], x=1190)
    assert sorted(paragraphs(transcript(game + shot))) == ["11:15 … 11:13", "22 … 20"]


def grid(rows, pitch=40, width=300):
    return [
        flush([text], 1, 5, 80 + width * column, 200 + pitch * row)[0]
        for row, cells in enumerate(rows)
        for column, text in enumerate(cells)
        if text
    ]


LEADERS = [["Driver", "Time"], ["Marla Quenwick", "1:21.4"], ["Tobin Brastow", "1:22.0"]]


@pytest.mark.parametrize(
    "rows",
    [
        LEADERS,
        [["THU", "FRI", "SAT"], ["74", "64", "70"]],
        [["", "Small", "Large"], ["Tea", "2.10", "2.60"], ["A | B", "", "3.40"]],
    ],
)
@pytest.mark.parametrize("spacing", [{}, {"pitch": 70, "width": 200}])
def test_a_grid_is_a_table(transcript, rows, spacing):
    _, title, table = transcript(
        [*flush(["Results"], 1, 5, top=80, height=40), *grid(rows, **spacing)]
    )
    tokens = MarkdownIt().enable("table").parse(table)
    cells = ["".join(c.content for c in t.children) for t in tokens if t.type == "inline"]
    assert (title, tokens[0].type) == ("Results", "table_open")
    assert cells == [text for row in rows for text in row]


def test_a_bar_of_cells_stays_one_row(transcript):
    places = {"THU": 100, "74": 280, "FRI": 350, "64": 530}
    bar = [track(text, 1, 5, x, 60, 24) for text, x in places.items()]
    assert transcript(bar)[1:] == ["THU 74 FRI 64"]


def test_slides_that_are_pushed_upwards_keep_their_order(transcript):
    def pushed(_, time):
        return 0, -720 * sum(min(max(2 * (time - at), 0), 1) for at in (2, 4.4))

    tracks = []
    for n, name in enumerate(["Autumn", "Winter", "Spring"]):
        for row, y in enumerate((80, 300, 520)):
            start, end = 2.4 * n - 0.4 + y / 1440, 2.4 * n + 2 + y / 1440
            text = f"{name} {'abc'[row] * 4}"
            tracks += flush([text], max(start, 0) * (n > 0), min(end, 7), top=720 * n + y)
    assert paragraphs(transcript(tracks, 7, motion=pushed)) == [t.text for t in tracks]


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
    part = transcript([track(text, 1, 9, 400, 200, kind=Kind.SCENE)])[1]
    opening, inline, _ = MarkdownIt().enable("strikethrough").parse(part)
    assert opening.type == "paragraph_open"
    assert [(token.type, token.content) for token in inline.children] == [("text", text)]
