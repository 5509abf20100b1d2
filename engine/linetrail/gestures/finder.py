"""The line that a gesture points at."""

from linetrail.detection import DetectedLine, Detector
from linetrail.gestures.choice import pointed_at
from linetrail.options import Gesture
from linetrail.ribbon import Array


def find_line(detector: Detector, image: Array, gesture: Gesture) -> DetectedLine | None:
    return pointed_at(detector.detect(image).lines, gesture)
