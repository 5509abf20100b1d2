import subprocess
import sys

import pytest

from linetrail import Gesture, Options, Region, Selection
from linetrail.errors import OptionError
from linetrail.options import Method


def test_regions_are_pixels_or_percent():
    assert Region.parse("0, 540,1280,720").in_pixels(640, 360) == (0, 540, 1280, 720)
    assert Region.parse("0,75%,100%,100%").in_pixels(640, 360) == (0, 270, 640, 360)


def test_names_can_be_plain_strings():
    assert Options(method="paths").method is Method.PATHS


def test_patterns_turn_reading_on():
    assert Options(selection=Selection(drop=("x",))).read
    assert Options(patterns={"gate": "Gate"}).read
    assert not Options().read


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Region.parse("1,2,3"), "LEFT,TOP,RIGHT,BOTTOM"),
        (lambda: Region.parse("100,100,50,200"), "top left corner"),
        (lambda: Region.parse("0,50%,640,100%"), "all of it in percent"),
        (lambda: Region.parse("0,0,nan,5"), "top left corner"),
        (lambda: Selection(start=5, end=2), "after start"),
        (lambda: Selection(min_confidence=80), "from 0 to 1"),
        (lambda: Selection(kinds=("moving",)), "fixed, scrolling"),
        (lambda: Selection(keep=("(open",)), "not valid RE2: missing"),
        (lambda: Selection(keep=(r"(a)\1",)), "not valid RE2"),
        (lambda: Selection(keep="Gate"), "not a string"),
        (lambda: Options(method="magic"), "auto, paths, skeleton"),
        (lambda: Gesture.parse_tap("-1,5"), "negative"),
    ],
)
def test_a_wrong_value_is_explained(make, cause):
    with pytest.raises(OptionError, match=cause):
        make()


def test_the_records_and_the_command_line_load_nothing_heavy():
    code = (
        "import sys, linetrail, linetrail.selection, linetrail_cli.main;"
        "print(*{'cv2', 'av', 'numpy', 'onnxruntime', 'grpc'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
