"""Gathers the settings. The command line beats the environment, which beats the TOML file."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource, SettingsError

from linetrail.errors import OptionError
from linetrail.history.locations import is_url
from linetrail_api.channel import CAMERA_NAME
from linetrail_server.settings.tables import Settings

BACKSLASHES = "put text with a backslash in 'single quotes'"
PATH_KEYS = (
    "models",
    "token_file",
    "tls_cert",
    "tls_key",
    "tls_client_ca",
    "tls_peer_ca",
    "ca_file",
)


def load_settings(
    file: Path | None,
    cameras: Iterable[str] = (),
    read: bool = False,
    has_cameras: bool = False,
    **given: Any,
) -> Settings:
    """`cameras` are NAME=URL, and `read` is for them. No error repeats a secret.

    A server that `has_cameras` does not trust an empty file: it may be half saved.
    """
    values = _read_toml(file) if file else {}
    if file and has_cameras and not values:
        raise OptionError(
            f"{file} is empty; to remove every camera, leave the line [cameras] in it"
        )
    named = _parse_cameras(cameras, read)
    _merge(values, _read_environment([*values.get("cameras", ()), *named]))
    _merge(values, {key: value for key, value in given.items() if value is not None})
    _merge(values, {"cameras": named})
    tables = values["cameras"] if isinstance(values["cameras"], dict) else {}
    if not all(re.fullmatch(CAMERA_NAME, name) for name in tables):
        raise OptionError("a camera's name is up to 64 ASCII letters, digits, dots, - and _")
    for camera in tables.values():
        if values.get("store") and isinstance(camera, dict):
            camera.setdefault("read", True)
    try:
        return Settings(**values)
    except ValidationError as invalid:
        raise OptionError("; ".join(map(_describe, invalid.errors()))) from None


def _read_environment(camera_names: list[str]) -> dict[str, Any]:
    try:
        values = EnvSettingsSource(Settings)()
    except SettingsError as error:
        raise OptionError(f"a LINETRAIL_ variable is malformed: {error}") from None
    if isinstance(cameras := values.get("cameras"), dict):
        values["cameras"] = {_camera_meant(name, camera_names): v for name, v in cameras.items()}
    return values


def _camera_meant(name: str, known: list[str]) -> str:
    """A variable's name arrives in lower case, and a shell allows no dot or dash in it."""
    spelt_alike = sorted({k for k in known if name in (k.lower(), re.sub("[.-]", "_", k.lower()))})
    if name in known or not spelt_alike:
        return name
    if len(spelt_alike) > 1:
        raise OptionError(
            f"LINETRAIL_CAMERAS__{name.upper()} could mean {' or '.join(spelt_alike)}; rename one"
        )
    return spelt_alike[0]


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(text := file.read_text("utf-8-sig"))
    except OSError as error:
        raise OptionError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise OptionError(f"{file} is not UTF-8; save it with that encoding") from None
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"{file} is not valid TOML: {error}{_hint(str(error), text)}") from None
    for key, text in _texts(values):
        if "\b" in text:
            raise OptionError(
                f'{file}: {key}: \\b in "double quotes" is a backspace; {BACKSLASHES}'
            )
    cameras = values.get("cameras", {})
    if not isinstance(cameras, dict):
        raise OptionError(f"{file}: give each camera a table of its own, [cameras.NAME]")
    webhooks = values["webhooks"] if isinstance(values.get("webhooks"), list) else []
    for table in (values, values.get("mqtt", {}), *webhooks, *cameras.values()):
        for key in PATH_KEYS:
            if isinstance(table, dict) and isinstance(table.get(key), str):
                if not table[key].isprintable():  # "secrets\token" holds a tab
                    raise OptionError(f"{file}: {key}: {BACKSLASHES}")
                table[key] = file.parent / Path(table[key]).expanduser()
    if isinstance(store := values.get("store"), str) and store and not is_url(store):
        values["store"] = str(file.parent / Path(store).expanduser())
    reader = values.get("reader_model")  # a path, or the name of a repository
    if isinstance(reader, str) and (file.parent / reader).exists():
        values["reader_model"] = str(file.parent / reader)
    return values


def _hint(error: str, text: str) -> str:
    """The cause of a syntax error, where it is hard to see."""
    if re.search(r"\\|hex value", error):
        return f"; {BACKSLASHES}"
    place = re.search(r"line (\d+), column (\d+)", error)
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return "" if found.isascii() else f"; retype the {unicodedata.name(found, 'character').lower()}"


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a table, with its dotted key."""
    if isinstance(value, str):
        yield key.lstrip("."), value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, f"{key}.{name}")


def _parse_cameras(arguments: Iterable[str], read: bool) -> dict[str, Any]:
    cameras = {}
    for argument in arguments:
        name, _, url = argument.partition("=")
        if not url or "://" in name:
            raise OptionError("--camera takes NAME=URL")
        if name in cameras:
            raise OptionError("two --camera options have the same name")
        cameras[name] = {"url": url, "read": True} if read else {"url": url}
    return cameras


def _merge(values: dict[str, Any], overrides: dict[str, Any]) -> None:
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(values.get(key), dict):
            _merge(values[key], value)
        else:
            values[key] = value


def _describe(error: Any) -> str:
    where = ".".join(map(str, error["loc"]))
    reasons = {
        "extra_forbidden": "there is no such setting",
        "missing": "this setting is required",
        "tuple_type": "expected a list in [brackets]",
        "string_type": "expected text in quotes",
        "model_type": "expected a table",
    }
    reason = reasons.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return f"{where}: {reason}" if where else str(reason)
