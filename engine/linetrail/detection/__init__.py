"""One picture, and any guides, to lines of text. `detector.py` reads like the flow chart."""

from linetrail.detection.detector import Detector
from linetrail.detection.explanation import explain
from linetrail.detection.findings import DetectedLine, Findings
from linetrail.detection.outlines import outline
from linetrail.detection.pieces import Piece

__all__ = ["DetectedLine", "Detector", "Findings", "Piece", "explain", "outline"]
