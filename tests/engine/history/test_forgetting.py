import pytest

from linetrail.errors import OptionError
from linetrail.events import GapReason
from linetrail.history.camera_writer import Watched
from linetrail.history.forgetting import Forgotten
from linetrail.history.library import Library
from linetrail.history.records import CameraGap, CameraValue, Query
from linetrail.options import Options
from tests.engine.history.test_camera_writer import STILL_WATCHED, picture_count
from tests.support.sightings import NOW, index, record, seen, texts, told


def holds(store, text):
    """Whether any of a SQLite store's files has these bytes."""
    path = store.database.path
    return path and any(text in file.read_bytes() for file in path.parent.glob(f"{path.name}*"))


def test_a_deleted_videos_text_and_pictures_leave_no_trace(store, tmp_path):
    for name, shown in ("gone", ["Zqxv 4471"]), ("gone too", []), ("kept", ["Last ferry"]):
        (video := tmp_path / f"{name}.mp4").write_text(name)
        index(store, video, *shown)
    (tmp_path / "gone.mp4").unlink()
    paths = str(tmp_path / "gone too.mp4"), str(tmp_path / "gone.mp4")
    assert store.forget(sources="gone*") == Forgotten(1, 0, paths)
    assert texts(store.search()) == ["Last ferry"] and picture_count(store) == 2
    assert not any(holds(store, trace) for trace in (b"Zqxv", b"qxv", b"gone.mp4"))
    assert [Library(store, Options()).has(path) for path in (paths[0], video)] == [False, True]


def test_a_cameras_hour_goes_with_its_messages_and_values_and_leaves_a_gap(store):
    record(store, Watched("gate", "s1", NOW - 9000, STILL_WATCHED, True))
    record(store, seen("BEFORE", ago=8000), seen("ZQXV", ago=5000), seen("OTHER", "yard", ago=5000))
    record(store, CameraValue("gate", "weight", NOW - 5000, "77123", 1.0))
    assert store.forget(cameras="gate", since=NOW - 7200, until=NOW - 3600) == Forgotten(1, 1, ())
    assert texts(store.search()) == ["OTHER", "BEFORE"] and not list(store.field_values())
    assert told(store) == ["new BEFORE", "end BEFORE"] and store.outbox.after(2).missed == 2
    assert not holds(store, b"ZQXV") and not holds(store, b'"77123"')
    gap = CameraGap("gate", NOW - 7200, NOW - 3600, GapReason.MISSED)
    assert store.page(Query()).gaps == (gap,)


def test_it_must_be_told_what_to_forget(store):
    record(store, seen("KEPT"))
    for mistake in {}, {"sources": ""}, {"sources": "a.mp4", "cameras": "gate"}:
        with pytest.raises(OptionError):
            store.forget(**mistake)
    assert texts(store.search()) == ["KEPT"]
