"""Made-up sightings, and a short way to put them in a store."""

import itertools
import time

from linetrail import Options
from linetrail.events import Crop, Direction, Kind, Sighting, Stage, Summary
from linetrail.history.camera_writer import CameraWriter, Seen
from linetrail.history.library import Library
from linetrail.history.lists import KnownTexts, Lists

NOW = float(int(time.time()))
_ids = itertools.count(1000)  # clear of those that tests choose


def sighting(text, id=None, stage=Stage.END, start=0.0, seconds=2.0, picture=None, **more):
    """A line break in `text` parts its rows."""
    rows = tuple(text.split("\n"))
    return Sighting(
        *(id or next(_ids), stage, " ".join(rows), rows, 0.9, (1,), start, start + seconds),
        *(3, start, ((1.0, 2.0), (9.0, 2.0), (9.0, 5.0), (1.0, 5.0)), Direction.LEFT, Kind.SCENE),
        crop=picture and Crop(b"crop" + picture[:100]),
        scene=picture and Crop(picture),
        **more,
    )


def seen(text, camera="gate", ago=0.0, stream="s1", **keywords):
    return Seen(camera, stream, NOW - ago, sighting(text, **keywords), 320, 180)


def record(store, *entries, lists=None, replica=None):
    """Each of `lists` is its entries, or a `KnownTexts`."""
    known = {k: v if isinstance(v, KnownTexts) else KnownTexts(v) for k, v in (lists or {}).items()}
    with store.database.writing() as connection:
        CameraWriter(Lists(known), 300, replica).write(connection, entries)


def told(store, after=0):
    """The stage and text of each message in the outbox."""
    sightings = (message.news.sighting for message in store.outbox.after(after).messages)
    return [f"{sighting.stage} {sighting.text}" for sighting in sightings]


def index(store, video, *texts):
    """Put a file in a library, as if it showed these."""
    with Library(store, Options()).indexing(video) as see:
        for number, text in enumerate(texts):
            see(sighting(text, start=number, picture=text.encode()))
        see(Summary(True, 1))


def texts(hits):
    return [hit.sighting.text for hit in hits]
