"""What `linetrail track` writes, here and through a server."""

from collections import Counter
from importlib.metadata import version
from pathlib import Path

import pytest
from PIL import Image

from linetrail_cli.sample_clip import RATE, SUBTITLES
from tests.clients.cli.clips import CLIP, cues, rows
from tests.engine.reading.signs import caption
from tests.engine.video.encoding import as_playlist, encode
from tests.support.installed import needs_tesseract


def test_the_sample_has_subtitles_and_tracks_of_three_kinds_and_a_sign_that_slides_in(run):
    assert run("sample '港 film.mp4'")[0] == 0
    assert run("track '港 film.mp4' -o '港 film.SRT' -o all.jsonl") == (0, "", "")
    assert cues("港 film.SRT") == [
        (first * 1000 // RATE, end * 1000 // RATE, "\n".join(text))
        for first, end, text in SUBTITLES
    ]
    kinds = Counter(row["kind"] for row in rows(Path("all.jsonl").read_text(), "track"))
    assert kinds == {"scrolling": 2, "scene": 5, "fixed": 4}
    selection = "--start 2 --region 50%,25%,100%,50% --keep Pier"
    output = run(f"track '港 film.mp4' {selection} --format jsonl")[1]
    assert [row["text"] for row in rows(output, "track")] == ["Pier 7"]


def test_a_script_that_cannot_be_spelt_is_named_with_the_option_that_reads_it(run):
    needs_tesseract("ben")
    picture, _ = caption(text := "আমার সোনার বাংলা", "NotoSansBengali")
    Path("news.mp4").write_bytes(encode([picture] * 20))
    Image.fromarray(picture).save("news.png")
    for command in ("track news.mp4 -o news.srt", "detect news.png --read"):
        status, _, errors = run(command)
        assert status == 0
        assert errors.count("seems to be Bangla: give its language, as in --language bn") == 1
    assert Path("news.srt").read_text() == ""
    assert run("track news.mp4 -o news.srt --language bn") == (0, "", "")
    assert [cue[2] for cue in cues("news.srt")] == [text]
    assert text in run("detect news.png --language bn")[1]


def test_a_transcript_needs_no_option_but_the_output(run):
    assert run("track clip.mp4 -o talk.md") == (0, "", "")
    expected = "# clip.mp4\n\n> 0:00:00 Gate 12 is open\n\n> 0:00:00 Boarding now\n"
    assert Path("talk.md").read_text() == expected


def test_the_version_is_the_packages(run):
    assert run("--version") == (0, f"linetrail {version('linetrail')}\n", "")


@pytest.mark.parametrize("line", ["track clip.mp4", "detect sign.png"])
def test_the_words_come_unless_they_are_turned_off(run, line):
    assert "Gate 12 is open" in run(line)[1]
    status, output, _ = run(f"{line} --no-read --format jsonl")
    assert status == 0 and "polygon" in output and "Gate" not in output


def test_a_named_pattern_marks_the_tracks_that_match(run):
    output = run(r"track clip.mp4 --pattern 'gate=Gate \d{1,2}' --format jsonl")[1]
    assert [row.get("matches", []) for row in rows(output, "track")] == [["gate"], []]


def test_the_default_is_a_table(run):
    status, output, errors = run("track clip.mp4 --start 0:00.2")
    assert (status, errors) == (0, "")
    assert [row.split()[1:3] for row in output.splitlines()[1:3]] == [
        ["0:00:00.200", "0:00:00.400"],
        ["0:00:00.400", "0:00:00.800"],
    ]


@pytest.mark.parametrize(
    "line",
    [
        "track clip.mp4 --format jsonl --keep Gate",
        "track clip.mp4 --format vtt",
        "detect sign.png --format jsonl --read --tap 200,230",
    ],
)
def test_a_server_prints_the_same(run, server, line):
    local = run(line)
    assert "Gate 12 is open" in local[1]
    assert run(f"{line} --server {server.address}") == local


def test_a_recorded_playlist_is_one_input_here_and_on_a_server(run, server):
    Path("in").mkdir()
    playlist = as_playlist(Path("in"), CLIP)
    local = run("track in --format jsonl")
    assert local == run("track clip.mp4 --format jsonl")
    assert run(f"track '{playlist}' --format jsonl --server {server.address}") == local


def test_one_pass_writes_every_output(run):
    status, output, _ = run("track clip.mp4 -o a.srt -o a.csv -o - -o a.jsonl")
    assert [text for *_, text in cues("a.srt")] == ["Gate 12 is open", "Boarding now"]
    assert status == 0 and "Boarding now" in output and "Boarding now" in Path("a.csv").read_text()
    assert len(rows(Path("a.jsonl").read_text(), "summary")) == 1


def test_crops_come_with_a_manifest(run):
    assert run("track clip.mp4 --format crops -o crops")[0] == 0
    manifest = rows(Path("crops/manifest.jsonl").read_text(), "track")
    assert [Image.open(Path("crops", row["file"])).height for row in manifest] == [48, 48]
