"""Find lines of text in pictures and video, and follow each one for as long as it shows."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from linetrail.errors import LinetrailError
from linetrail.options import Field, Gesture, Options, Region, Selection

if TYPE_CHECKING:
    from linetrail.export.overlay import draw
    from linetrail.history.store import Store, search
    from linetrail.pipeline.engine import Engine
    from linetrail.pipeline.library import Tracker, detect, track
    from linetrail.redaction.library import redact

__version__ = "0.3.0"

# onnxruntime reads this when it is first imported. Without it, it keeps a device id and a store of
# usage events in the user's home. Child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "Engine",
    "Field",
    "Gesture",
    "LinetrailError",
    "Options",
    "Region",
    "Selection",
    "Store",
    "Tracker",
    "detect",
    "draw",
    "redact",
    "search",
    "track",
]

_HEAVY = {
    "Engine": "pipeline.engine",
    **dict.fromkeys(("Tracker", "detect", "track"), "pipeline.library"),
    "draw": "export.overlay",
    "redact": "redaction.library",
    **dict.fromkeys(("Store", "search"), "history.store"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load OpenCV, the networks and SQLAlchemy on first use: clients need only the records."""
        if name not in _HEAVY:
            raise AttributeError(f"module 'linetrail' has no attribute {name!r}")
        return getattr(import_module(f"linetrail.{_HEAVY[name]}"), name)
