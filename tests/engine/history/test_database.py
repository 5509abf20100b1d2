import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import linetrail
from linetrail import Store
from linetrail.errors import LinetrailError, StoreError
from linetrail.history import migrations, schema
from linetrail.history.sqlite_file import uri_of
from tests.support.programs import free_port
from tests.support.sightings import record, seen, texts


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
    assert [message.cursor for message in store.outbox.after(0).messages] == list(range(1, 61))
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
        ("postgresql:/u:secret@127.0.0.1/db", True, "a store is a file, or postgresql"),
        ("host=127.0.0.1 password=secret", True, "a store is a file, or postgresql"),
        ("postgresql://u:sec@secret@127.0.0.1/db", True, "%40"),
        (f"postgresql://u:secret@127.0.0.1:{free_port()}/db", True, "refused"),
    ]:
        with pytest.raises(LinetrailError, match=problem) as caught, Store(where, create) as store:
            store.database.open()
        assert "secret" not in str(caught.value)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    with pytest.raises(StoreError, match="network share"):
        uri_of(PureWindowsPath(r"\\nas\videos\library.db"))


def test_only_its_owner_can_read_a_new_store(tmp_path):
    with Store(tmp_path / "history.db", create=True) as store:
        record(store, seen("AB"))
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 3


@pytest.mark.parametrize(
    ("change", "left", "losses"),
    [
        (lambda path, _: path.rename(path.with_name("moved.db")), [], 1),
        (lambda path, _: path.unlink(), [], 1),
        (lambda path, copy: os.replace(copy, path), ["FIRST"], 1),
        (lambda path, copy: subprocess.run(["cp", copy, path]), ["FIRST"], 0),
    ],
    ids=["moved", "deleted", "replaced", "overwritten"],
)
def test_writing_goes_on_in_whatever_is_at_the_path(tmp_path, change, left, losses):
    path, copy, noticed = tmp_path / "history.db", tmp_path / "copy.db", []
    with Store(path, create=True) as store:
        store.database.on_loss = lambda: noticed.append(True)
        record(store, seen("FIRST", ago=20))
        subprocess.run(["cp", path, copy], check=True)  # between commits, the file is whole
        record(store, *(seen("SECOND", ago=10, picture=os.urandom(50_000)) for _ in range(5)))
        change(path, copy)
        record(store, seen("THIRD"))
        assert texts(store.search()) == ["THIRD", *left] and len(noticed) == losses
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    for moved in tmp_path.glob("moved.db"):
        assert texts(linetrail.search("", moved)) == [*["SECOND"] * 5, "FIRST"]
