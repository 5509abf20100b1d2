"""Wrong command lines and bad inputs."""

from pathlib import Path

import pytest
from PIL import Image

from tests.clients.cli.clips import CLIP, FRAMES
from tests.engine.video.encoding import encode
from tests.support.programs import free_port


def test_a_tap_after_the_end_is_an_error(run):
    status, _, errors = run("track clip.mp4 --tap 200,230 --at 12.5")
    assert status == 1 and "no frame at 12.5 s" in errors


def test_a_video_that_is_cut_short_replaces_nothing(run):
    Path("cut.flv").write_bytes(encode(FRAMES * 4, "flv")[:-3000])
    Path("old.srt").write_text("yesterday's work")
    status, _, errors = run("track cut.flv -o old.srt")
    assert status == 1 and "cut short" in errors
    assert Path("old.srt").read_text() == "yesterday's work"
    assert "Boarding now" in Path("old.srt.partial").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("track gone.mp4 -o old.srt", "gone.mp4: cannot be opened: No such file"),
        ("track empty.mp4 -o old.srt", "it is empty"),
        ("track clip.mp4 -o old.srt --reader-model gone.onnx", "does not exist"),
        ("track clip.mp4 -o old.srt --models .", "holds no model"),
        ("track clip.mp4 -o old.srt --keep '('", "not valid RE2"),
        ("track clip.mp4 -o old.srt --end soon", "H:MM:SS"),
        ("track clip.mp4 empty.mp4 -o old.srt", "name a folder"),
        ("track clip.mp4 -o out.docx", "give --format"),
        ("track clip.mp4 --format crops", "name one with -o"),
        ("track clip.mp4 --format csv -o clip.mp4", "is an input"),
        ("track clip.mp4 --annotate ./clip.mp4", "is an input"),
        ("track clip.mp4 --annotate out.gif", ".mp4"),
        ("track clip.mp4 -o old.srt/inside.csv", "cannot be written"),
        ("track clip.mp4 --fps 0", "fps must be over 0"),
        ("track clip.mp4 -o old.srt -o ./old.srt", "two outputs"),
        ("track clip.mp4 -o old.srt -o a.csv --format vtt", "for each -o"),
        ("track clip.mp4 --format csv --format srt", "standard output"),
        ("track clip.mp4 clip.mp4 -o all.csv --resume", "FOLDER/"),
        ("track clip.mp4 -o old.srt --no-read", "needs the words"),
        ("detect sign.png --keep Gate --no-read", "needs the words"),
        ("track clip.mp4 -o old.db --no-read", "holds words"),
        ("track clip.mp4 --pattern '(?i)a=b'", "NAME=REGEX"),
        ("track clip.mp4 --pattern a=1 --pattern a=2", "names a twice"),
        ("track clip.mp4 --jobs 0", "1 or more"),
        ("track clip.mp4 --at 3", "--tap"),
        ("track clip.mp4 -o old.srt --start 5", "ends at 0.8 s"),
        ("track clip.mp4 -o old.srt --end nan", "H:MM:SS"),
        ("track clip.mp4 -o old.srt --tap 9000,10", "outside the picture, which is 480x270"),
        ("track clip.mp4 -o old.srt --region 900,900,999,999", "outside the picture"),
        ("track clip.mp4 -o old.srt --region 0,0,0.5,0.5", "50%"),
        ("track clip.mp4 -o x.mp4 --format csv --annotate x.mp4", "two outputs"),
        ("track old.mp4 --format srt -o .", "old.srt already exists"),
        ("track rtsp:/user:hunter2@127.0.0.1/stream", "with ://"),
        ("detect sign.png --annotate x.png --explain x.png", "two outputs"),
        ("detect sign.png --region 900,900,999,999", "outside the picture"),
        ("detect pages.tif", "several pages"),
        ("detect sign.png -o old.srt", "format for video"),
        ("detect clip.mp4", "not a picture"),
    ],
)
def test_a_mistake_gets_one_line_and_destroys_nothing(run, line, cause):
    Path("empty.mp4").touch()
    Image.new("L", (8, 8)).save("pages.tif", append_images=[Image.new("L", (8, 8))], save_all=True)
    Path("old.srt").write_text("yesterday's work")
    status, output, errors = run(line)
    assert status != 0
    assert output == ""
    assert cause in errors and "hunter2" not in errors
    assert len(errors.splitlines()) == 1
    assert Path("old.srt").read_text() == "yesterday's work"
    assert Path("clip.mp4").read_bytes() == CLIP


def test_a_search_with_no_store_and_no_server_names_both(run, monkeypatch):
    monkeypatch.setattr("linetrail_cli.search.DEFAULT_ADDRESS", f"127.0.0.1:{free_port()}")
    status, _, errors = run("search ferry")
    assert status == 1 and "linetrail serve" in errors and "--store" in errors
