import os
import shutil
from contextlib import suppress

import pytest

import linetrail
from linetrail import Options
from linetrail.errors import InputError
from linetrail.events import Summary
from linetrail.history.library import Library
from tests.support.sightings import index, sighting, texts


def test_a_moved_file_is_found_once_and_a_copy_twice(store, tmp_path):
    (first := tmp_path / "first.mp4").write_bytes(b"video")
    index(store, first, "ferry")
    index(store, moved := first.rename(tmp_path / "moved.mp4"), "ferry")
    assert [hit.source for hit in store.search("ferry")] == [str(moved)]
    index(store, copy := shutil.copy2(moved, tmp_path / "copy.mp4"), "ferry")
    assert {hit.source for hit in store.search("ferry")} == {str(moved), str(copy)}


def test_another_video_of_equal_size_and_date_is_no_moved_one(store, tmp_path):
    for name, content in ("unplugged", b"one"), ("other", b"two"):
        (video := tmp_path / f"{name}.mp4").write_bytes(content)
        os.utime(video, (1e9, 1e9))
        index(store, video, name)
        video.unlink()
    assert sorted(texts(store.search())) == ["other", "unplugged"]


def test_a_file_is_due_again_when_anything_that_decides_its_results_changes(
    store, tmp_path, monkeypatch
):
    (video := tmp_path / "a.mp4").write_bytes(b"one")
    (models := tmp_path / "models").mkdir()
    (reader := models / "reader.onnx").write_bytes(b"weights")
    index(store, video)
    assert Library(store, Options(crops=True)).has(video)
    for other in [(Options(fps=5),), (Options(), models), (Options(), None, reader)]:
        assert not Library(store, *other).has(video)
    with monkeypatch.context() as patch:
        patch.setattr(linetrail, "__version__", "99")
        assert not Library(store, Options()).has(video)
    dates = video.stat().st_atime_ns, video.stat().st_mtime_ns
    video.write_bytes(b"two")
    os.utime(video, ns=dates)
    assert not Library(store, Options()).has(video)


@pytest.mark.parametrize(("failure", "kept"), [(InputError, "part"), (KeyboardInterrupt, "all")])
def test_only_damage_to_the_file_stores_a_part_of_it(store, tmp_path, failure, kept):
    (video := tmp_path / "a.mp4").write_bytes(b"one")
    index(store, video, "all")
    with suppress(failure), Library(store, Options()).indexing(video) as see:
        see(sighting("part"))
        see(Summary(False, 10))
        raise failure
    assert [(hit.sighting.text, hit.incomplete) for hit in store.search()] == [
        (kept, kept == "part")
    ]


def test_a_hit_leads_only_to_the_file_that_was_indexed(store, tmp_path):
    (video := tmp_path / "a.mp4").write_bytes(b"video")
    index(store, video, "ferry")
    number = next(store.search()).sighting.id
    assert store.video(number) == video and store.video(number + 1) is None
    (secret := tmp_path / "secret").write_bytes(b"words")
    video.unlink()
    assert store.video(number) is None
    video.symlink_to(secret)
    assert store.video(number) is None


def test_sources_are_names_folders_or_globs(store, tmp_path, monkeypatch):
    names = "a.mp4", "trip/a.mp4", "trip/day 2/b [1].mkv", "trips/c.mp4"
    for name in names:
        (video := tmp_path / name).parent.mkdir(exist_ok=True)
        video.write_text(name)
        index(store, video, name)
    monkeypatch.chdir(tmp_path)
    for sources, chosen in [
        ("a.mp4", [0]),
        ("*/a.mp4", [0, 1]),
        ("trip/", [1, 2]),
        ("day 2", [2]),
        ("b [1].mkv", [2]),
        (["*.mkv", f"{tmp_path}/trips/*"], [2, 3]),
        ("./trip*/?.mp4", [1, 3]),
        ("rip", []),
    ]:
        found = texts(store.search(sources=sources))
        assert sorted(found) == [names[number] for number in chosen], sources
    assert texts(store.search("mp4", sources="trips")) == ["trips/c.mp4"]
