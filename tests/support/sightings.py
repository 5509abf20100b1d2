"""Made-up sightings, and a short way to put them in a store."""

import itertools
import time

from linetrail.events import Crop, Direction, Kind, Sighting, Stage
from linetrail.history import outbox
from linetrail.history.camera_writer import CameraWriter, Seen
from linetrail.history.lists import Lists

NOW = float(int(time.time()))
_ids = itertools.count(1000)  # clear of those that tests choose


def sighting(text, id=None, stage=Stage.END, start=0.0, seconds=2.0, picture=None, matches=()):
    """A line break in `text` parts its rows."""
    rows = tuple(text.split("\n"))
    return Sighting(
        *(id or next(_ids), stage, " ".join(rows), rows, 0.9, (1,), start, start + seconds),
        *(3, start, ((1.0, 2.0), (9.0, 2.0), (9.0, 5.0), (1.0, 5.0)), Direction.LEFT, Kind.SCENE),
        matches=matches,
        crop=picture and Crop(b"crop" + picture[:100]),
        scene=picture and Crop(picture),
    )


def seen(text, camera="gate", ago=0.0, stream="s1", **keywords):
    return Seen(camera, stream, NOW - ago, sighting(text, **keywords), 320, 180)


def record(store, *entries, lists=None, replica=None):
    with store.database.writing() as connection:
        CameraWriter(Lists(lists or {}), 300, replica).write(connection, entries)


def notices(store, after=0):
    with store.database.reading() as connection:
        return outbox.after(connection, after)


def texts(hits):
    return [hit.sighting.text for hit in hits]
