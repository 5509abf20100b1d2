"""Finds the recogniser's files: on disk, or once from the Hugging Face Hub."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import yaml

from linetrail.errors import ModelError

DEFAULT_REPOSITORY = "PaddlePaddle/PP-OCRv6_small_rec_onnx"
DEFAULT_REVISION = "b8f84f0b80c529de40b4fbb3544b84fa7233a513"
DEFAULT_SHA256 = "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634"
NETWORK_FILE = "inference.onnx"
SETTINGS_FILE = "inference.yml"


@dataclass(frozen=True)
class ModelFiles:
    network: Path
    characters: list[str] | None  # None where the network's own metadata lists them


def find_model(name: str | None) -> ModelFiles:
    """`name` is an .onnx file, a folder, or a repository with an optional `@revision`."""
    name = name or DEFAULT_REPOSITORY
    path = Path(name).expanduser()
    if path.is_dir():
        if not (path / NETWORK_FILE).is_file():
            raise ModelError(f"the reader model's folder {path} has no {NETWORK_FILE}")
        return _with_settings(path / NETWORK_FILE)
    if path.is_file():
        return _with_settings(path)
    if name.endswith(".onnx") or not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?", name):
        raise ModelError(f"the reader model {name} does not exist")
    repository, _, revision = name.partition("@")
    return _download(repository, revision or None)


def _download(repository: str, revision: str | None) -> ModelFiles:
    import huggingface_hub as hub  # slow to import

    is_pinned = repository == DEFAULT_REPOSITORY and revision is None
    revision = DEFAULT_REVISION if is_pinned else revision
    try:
        cached = hub.try_to_load_from_cache(repository, NETWORK_FILE, revision=revision)
        is_cached = isinstance(cached, str)
        if not is_cached:  # fail at once without a network; a download retries for half a minute
            hub.get_hf_file_metadata(hub.hf_hub_url(repository, NETWORK_FILE, revision=revision))
        fetch = partial(
            hub.hf_hub_download, repository, revision=revision, local_files_only=is_cached
        )
        fetch(SETTINGS_FILE)
        network = Path(fetch(NETWORK_FILE))
    except Exception as error:  # the hub's client passes on those of its HTTP library too
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the Hub answered {status}" if status else type(error).__name__
        raise ModelError(
            f"the reader model {repository} cannot be fetched ({cause}). Put "
            f"{NETWORK_FILE} and {SETTINGS_FILE} from huggingface.co/{repository} in a "
            "folder, and name that with --reader-model or LINETRAIL_READER_MODEL"
        ) from error
    if is_pinned and hashlib.sha256(network.read_bytes()).hexdigest() != DEFAULT_SHA256:
        raise ModelError(f"the reader model has the wrong checksum: delete {network.resolve()}")
    return _with_settings(network)


def _with_settings(network: Path) -> ModelFiles:
    settings = network.with_suffix(".yml")
    if not settings.is_file():
        return ModelFiles(network, None)
    try:
        # The base loader leaves every value a string, so that "1" and "~" stay characters.
        characters = yaml.load(settings.read_bytes(), yaml.CBaseLoader)["PostProcess"]
        return ModelFiles(network, list(characters["character_dict"]))
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        raise ModelError(f"{settings} has no PostProcess.character_dict") from None
