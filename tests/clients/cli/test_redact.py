"""`linetrail redact`, as a user types it."""

import io
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from tests.clients.cli.clips import CLIP, COMMAND, FRAMES, rows
from tests.engine.video.encoding import decode, encode


def texts(run, name):
    return [row["text"] for row in rows(run(f"track {name} --format jsonl")[1], "track")]


def covered_frames(path):
    return [frame.index for frame in decode(path) if (frame.bgr().max(2) < 8).sum() > 1000]


def test_what_matches_is_gone_and_the_rest_is_not(run, server):
    news = "linetrail: clip.mp4: hid 1 line on 8 frames\n"
    assert run("redact clip.mp4 -o out.mp4 --match 'Gate.*'") == (0, "", news)
    assert texts(run, "out.mp4") == ["Boarding now"]
    assert run(f"redact clip.mp4 -o far.mp4 --match 'Gate.*' --server {server.address}")[2] == news
    assert covered_frames("out.mp4") == covered_frames("far.mp4") == list(range(2, 10))


@pytest.mark.parametrize("options", ["", "--style erase"])
def test_all_text_is_hidden_by_default(run, options):
    assert run(f"redact clip.mp4 -o out.mkv {options}")[0] == 0
    assert texts(run, "out.mkv") == []
    assert bool(covered_frames("out.mkv")) == (not options)


def test_subtitles_are_hidden_and_the_signs_stay(run, monkeypatch):
    monkeypatch.setattr("linetrail_cli.sample_clip.FRAMES", 70)
    run("sample film.mp4")
    assert run("redact film.mp4 -o out.mp4 --subtitles --style erase")[0] == 0
    left = " ".join(filter(None, texts(run, "out.mp4")))
    assert "FISH MARKET" in left and "leaves" not in left and "hurry" not in left


def test_times_choose_where_to_hide_and_cut_nothing(run):
    assert "still shows" in run("redact clip.mp4 -o out.mp4 --start 0.2 --end 0.6")[2]
    assert (len(decode("out.mp4")), covered_frames("out.mp4")) == (20, list(range(5, 15)))


def test_a_turned_video_is_covered_where_it_shows_its_text(run):
    stored = [np.ascontiguousarray(np.rot90(frame, -1)) for frame in FRAMES]
    Path("turned.mp4").write_bytes(encode(stored, prepare=lambda s: s.set_display_rotation(90)))
    assert run("redact turned.mp4 -o out.mp4 --matte matte.mov")[0] == 0
    out, matte = decode("out.mp4")[5].bgr(), decode("matte.mov")[5].bgr()
    assert out[230, 240].max() < 8 < 240 < matte[230, 240].min()
    assert matte[100, 240].max() < 8 < 200 < out[100, 240].min()


def test_nothing_that_could_repeat_the_text_is_copied(run):
    with av.open(io.BytesIO(CLIP)) as source, av.open("tagged.mkv", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        output.metadata["title"] = stream.metadata["title"] = "Boarding now"
        output.add_attachment("cues.srt", "text/plain", b"Boarding now")
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            output.mux(packet)
    assert run("redact tagged.mkv -o out.mkv")[0] == 0
    assert Path("tagged.mkv").read_bytes().count(b"Boarding") == 3
    assert b"Boarding" not in Path("out.mkv").read_bytes()


def test_a_picture_loses_its_text_and_its_tags(run):
    tags = Image.Exif()
    tags[0x010E] = "Gate 12 is open"  # its description
    Image.open("sign.png").save("sign.jpg", exif=tags, icc_profile=b"a profile")
    assert run("redact sign.jpg -o out.jpg --matte matte.png")[2].endswith("hid 1 line\n")
    assert rows(run("detect out.jpg --format jsonl")[1])[0]["lines"] == []
    assert b"Gate" not in Path("out.jpg").read_bytes()
    assert Image.open("out.jpg").info["icc_profile"] == b"a profile"
    assert Image.open("matte.png").getpixel((240, 230)) == 255


def test_standard_input_can_be_redacted(tmp_path):
    subprocess.run([*COMMAND, "redact", "-", "-o", tmp_path / "out.mp4"], input=CLIP, check=True)
    assert covered_frames(tmp_path / "out.mp4") == list(range(2, 20))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("clip.mp4 -o ./clip.mp4", "is an input"),
        ("clip.mp4 -o new.mp4 --matte clip.mp4", "is an input"),
        ("clip.mp4 -o new.mp4 --matte new.mp4", "two outputs"),
        ("clip.mp4 -o new.mp4 --matte new.png", "a video too"),
        ("clip.mp4 -o new.avi", ".mp4"),
        ("clip.mp4 -o new.mp4 --match '('", "not valid RE2"),
        ("clip.mp4 -o new.mp4 --match ''", "empty"),
        ("clip.mp4 -o new.mp4 --matte sign.png/new.mp4", "cannot be written"),
        ("clip.mp4 -o new.png", "not a picture"),
        ("cut.flv -o new.mp4 --matte new.mov", "cut short"),
        ("gone.mp4 -o new.mp4", "gone.mp4: cannot be opened"),
        ("sign.png -o new.png --subtitles", "no subtitles"),
        (". -o new.mp4", "folder"),
    ],
)
def test_a_failure_gets_one_line_and_leaves_no_file(run, line, cause):
    Path("cut.flv").write_bytes(encode(FRAMES * 2, "flv")[:-3000])
    status, _, errors = run(f"redact {line}")
    assert status != 0 and cause in errors and len(errors.splitlines()) == 1
    assert list(Path().glob("new*")) == [] and Path("clip.mp4").read_bytes() == CLIP
