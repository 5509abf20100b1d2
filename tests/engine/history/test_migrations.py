"""Stores that releases wrote, on both databases."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from linetrail import Store
from linetrail.events import Crop
from linetrail.history import migrations, text_index
from linetrail.history.camera_writer import Watched
from linetrail.history.locations import is_url
from linetrail.history.records import Query
from linetrail.history.retention import DAY, settle
from linetrail.history.schema import metadata
from linetrail.history.trimming import trim
from tests.engine.history.stores.make import NOON
from tests.support.sightings import record, texts

RELEASED = sorted(Path(__file__).with_name("stores").glob("*.db"))
# Root may write anywhere, so the search gives that up once its modules are loaded.
SEARCH = """
import os, sys, linetrail
list(linetrail.search("", sys.argv[2]))
if os.geteuid() == 0:
    os.setuid(65534)
print(*(hit.sighting.text for hit in linetrail.search("gate", sys.argv[1])))
"""


def as_released(released, location, *statements):
    """Put a release's store at a location. PostgreSQL gets its rows, in its version's tables."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(released, folder if is_url(location) else location)
        with closing(sqlite3.connect(copy, isolation_level=None)) as source:
            for statement in statements:
                source.execute(statement)
            if is_url(location):
                copy_rows(source, location)
    return Store(location)


def copy_rows(source, url):
    source.row_factory = sqlite3.Row
    with Store(url) as store, store.database.engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, source.execute("SELECT * FROM linetrail_version").fetchone()[0])
        for name in metadata.tables.keys() & sa.inspect(connection).get_table_names():
            table = sa.Table(name, sa.MetaData(), autoload_with=connection)
            connection.execute(table.delete())
            rows = list(map(dict, source.execute(f"SELECT * FROM {name}")))
            connection.execute(table.insert(), rows)
        indexed = source.execute("SELECT id, folded, camera FROM sightings")
        text_index.add(connection, list(map(tuple, indexed)))


@pytest.mark.parametrize("released", RELEASED, ids=lambda path: path.stem)
def test_each_releases_store_can_be_searched_and_added_to(released, location):
    with as_released(released, location) as store:
        hits = {hit.camera: hit for hit in store.search("ab12cdx")}
        assert hits["gate"].lists == ("staff",) and hits[None].source.endswith("signs.mp4")
        assert texts(store.search("12 gate", sources="signs.mp4")) == ["GATE 12"]
        assert Crop(store.picture(hits["gate"].sighting.id, "scene")).array.shape == (180, 320, 3)
        reasons = [gap.reason for gap in store.page(Query()).gaps if not gap.ongoing]
        assert reasons == ["disconnected", "dropped"]
        record(store, Watched("gate", "later", 2e9, 2e9, True))
        *earlier, ended = store.outbox.after(store.outbox.progress("mqtt").cursor).messages
        assert [ended.news] == list(store.search("京")) and ended.news.sighting.stage == "end"
        assert earlier[0].news.sighting.text == "AB12 CDE"
        trimmed = trim(store.database, 3e9, 1e9)
        assert (trimmed.too_old, trimmed.bytes_left) == (2, 0)
        assert texts(store.search("ab12")) == ["AB12 CDE"]


def test_a_store_that_anybody_could_read_is_closed_to_others_as_it_is_upgraded(tmp_path):
    with as_released(RELEASED[0], str(path := tmp_path / "history.db")) as store:
        path.chmod(0o644)
        store.database.open()
    assert path.stat().st_mode & 0o007 == 0


@pytest.mark.parametrize("released", RELEASED[1:], ids=lambda path: path.stem)
def test_a_later_releases_store_keeps_its_fields_and_its_retention(released, location):
    with as_released(released, location) as store:
        assert [(v.name, v.value) for v in store.field_values()] == [("count", "-1.5")]
        with store.database.writing() as connection:
            assert settle(connection, NOON).days == 30


@pytest.mark.parametrize(
    ("statement", "limits"),
    [
        ("SELECT 1", (14, 5)),
        (f"UPDATE cameras SET watched_until = {NOON + 300 * DAY}", (None, 5)),
        (
            f"UPDATE sightings SET bytes = 2.1e9, camera = 'gate', (since, until) = ({NOON}, 2e9)",
            (14, None),
        ),
    ],
)
def test_a_store_that_held_more_than_the_defaults_is_not_cut_down_to_them(
    location, statement, limits
):
    store = as_released(RELEASED[0], location, statement)
    with store, store.database.writing() as connection:
        retention = settle(connection, NOON + 400 * DAY)
    assert (retention.days, retention.gigabytes) == limits and retention.horizon < NOON


def test_a_library_of_any_age_can_be_searched_in_a_folder_that_cannot_be_written(tmp_path):
    with Store(current := shutil.copy(RELEASED[0], tmp_path / "current.db")) as store:
        store.database.open()
    for library in RELEASED[0], current:
        with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
            (shared := Path(shutil.copy(library, folder))).chmod(0o444)
            os.chmod(folder, 0o555)
            command = [sys.executable, "-c", SEARCH, shared, shutil.copy(RELEASED[0], tmp_path)]
            assert subprocess.check_output(command, text=True) == "GATE 12\n"
            assert shared.read_bytes() == Path(library).read_bytes()
