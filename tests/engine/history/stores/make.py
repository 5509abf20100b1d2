"""Writes a release's small store, which every later release must open.

python -m tests.engine.history.stores.make VERSION
"""

import sys
import tempfile
from pathlib import Path

import linetrail
from linetrail.events import GapReason, Sighting, Stage
from linetrail.history import outbox
from linetrail.history.camera_writer import Seen, Watched
from linetrail.history.library import Library
from linetrail.history.records import CameraGap, CameraValue
from linetrail.history.retention import settle
from tests.support.clips import clip
from tests.support.programs import of_type
from tests.support.sightings import record, sighting

NOON = 1_767_268_800.0


def make(path, video):
    with linetrail.Store(path, create=True) as store:
        library = Library(store, linetrail.Options())
        video.write_bytes(clip("mp4", 50, texts=("GATE 12", "AB12 CDE")))
        events = list(linetrail.track(video, library.options))
        with library.indexing(video) as index:
            for event in events:
                index(event)
        plate = of_type(events, Sighting)[-1]
        with store.database.writing() as connection:
            outbox.subscribe(connection, ["mqtt"])
            settle(connection, NOON, days=30)
        record(
            store,
            Watched("gate", "first", NOON, NOON + 60, True),
            Seen("gate", "first", NOON + 10, plate, 320, 180),
            CameraGap("gate", NOON + 20, NOON + 21, GapReason.DROPPED, 25),
            CameraValue("gate", "count", NOON + 30, "-1.5", 0.9),
            Watched("gate", "second", NOON + 90, NOON + 120, True),
            Seen("gate", "second", NOON + 100, sighting("京A\n12345", stage=Stage.NEW), 320, 180),
            lists={"staff": ["AB12CDE"]},
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(__file__).with_name(f"{sys.argv[1]}.db"), Path(folder, "signs.mp4"))
