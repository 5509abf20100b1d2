import csv

import pytest

from linetrail import Options
from linetrail.errors import OptionError, OutputError
from linetrail.events import FieldValue, FrameResult
from linetrail.export import Export, Format, save
from linetrail.export.rows import iso_time, to_row


def change(name, value, time, wall_time=None):
    return FieldValue(name, value, 0.9, time, wall_time)


def rows_of(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_each_change_is_a_row_with_every_field(tmp_path):
    changes = [("clock", "9:59", 0), ("score", "2", 0), ("clock", None, 1), ("score", "3", 0.5)]
    save([change(*values) for values in changes], tmp_path / "out.csv", "series")
    assert rows_of(tmp_path / "out.csv") == [
        ["time", "clock", "score"],
        ["0", "9:59", "2"],
        ["0.5", "9:59", "3"],
        ["1", "", "3"],
    ]


@pytest.mark.parametrize(
    ("value", "cell"),
    [("-8.7", "-8.7"), ("=1+1", "'=1+1"), ("-1+A1", "'-1+A1"), ('a,"b"\x1b', 'a,"b"\\u001b')],
)
def test_a_number_stays_a_number_and_other_text_stays_text(tmp_path, value, cell):
    save([change("=name", value, 0)], tmp_path / "out.csv", "series")
    assert rows_of(tmp_path / "out.csv") == [["time", "'=name"], ["0", cell]]


def test_a_field_that_is_never_read_still_has_its_column(tmp_path):
    with Export(tmp_path / "out.csv", Format.SERIES, fields=["a", "b"]) as export:
        export.write("clip", change("b", "1", 0))
    assert rows_of(tmp_path / "out.csv") == [["time", "a", "b"], ["0", "", "1"]]


def test_a_cameras_rows_come_as_it_runs_and_add_to_the_last_runs(tmp_path):
    path = tmp_path / "log.csv"
    for run in (1, 2):
        with Export(path, Format.SERIES, camera=True, fields=["bar"]) as export:
            export.write("boiler", change("bar", f"1.{run}", 0, 1000.0 * run))
            export.write("boiler", FrameResult(75, 3, 640, 360, ()))
            assert len(rows_of(path)) == 1 + run
    assert rows_of(path) == [["time", "bar"], [iso_time(1000), "1.1"], [iso_time(2000), "1.2"]]
    with pytest.raises(OutputError, match="other columns"):
        save([change("heat", "60", 0, 3000.0)], path, "series", camera="boiler")
    assert len(rows_of(path)) == 3


def test_a_series_without_fields_is_refused():
    with pytest.raises(OptionError, match="--field"):
        Format.SERIES.needs(Options())


def test_a_value_that_cannot_be_read_is_null_in_json():
    assert to_row(change("bar", None, 2))["value"] is None
