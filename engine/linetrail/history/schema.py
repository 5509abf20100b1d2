"""The tables as the newest migration leaves them. Times are Unix seconds."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

VERSIONS = ("0001", "0002")  # the files of migrations/versions, oldest first
VERSION_TABLE = "linetrail_version"

TICKS = 1_000_000  # a sighting's id is about its time in these, so ids are ordered by time
BRIEF = 60.0  # seconds: any sighting that ends later than this after its id has `lasts_until`
IN_VIEW = 1e15  # the end of a sighting that has not ended

Id = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER makes a key SQLite's rowid
metadata = MetaData()

sightings = Table(
    "sightings",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("camera", Text),
    Column("file_id", BigInteger, index=True),
    Column("stream_key", Text, index=True),  # a camera's stream, and the id that it has there
    Column("text", Text, nullable=False),
    Column("folded", Text, nullable=False),
    Column("since", Double, nullable=False),  # for a file, both are when it was last changed
    Column("until", Double, nullable=False),
    Column("lasts_until", Double, index=True),
    Column("body", Text, nullable=False),  # the hit, as JSON
    Column("announced_as", Text),  # a line for each of its listings that was no repeat
    Column("crop_id", BigInteger, index=True),
    Column("scene_id", BigInteger, index=True),
    Column("scene_bytes", Integer, nullable=False),  # 0 if another sighting brought that scene
    Column("bytes", Integer, nullable=False),  # all that retention counts for it
    Index("ix_sightings_camera", "camera", "id", "bytes"),
)

pictures = Table(
    "pictures",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # a digest: a frame is kept once
    Column("jpeg", LargeBinary, nullable=False),
)

files = Table(
    "files",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # a digest of the path
    Column("path", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),  # its size and date, and how it was read
    Column("content", Text, index=True),  # a hash; null if 0.2.0 indexed it
)

cameras = Table(
    "cameras",
    metadata,
    Column("name", Text, primary_key=True),
    Column("stream_id", Text),
    Column("known_since", Double),
    Column("watched_until", Double),
    # In a fleet, these are written by the replica that holds the camera's lock.
    Column("replica", Text),
    Column("address", Text),
    Column("taken_at", Double),
    Column("status", LargeBinary),
)

gaps = Table(
    "gaps",
    metadata,
    Column("camera", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("since", Double, primary_key=True),
    Column("until", Double, nullable=False, index=True),
    Column("frames", BigInteger, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("cursor", Id, primary_key=True, autoincrement=False),
    Column("made_at", Double, nullable=False, index=True),
    Column("repeat", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)

cursors = Table(
    "cursors",
    metadata,
    Column("name", Text, primary_key=True),  # a destination's, or empty for the newest notice
    Column("cursor", BigInteger, nullable=False),
    Column("token", Text, nullable=False),  # random, to tell this store's messages from another's
    Column("followed", Text),  # the ids of the sightings whose ends the destination is owed
)

field_values = Table(
    "field_values",
    metadata,
    Column("camera", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("time", Double, primary_key=True, index=True),
    Column("value", Text),  # null while it cannot be read
    Column("confidence", Double, nullable=False),
)

retention = Table(
    "retention",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # there is one row
    Column("days", Double),  # these two are null if 0.2.0 was keeping more than the default
    Column("gigabytes", Double),
    Column("believed_time", Double),  # the clock's last reading that retention went by
    Column("doubted_seconds", Double, nullable=False),  # of running since the clock leapt from it
)
