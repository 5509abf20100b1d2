"""Events that do not describe the whole of this video could leave text showing."""

import pytest

import linetrail
from linetrail.errors import InputError, OptionError
from linetrail.events import FrameResult, Summary
from tests.support.clips import SIZE, clip


def frames(count, size=SIZE):
    return [FrameResult(index, index / 25, *size, ()) for index in range(count)]


@pytest.mark.parametrize(
    ("how", "error", "cause"),
    [
        ({"events": frames(30)}, InputError, "not tracked to its end"),
        ({"events": [*frames(30), Summary(False, 30)]}, InputError, "not tracked to its end"),
        ({"events": [*frames(30, (64, 48)), Summary(True, 30)]}, InputError, "another video"),
        ({"events": [*frames(40), Summary(True, 40)]}, InputError, "another video"),
        ({"events": [*frames(30), Summary(True, 30)], "track_ids": [7]}, OptionError, "no track 7"),
        ({"style": "blur"}, OptionError, "fill, erase"),
        ({"options": linetrail.Options(live=True)}, OptionError, "live"),
    ],
)
def test_a_doubtful_request_is_refused_and_leaves_no_file(tmp_path, how, error, cause):
    (source := tmp_path / "in.mp4").write_bytes(clip("mp4"))
    with pytest.raises(error, match=cause):
        linetrail.redact(source, tmp_path / "out.mp4", matte=tmp_path / "matte.mp4", **how)
    assert list(tmp_path.iterdir()) == [source]
