"""`track -o LIBRARY.db`, and then `search`."""

import csv
import json
import os
from pathlib import Path

import pytest

import linetrail
from linetrail.events import Crop, Sighting
from linetrail.history.records import CameraValue
from tests.support.clips import clip
from tests.support.programs import free_port, of_type
from tests.support.sightings import NOW, record, texts


def test_a_folder_is_indexed_once_and_again_only_where_it_changes(run, tmp_path, server):
    (videos := tmp_path / "videos").mkdir()
    (videos / "a.mp4").write_bytes(clip("mp4", 50, texts=("GATE 12", "EXIT 47")))
    (videos / os.fsdecode(b"b\xff.mp4")).write_bytes(clip("mp4"))
    index, search = "track videos -o library.db", "search --store library.db"
    before = set(tmp_path.iterdir())
    assert run(f"{index} --jobs 1") == (0, "", "")
    assert set(tmp_path.iterdir()) - before == {tmp_path / "library.db"}
    assert run(f"{search} exit")[1] == "videos/a.mp4  0:00:01.0  EXIT 47\n"
    rows = run(f"{search} gate12 --format jsonl")[1]
    sources = {json.loads(row)["source"] for row in rows.splitlines()}
    assert sources == {str(videos / "a.mp4"), str(videos / "b\ufffd.mp4")}

    (videos / "a.mp4").write_bytes(clip("mp4", texts=("DOCK 98",)))
    calls = server.metric("rpcs_total", method="Track") or 0
    errors = run(f"{index} --server {server.address}")[2]
    assert "1 of 2 files are in the library already" in errors
    assert server.metric("rpcs_total", method="Track") == calls + 1
    with linetrail.Store("library.db") as library:
        assert texts(library.search()) == ["DOCK 98", "GATE 12"]
        scene = library.picture(next(library.search("dock")).sighting.id, "scene")
        assert Crop(scene).array.shape == (180, 320, 3)

    (videos / "a.mp4").write_bytes(b"damaged")
    status, _, errors = run(f"{index} --server {server.address} --end 0.6")
    assert status == 1 and "a.mp4" in errors
    ends = {hit.sighting.text: hit.sighting.end for hit in linetrail.search("", "library.db")}
    assert ends == {"DOCK 98": 1.2, "GATE 12": 0.6}


def test_a_library_takes_only_files(run):
    before = set(Path().iterdir())
    for source, advice in ("rtsp://127.0.0.1:1/", "serve --store"), ("-", "whole files"):
        status, _, errors = run(f"track {source} -o library.db")
        assert status == 2 and advice in errors
    assert set(Path().iterdir()) == before


def test_a_cut_short_recording_is_found_marked_cut_into_clips_and_forgotten(run):
    whole = clip("mpegts", 100, texts=("GATE 12", "EXIT 47", "DOCK 98", "PIER 36"))
    Path("videos").mkdir()
    Path("videos/padded.ts").write_bytes(whole + bytes(200_000))
    whole = clip("matroska", 100, texts=("LANE 55", "EXIT 47", "DOCK 98", "PIER 36"))
    Path("videos/cut.mkv").write_bytes(whole[: len(whole) * 6 // 10])
    status, _, errors = run("track videos -o library.db --jobs 1")
    assert status == 1 and "cut.mkv: the video is cut short" in errors
    assert "2 of 2 files are in the library already" in run("track videos -o library.db")[2]
    search = "search --store library.db"
    assert run(f"{search} 'exit 47' --source '*.mkv'")[1].endswith("EXIT 47  [incomplete file]\n")

    assert run(f"{search} '36 pier' --clips clips")[0] == 0
    [cut] = Path("clips").iterdir()
    assert cut.name == "001-padded-0m03s.mp4"
    shown = of_type(linetrail.track(cut, linetrail.Options(read=True)), Sighting)
    assert [(s.text, round(s.start), round(s.end)) for s in shown] == [
        ("DOCK 98", 0, 1),
        ("PIER 36", 1, 2),
    ]
    Path("videos/padded.ts").unlink()
    status, _, errors = run(f"{search} exit --clips others")
    assert status == 1 and "no clip of" in errors and len(list(Path("others").iterdir())) == 1

    assert run("forget --store library.db")[0] == 2
    assert run("forget --store library.db --source elsewhere")[0] == 1
    assert run("forget --store library.db --source padded.ts")[1].endswith("removed 4 sightings\n")
    assert run(f"{search} pier") == (0, "", "linetrail: nothing was found\n")
    run("forget --store library.db --source videos")
    assert "the store is empty" in run(f"{search} pier")[2]


def test_a_databases_address_never_becomes_a_folder(run):
    before = set(Path().iterdir())
    for scheme in "postgresql+psycopg://", "mysql://", "postgresql:/":
        status, _, errors = run(f"track clip.mp4 -o {scheme}u:secret@127.0.0.1:{free_port()}/db/")
        assert status and "secret" not in errors and set(Path().iterdir()) == before


def test_fields_values_are_listed_from_a_store(run):
    with linetrail.Store("history.db", create=True) as store:
        shown = enumerate(["-1.5", None, "=1+1"])
        record(store, *(CameraValue("boiler", "bar", NOW + n, value, 1.0) for n, value in shown))
    rows = csv.DictReader(run("search --fields --store history.db --format csv")[1].splitlines())
    assert [row["value"] for row in rows] == ["-1.5", "", "'=1+1"]
    assert run("search --fields --store history.db --limit 1")[1].endswith("  bar  -1.5\n")


@pytest.mark.parametrize("has_attributes", [True, False])
def test_resuming_knows_a_video_from_its_namesake(run, monkeypatch, has_attributes):
    if not has_attributes:
        monkeypatch.delattr(os, "setxattr")
    for folder, text in ("monday", "GATE 12"), ("tuesday", "EXIT 47"):
        Path(folder).mkdir()
        Path(folder, "a.mp4").write_bytes(clip("mp4", texts=(text,)))
    resume, output = "-o out --format csv --resume", Path("out/a.csv")
    assert run(f"track monday {resume}")[0] == 0
    status, _, errors = run(f"track tuesday {resume}")
    assert status == 2 and "monday/a.mp4" in errors and "GATE 12" in output.read_text()
    written = output.stat().st_mtime_ns
    Path("monday").rename("moved")
    assert run(f"track moved {resume}")[0] == 0 and output.stat().st_mtime_ns == written
    Path("tuesday").rename("monday")
    assert run(f"track monday {resume}")[0] == 0 and "EXIT 47" in output.read_text()
