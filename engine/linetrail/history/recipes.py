"""A hash of all that decides a video's results, apart from the video."""

from __future__ import annotations

import os
from dataclasses import fields
from importlib.resources import files
from pathlib import Path

import linetrail
from linetrail.history.contents import content_of
from linetrail.history.sightings import digest
from linetrail.options import Options

ModelPath = str | os.PathLike[str] | None

_ONLY_ADD_OUTPUT = ("read", "crops", "scenes")
_MODEL_FILES = (".onnx", ".npz", ".txt", ".yml")  # weights, and the readers' alphabets


def recipe_of(options: Options, models: ModelPath, reader_model: ModelPath) -> str:
    names = (field.name for field in fields(options) if field.name not in _ONLY_ADD_OUTPUT)
    chosen = {name: getattr(options, name) for name in names}
    reader_model = reader_model or os.environ.get("LINETRAIL_READER_MODEL")
    shipped = str(files(linetrail) / "models")
    weights = [_contents(path) for path in (shipped, models, reader_model)]
    return f"{digest(ascii((linetrail.__version__, chosen, weights)).encode()):x}"


def _contents(model: ModelPath) -> list[str]:
    """Of a file or of a folder's models, wherever they lie. A repository has only its name."""
    if not model:
        return []
    path = Path(model)
    if path.is_dir():
        return [content_of(p) for p in sorted(path.iterdir()) if p.suffix in _MODEL_FILES]
    return [content_of(path) if path.is_file() else str(model)]
