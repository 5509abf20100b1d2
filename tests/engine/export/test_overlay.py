import numpy as np
import pytest

import linetrail
from linetrail.errors import InputError
from linetrail.events import FrameResult, TextReading
from tests.engine.export.test_annotation import BLACK, LINE

RESULT = FrameResult(0, 0, 320, 240, (LINE,))
ABOVE_THE_LINE = np.s_[86:98, 90:130, 1]


def test_a_frames_lines_take_their_words_from_the_events():
    reading = TextReading(1, 0, "Gate 12 is open", 0.99, LINE.polygon)
    assert np.asarray(linetrail.draw(BLACK[0], RESULT))[ABOVE_THE_LINE].mean() < 10
    assert np.asarray(linetrail.draw(BLACK[0], RESULT, [reading]))[ABOVE_THE_LINE].mean() > 60
    assert not BLACK[0].any()


def test_a_picture_on_its_side_is_refused():
    with pytest.raises(InputError, match="upright"):
        linetrail.draw(np.rot90(BLACK[0]), RESULT)
