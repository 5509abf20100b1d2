"""A camera's outputs only grow, and each row says where and when it was."""

import csv
import gc
import json
import re
import resource
from dataclasses import replace
from datetime import datetime

import pysubs2
import pytest

from linetrail import Options
from linetrail.errors import OutputError
from linetrail.events import Crop, FrameResult, Sighting, Summary
from linetrail.export import Export, Format, save
from linetrail.export.rows import iso_time
from linetrail.text.sightings import Sighter
from tests.engine.export.records import events_of, track
from tests.engine.text.scenes import sighted

NOON = datetime.fromisoformat("2030-05-06T12:00:00+00:00").timestamp()


def run_of(text, began=NOON, seconds=6):
    """A camera's run, which only a signal ends."""
    for event in sighted(events_of([track(text, crop=Crop(text.encode()))], seconds)):
        if isinstance(event, Summary):
            yield replace(event, complete=False)
        else:
            time = event.time if isinstance(event, FrameResult) else event.start
            yield replace(event, wall_time=began + time)


def twice(path, format=None):
    save(run_of("Where were you?"), path, format, camera="gate")
    save(run_of("At the harbour.", NOON + 3600), path, format, camera="gate")
    return path.read_text("utf-8-sig")


@pytest.mark.parametrize("format", ["table", "csv", "srt", "vtt", "ass", "md"])
def test_a_second_run_adds_rows_with_the_camera_and_the_date(format, tmp_path):
    written = twice(tmp_path / "log", format).replace("\\", "")
    late = 0 if format == "md" else 1
    parts = [iso_time(NOON + late), "Where were you?", iso_time(NOON + 3600 + late), "the harbour"]
    places = list(map(written.index, parts))
    assert max(places[:2]) < min(places[2:]) and written.count("gate") >= 2
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


def test_csv_has_one_heading_and_times_with_an_offset(tmp_path):
    rows = list(csv.DictReader(twice(tmp_path / "log.csv").splitlines()))
    assert [(row["source"], row["camera"]) for row in rows] == [("gate", "gate")] * 2
    times = [datetime.fromisoformat(row["wall_time"]) for row in rows]
    assert times[0].tzinfo and [time.timestamp() for time in times] == [NOON + 1, NOON + 3601]


def test_a_log_from_before_cameras_had_columns_gains_them(tmp_path):
    save([track("old")], tmp_path / "log.csv", source="gate")
    old, *new = csv.DictReader(twice(tmp_path / "log.csv").splitlines())
    assert (old["text"], old["camera"], old["wall_time"], len(new)) == ("old", "gate", "", 2)


def test_somebody_elses_csv_is_left_alone(tmp_path):
    (tmp_path / "log.csv").write_text("name,age\n")
    with pytest.raises(OutputError, match="other columns"):
        twice(tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_text() == "name,age\n"


@pytest.mark.parametrize("name", ["log.srt", "log.vtt", "log.ass"])
def test_cues_count_on_from_the_earlier_ones(name, tmp_path):
    twice(tmp_path / name)
    first, second = pysubs2.load(tmp_path / name)
    assert first.end < second.start and second.plaintext.endswith("]\nAt the harbour.")


@pytest.mark.parametrize("format", [Format.SRT, Format.MD])
def test_text_is_written_while_the_camera_runs_and_not_again_at_its_end(format, tmp_path):
    with Export(tmp_path / "log", format, camera=True) as export:
        for event in list(run_of("Where were you?", seconds=70))[:-1]:
            export.write("gate", event)
        assert "Where were you?" in (tmp_path / "log").read_text()
    assert (tmp_path / "log").read_text().count("Where were you?") == 1


@pytest.mark.parametrize("format", [Format.SRT, Format.MD])
def test_a_long_run_is_all_written_once_and_little_of_it_held(format, tmp_path):
    said = [track(f"This is remark {n}.", 5 * n + 1, 5 * n + 4, id=n + 1) for n in range(60)]
    with Export(tmp_path / "log", format, camera=True) as export:
        for event in Sighter(Options(read=True)).apply(events_of(said, 305)):
            export.write("gate", event)
        gc.collect()
        held = (thing for thing in gc.get_objects() if type(thing) is Sighting)
        assert 0 < sum("remark" in sighting.text for sighting in held) < 20
    written = re.findall("This is remark.*", (tmp_path / "log").read_text())
    assert written == [cue.text for cue in said]


def test_motchallenge_never_reuses_a_frame_or_an_id(tmp_path):
    rows = list(csv.reader(twice(tmp_path / "log.mot").splitlines()))
    assert len({row[0] for row in rows}) == len(rows) == 100
    assert [row[1] for row in rows] == ["1"] * 50 + ["2"] * 50
    assert rows[0][10:] == ["gate", iso_time(NOON + 1)]


def test_no_picture_is_ever_replaced(tmp_path):
    for text in ("first", "second"):
        save(run_of(text), tmp_path, "crops", camera="gate")
    rows = list(map(json.loads, (tmp_path / "manifest.jsonl").read_text().splitlines()))
    assert [(tmp_path / row["file"]).read_bytes() for row in rows] == [b"first", b"second"]
    assert all(row["camera"] == "gate" and row["wall_time"] for row in rows)


def test_a_torn_row_is_set_aside(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"type": "gap"}\n{"type": "tra')
    rows = list(map(json.loads, twice(tmp_path / "log.jsonl").splitlines()))
    assert all(row["camera"] == "gate" and row["wall_time"] for row in rows[1:])
    assert (tmp_path / "log.jsonl.partial").read_text() == '{"type": "tra\n'


def test_a_full_disk_leaves_whole_rows(tmp_path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        with pytest.raises(OutputError, match="too large"):
            twice(tmp_path / "log.jsonl")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert len([json.loads(row) for row in (tmp_path / "log.jsonl").read_text().splitlines()]) > 3
