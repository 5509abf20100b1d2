"""Who keeps the id when the detector joins or parts lines. A stand-in says what is detected."""

import numpy as np
import pytest

from linetrail.detection import DetectedLine, Findings, Piece
from linetrail.geometry.ribbon import Ribbon
from linetrail.options import Method, Options
from linetrail.reading import Readers
from linetrail.tracking import LineTracker
from linetrail.video import Frame
from tests.engine.tracking.clips import models, plain, run, write

PICTURE = write(write(plain(), "Gate", 40, 140), "twelve is open", 140, 140)
SHORT, LONG, WHOLE = (38, 102), (138, 325), (38, 325)


class StandIn:
    """Finds the given spans of one row, a list of them for each frame."""

    method = Method.PATHS

    def __init__(self, script, confidence, rate=1):
        self.script, self.confidence, self.rate = script, confidence, rate

    def detect(self, image, guides, time):
        spans = self.script[round(time * self.rate)] if image.shape == PICTURE.shape else []
        centres = (np.array([[left, 141.0], [right, 141.0]]) for left, right in spans)
        return Findings([DetectedLine(Ribbon.around(c, 26.0), self.confidence) for c in centres])


def detect(*script, confidence=0.99):
    """At one frame a second, each answered at once."""
    options = Options(every_frame=True, live=True)
    tracker = LineTracker(options, StandIn(script, confidence), models().appearance, Readers())
    return run((Frame.from_bgr(PICTURE, n, n, 1.0) for n in range(len(script))), tracker)


def extents(frame):
    return {line.track_id: pytest.approx(line.box[::2], abs=7) for line in frame.lines}


def test_the_older_line_lives_on_in_a_merge():
    *_, parted, merged = detect([SHORT], [SHORT, LONG], [WHOLE]).frames
    assert extents(parted) == {1: SHORT, 2: LONG}
    assert extents(merged) == {1: WHOLE}


def test_the_longest_part_keeps_the_id_once_a_split_is_seen_twice():
    _, disputed, split = detect([WHOLE], [SHORT, LONG], [SHORT, LONG]).frames
    assert extents(disputed) == {1: WHOLE}
    assert extents(split) == {1: LONG, 2: SHORT}


def test_parts_that_have_split_are_not_joined_again():
    result = detect([WHOLE], [SHORT, LONG], [SHORT, LONG], [WHOLE])
    assert extents(result.frames[-1]) == {1: LONG, 2: SHORT}


def test_a_line_that_the_detector_stops_finding_is_given_up():
    [(first, last)] = detect([LONG], *[[]] * 7).spans
    assert first == 0 and 2 <= last < 6


def test_a_doubtful_line_is_reported_only_once_it_is_found_again():
    assert detect([LONG], [], [], confidence=0.6).spans == []
    assert detect([LONG], [LONG], [LONG], confidence=0.6).spans == [(0, 2)]


@pytest.mark.parametrize("shown, spans", [("0111", [(1, 3)]), ("1110", [(0, 2)]), ("1111", [])])
def test_one_doubtful_detection_is_enough_for_a_line_that_is_switched_on_or_off(shown, spans):
    script = [[LONG] * (n == shown.index("1")) for n in range(len(shown))]
    detector = StandIn(script, confidence=0.46, rate=25)
    tracker = LineTracker(Options(every_frame=True), detector, models().appearance, Readers())
    words = write(plain(), "twelve is open", 140, 140)
    pictures = [words if is_shown == "1" else plain() for is_shown in shown]
    frames = (Frame.from_bgr(picture, n, n / 25, 1 / 25) for n, picture in enumerate(pictures))
    assert run(frames, tracker).spans == spans


def test_the_part_of_a_line_that_has_not_changed_goes_on_alone():
    detector = StandIn([[WHOLE]] * 3 + [[SHORT, LONG]] * 5, confidence=0.99, rate=5)
    tracker = LineTracker(Options(every_frame=True), detector, models().appearance, Readers())
    later = write(write(plain(), "Pier", 40, 140), "twelve is open", 140, 140)
    pictures = [PICTURE] * 3 + [later] * 5
    result = run((Frame.from_bgr(p, n, n / 5, 0.2) for n, p in enumerate(pictures)), tracker)
    assert sorted(result.spans) == [(0, 2), (0, 7), (3, 7)]
    assert list(extents(result.frames[-1]).values()) == [LONG, (38, 91)]


class StandInMap:
    """Maps what a window shows of one long line, more surely from close up, and a speck on it."""

    method = Method.AUTO

    def pieces(self, image, scales, window):
        ends = np.array([[max(window[0], 20), 141.0], [min(window[2], 1260), 141.0]])
        if window != (0, 0, *image.shape[1::-1]):
            return [Piece(Ribbon.around(ends, 16.0), 0.95)]
        speck = Ribbon.around(np.array([[630.0, 141.0], [650.0, 141.0]]), 6.0)
        return [Piece(Ribbon.around(ends, 16.0), 0.9), Piece(speck, 0.8)]

    def lines(self, image, pieces, guides, time):
        return Findings([DetectedLine(piece.ribbon, 0.99) for piece in pieces])


def test_a_close_look_that_cuts_a_line_does_not_replace_a_view_of_all_of_it():
    picture = np.full((272, 1280, 3), 30, np.uint8)
    for left in range(20, 1260, 155):
        picture = write(picture, "twelve is open now", left, 141, 18, edge=0)
    tracker = LineTracker(Options(), StandInMap(), models().appearance, Readers())
    (frame,) = run([Frame.from_bgr(picture, 0, 0, 1.0)], tracker).frames
    assert list(extents(frame).values()) == [(20, 1260)]
