"""`linetrail detect`, as a user types it."""

from pathlib import Path

from PIL import Image

from tests.clients.cli.clips import rows


def test_detect_goes_through_a_folder_and_past_a_bad_picture(run):
    Path("bad.JPG").write_text("not a picture")
    status, output, errors = run("detect . --format jsonl")
    assert (status, len(errors.splitlines())) == (1, 1)
    assert [(row["source"], len(row["lines"])) for row in rows(output)] == [("sign.png", 1)]


def test_detect_draws_its_lines_and_explains_them(run):
    assert run("detect sign.png --annotate drawn.jpg --explain stages.png")[0] == 0
    assert Image.open("drawn.jpg").size == (480, 270)
    assert len(Image.open("stages.png").getcolors(1 << 24)) > 256
