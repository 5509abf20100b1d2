import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from linetrail import Options, Store
from linetrail.events import Summary
from linetrail.history.library import Library
from tests.support.sightings import sighting

# Root may write anywhere, so the search gives that up once its modules are loaded.
SEARCH = """
import os, sys, linetrail
list(linetrail.search("", sys.argv[2]))
if os.geteuid() == 0:
    os.setuid(65534)
print(*(hit.sighting.text for hit in linetrail.search("ferry", sys.argv[1])))
"""


def index(store, video):
    with Library(store, Options()).indexing(video) as see:
        see(sighting("Last ferry"))
        see(Summary(True, 1))


def test_a_moved_file_is_found_once_and_a_copy_twice(store, tmp_path):
    (first := tmp_path / "first.mp4").write_bytes(b"video")
    index(store, first)
    index(store, moved := first.rename(tmp_path / "moved.mp4"))
    assert [hit.source for hit in store.search("ferry")] == [str(moved)]
    index(store, copy := shutil.copy2(moved, tmp_path / "copy.mp4"))
    assert {hit.source for hit in store.search("ferry")} == {str(moved), str(copy)}


def test_a_library_can_be_searched_in_a_folder_that_cannot_be_written(tmp_path):
    (video := tmp_path / "a.mp4").touch()
    with Store(tmp_path / "library.db", create=True) as store:
        index(store, video)
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        shared = Path(shutil.copy(tmp_path / "library.db", folder))
        os.chmod(folder, 0o555)
        command = [sys.executable, "-c", SEARCH, shared, tmp_path / "library.db"]
        assert subprocess.check_output(command, text=True) == "Last ferry\n"
