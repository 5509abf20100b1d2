import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import linetrail
from linetrail import Store
from linetrail.errors import LinetrailError, StoreError
from linetrail.events import Crop
from linetrail.history import migrations, outbox, retention, schema
from linetrail.history.camera_writer import Watched
from linetrail.history.records import Query
from tests.support.programs import free_port
from tests.support.sightings import notices, record, seen, texts


def test_the_migrations_give_the_tables_that_the_code_uses(store):
    scripts = ScriptDirectory(Path(migrations.__file__).parent)
    assert tuple(script.revision for script in scripts.walk_revisions())[::-1] == schema.VERSIONS
    options = {
        "version_table": schema.VERSION_TABLE,
        "include_name": lambda name, *_: "text_index" not in (name or ""),
    }
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize(
    "released", sorted(Path(__file__).with_name("stores").glob("*.db")), ids=lambda path: path.stem
)
def test_each_release_s_store_can_be_searched_and_added_to(released, tmp_path):
    with Store(shutil.copy(released, tmp_path)) as store:
        hits = {hit.camera: hit for hit in store.search("ab12cdx")}
        assert hits["gate"].lists == ("staff",) and hits[None].source.endswith("signs.mp4")
        assert Crop(store.picture(hits["gate"].sighting.id, "scene")).array.shape == (180, 320, 3)
        reasons = [gap.reason for gap in store.page(Query()).gaps if not gap.ongoing]
        assert reasons == ["disconnected", "dropped"]
        record(store, Watched("gate", "later", 2e9, 2e9, True))
        [ended] = notices(store, after=2).notices
        assert [ended.hit] == list(store.search("京")) and ended.hit.sighting.stage == "end"
        assert retention.trim(store.database, 3e9, 1e9) == (2, 0)
        assert texts(store.search("ab12")) == ["AB12 CDE"]
        with store.database.reading() as connection:
            assert outbox.progress(connection, "mqtt").cursor == 0


def test_a_newer_store_is_refused(store, location):
    with store.database.writing() as connection:
        connection.execute(sa.text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(StoreError, match=r"written by a newer linetrail.*upgrade"):
        list(linetrail.search("a", location))


def test_writers_take_turns_so_that_cursors_have_no_holes(store, location):
    def write(camera):
        with Store(location, create=True) as own:
            for _ in range(10):
                record(own, seen("AB", camera))

    store.database.open()
    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "abc"))
    assert [notice.cursor for notice in notices(store).notices] == list(range(1, 31))
    assert len({hit.sighting.id for hit in store.search("ab")}) == 30


def test_what_is_no_store_is_named_and_left_as_it_was(tmp_path):
    (tmp_path / "notes.db").write_text("some notes, which are no database at all")
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE accounts (id)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for where, create, problem in [
        (tmp_path / "notes.db", True, "not a database"),
        (tmp_path / "other.db", True, "not a linetrail store"),
        (tmp_path / "absent.db", False, "there is no store"),
        (tmp_path, True, "is a folder"),
        ("mysql://u:secret@127.0.0.1/db", True, "a store is a file, or postgresql"),
        ("postgresql://u:sec@secret@127.0.0.1/db", True, "%40"),
        (f"postgresql://u:secret@127.0.0.1:{free_port()}/db", True, "refused"),
    ]:
        with pytest.raises(LinetrailError, match=problem) as caught, Store(where, create) as store:
            store.database.open()
        assert "secret" not in str(caught.value)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
