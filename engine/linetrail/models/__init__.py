"""The trained weights and their loader."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from linetrail.errors import ModelError
from linetrail.geometry import Array
from linetrail.models.classifier import Classifier
from linetrail.models.hmm import MixtureHmm
from linetrail.models.network import Network
from linetrail.models.stumps import Stumps

SHIPPED = Path(__file__).parent
TEXT_MAP_FILE = "text_map.onnx"
CHARACTERS_FILE = "characters.onnx"
QUICK_FILE = "quick.onnx"
CAREFUL_FILE = "careful.onnx"
LINKS_FILE = "links.npz"
HMM_FILE = "hmm.npz"
VERDICTS_FILE = "verdicts.npz"
CASCADE_FILE = "cascade.npz"
TRACKER_FILE = "tracker.npz"
SUBTITLES_FILE = "subtitles.npz"
FILES = (
    TEXT_MAP_FILE,
    CHARACTERS_FILE,
    QUICK_FILE,
    CAREFUL_FILE,
    LINKS_FILE,
    HMM_FILE,
    VERDICTS_FILE,
    CASCADE_FILE,
    TRACKER_FILE,
    SUBTITLES_FILE,
)
RETIRED_FILES = "appearance.onnx", "scripts.onnx"  # a folder of an earlier release may hold these


@dataclass(frozen=True)
class Models:
    """Everything that has been learnt. Threads and streams may share one."""

    text_map: Network
    characters: Network
    quick: Network  # reads every look at a line
    careful: Network | None  # reads doubtful lines again
    links: dict[str, Classifier]  # by what they join
    hmms: dict[str, MixtureHmm]  # "text" and "other"
    verdicts: dict[str, Classifier]  # by method
    cascade: dict[str, Stumps]  # by level, for taps and swipes
    tracker: dict[str, Classifier]  # by judgement
    subtitles: dict[str, Classifier]  # "alone" and "among" others

    @classmethod
    def load(cls, folder: Path | str | None = None, threads: int = 1) -> Models:
        """Load the shipped models. Each one that `folder` holds replaces its shipped one."""
        names = FILES + RETIRED_FILES
        own = [path for name in names if folder and (path := Path(folder) / name).exists()]
        if folder and not own:
            raise ModelError(f"{folder} holds no model: expected any of {', '.join(FILES)}")
        paths = {name: SHIPPED / name for name in FILES} | {path.name: path for path in own}
        return cls(
            Network(paths[TEXT_MAP_FILE], threads),
            Network(paths[CHARACTERS_FILE], threads),
            Network(paths[QUICK_FILE], threads),
            Network(paths[CAREFUL_FILE], threads) if paths[CAREFUL_FILE].exists() else None,
            _load(paths[LINKS_FILE], Classifier),
            _load(paths[HMM_FILE], MixtureHmm),
            _load(paths[VERDICTS_FILE], Classifier),
            _load(paths[CASCADE_FILE], Stumps),
            _load(paths[TRACKER_FILE], Classifier),
            _load(paths[SUBTITLES_FILE], Classifier),
        )


@cache
def shipped_subtitles() -> dict[str, Classifier]:
    """For a client that groups a server's tracks, and needs no network."""
    return _load(SHIPPED / SUBTITLES_FILE, Classifier)


Record = TypeVar("Record", Classifier, MixtureHmm, Stumps)


def _load(path: Path, record: type[Record]) -> dict[str, Record]:
    """Read arrays named `model.field`."""
    fields: dict[str, dict[str, Array]] = {}
    try:
        with np.load(path) as arrays:
            for key, array in arrays.items():
                model, field = key.split(".")
                fields.setdefault(model, {})[field] = array
        return {model: record(**values) for model, values in fields.items()}
    except (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise ModelError(f"cannot load the model {path}: {error}") from None


def save(path: Path, models: Mapping[str, Classifier | MixtureHmm | Stumps]) -> None:
    arrays = {
        f"{name}.{field}": array
        for name, model in models.items()
        for field, array in asdict(model).items()
        if array is not None
    }
    np.savez_compressed(path, **arrays)
