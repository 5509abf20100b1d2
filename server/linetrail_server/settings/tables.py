"""Every setting, with its default and the values that it may have."""

from __future__ import annotations

import ipaddress
import re
import socket
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, get_type_hints

from pydantic import (
    AfterValidator,
    ByteSize,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    create_model,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from linetrail import options
from linetrail.errors import OptionError
from linetrail.options import Limits, Options, Region, Selection
from linetrail.options.cores import usable_cores
from linetrail.options.languages import standard_code
from linetrail.sources.camera import Camera
from linetrail_api.channel import CAMERA_NAME, DEFAULT_ADDRESS, DEFAULT_HTTP_ADDRESS
from linetrail_server.settings.base import Table
from linetrail_server.settings.history import (
    Destination,
    ListSettings,
    MqttSettings,
    RetentionSettings,
    WebhookSettings,
)

STREAMS_PER_WORKER = 4
MOST_DEFAULT_WORKERS = 8


def split_address(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]+)):(\d{1,5})", address)
    if not match or int(match[3]) > 65535:
        raise OptionError(f"expected HOST:PORT, such as {DEFAULT_ADDRESS}, not {address!r}")
    return match[1] or match[2], int(match[3])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def reachable_host(address: str) -> str:
    """The host at which others reach what listens on this address. It may block."""
    if split_address(address)[0] not in ("0.0.0.0", "::"):
        return address.rpartition(":")[0]
    with suppress(OSError):
        return socket.gethostbyname(socket.gethostname())  # others may not know a container's name
    return socket.gethostname()


def _check_public_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise OptionError("expected an address such as https://gate.example.org")
    return url.rstrip("/")


def _check_address(address: str) -> str:
    split_address(address)
    return address


Address = Annotated[str, AfterValidator(_check_address)]
Bytes = Annotated[ByteSize, Field(gt=0), AfterValidator(int)]  # a number, or such as "32MiB"


class ServerLimits(Table):
    """See docs/operations.md."""

    streams: PositiveInt | None = None
    watchers: PositiveInt = 256
    frame_pixels: PositiveInt = Limits.frame_pixels
    picture_pixels: PositiveInt = Limits.picture_pixels
    spool_bytes: Bytes = ByteSize(Limits.spool_bytes)
    message_bytes: Bytes = Field(
        default=ByteSize(128 << 20), ge=1 << 18, lt=1 << 31
    )  # raw 8K is 100 MB
    replay_bytes: Bytes = ByteSize(4 << 20)  # minutes of a camera's frames
    store_buffer_bytes: Bytes = ByteSize(256 << 20)  # some thousands of sightings
    idle_seconds: PositiveFloat = 120
    hang_seconds: float = Field(default=60, ge=1)
    drain_seconds: float = Field(default=20, ge=0)

    @property
    def of_input(self) -> Limits:
        return Limits(self.frame_pixels, self.picture_pixels, self.spool_bytes)


def _keys_of(record: Any, *but: str) -> dict[str, Any]:
    """A record's fields, as keys of a table."""
    hints, defaults = get_type_hints(record), record()
    names = (field.name for field in fields(record) if field.name not in but)
    return {name: (hints[name], getattr(defaults, name)) for name in names}


# A camera takes every option that makes sense for video without an end.
OPTION_KEYS = _keys_of(Options, "live", "selection", "gesture", "scenes")
SELECTION_KEYS = _keys_of(Selection, "start", "end")

if TYPE_CHECKING:
    _OptionTable = Table
else:
    _OptionTable = create_model("_OptionTable", __base__=Table, **OPTION_KEYS, **SELECTION_KEYS)


def _region(value: Any) -> Region:
    """A string as on the command line, or a list of its four edges."""
    return Region.parse(",".join(map(str, value)) if isinstance(value, list) else str(value))


def _field(name: str, table: Any) -> options.Field:
    keys = set(table) if isinstance(table, dict) else set()
    if keys - {"pattern"} != {"region"} or not isinstance(table.get("pattern", ""), str):
        raise OptionError(f"""write {name} = {{ region = "L,T,R,B", pattern = 'REGEX' }}""")
    return options.Field(name, _region(table["region"]), table.get("pattern"))


class CameraSettings(_OptionTable):
    """One `[cameras.NAME]` table."""

    url: SecretStr
    on_demand: bool = False
    timeout_seconds: float = Field(default=Camera.timeout, gt=0, le=60)
    ca_file: Path | None = None
    verify_tls: bool = True

    @property
    def source(self) -> Camera:
        ca_file = str(self.ca_file) if self.ca_file else None
        return Camera(self.url.get_secret_value(), self.timeout_seconds, ca_file, self.verify_tls)

    @property
    def options(self) -> Options:
        selection = Selection(**{key: getattr(self, key) for key in SELECTION_KEYS})
        return Options(live=True, selection=selection, **{k: getattr(self, k) for k in OPTION_KEYS})

    @property
    def is_recorded(self) -> bool:
        """Whether a server with a store keeps what it sees."""
        return self.options.read or bool(self.options.fields)

    @field_validator("method", "guides", "kinds", mode="before", check_fields=False)
    @classmethod
    def _ignore_case(cls, choice: Any) -> Any:
        if isinstance(choice, list):
            return list(map(cls._ignore_case, choice))
        return choice.strip().lower() if isinstance(choice, str) else choice

    @field_validator("regions", "masks", mode="before", check_fields=False)
    @classmethod
    def _parse_regions(cls, regions: Any) -> Any:
        return tuple(map(_region, regions)) if isinstance(regions, list) else regions

    @field_validator("fields", mode="before", check_fields=False)
    @classmethod
    def _parse_fields(cls, tables: Any) -> Any:
        if not isinstance(tables, dict):
            raise OptionError("expected a table, such as { clock = { region = 'L,T,R,B' } }")
        if not all(re.fullmatch(CAMERA_NAME, name) for name in tables):  # it is part of a topic
            raise OptionError("a field's name is up to 64 ASCII letters, digits, dots, - and _")
        return tuple(_field(name, table) for name, table in tables.items())

    @model_validator(mode="after")
    def _check(self) -> Self:
        _ = self.source, self.options  # each refuses invalid values
        if self.ca_file and not self.ca_file.is_file():
            raise OptionError(f"there is no file {self.ca_file}")
        return self


class Settings(BaseSettings):
    """Everything about one server."""

    model_config = SettingsConfigDict(
        env_prefix="LINETRAIL_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    listen: Address = DEFAULT_ADDRESS
    http: Address = DEFAULT_HTTP_ADDRESS
    advertise: Address | None = None
    public_url: Annotated[str, AfterValidator(_check_public_url)] | None = None
    workers: PositiveInt = min(usable_cores(), MOST_DEFAULT_WORKERS)
    threads: PositiveInt = 1
    models: Path | None = None
    reader_model: str | None = None
    languages: tuple[Annotated[str, AfterValidator(standard_code)], ...] = ()
    token: SecretStr | None = None
    token_file: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    tls_peer_ca: Path | None = None
    insecure: bool = False
    limits: ServerLimits = ServerLimits()
    cameras: dict[str, CameraSettings] = {}
    store: SecretStr | None = None
    retention: RetentionSettings = RetentionSettings()
    lists: dict[str, ListSettings] = {}
    repeat_seconds: float = Field(default=300, ge=0, le=1e7)
    mqtt: MqttSettings | None = None
    webhooks: tuple[WebhookSettings, ...] = ()

    @classmethod
    def settings_customise_sources(cls, _: Any, init_settings: Any, **__: Any) -> Any:  # type: ignore[override]
        """`load_settings` has read the environment already."""
        return (init_settings,)

    @property
    def capacity(self) -> int:
        return self.limits.streams or STREAMS_PER_WORKER * self.workers

    @property
    def destinations(self) -> list[Destination]:
        return [*filter(None, [self.mqtt]), *self.webhooks]

    @model_validator(mode="after")
    def _check_history(self) -> Self:
        if (self.destinations or self.lists) and not self.store:
            raise OptionError('mqtt, webhooks and lists need a store: add store = "history.db"')
        labels = [destination.label for destination in self.destinations]
        if len(set(labels)) < len(labels):
            raise OptionError("two destinations are alike; give each a name of its own")
        known = {
            "cameras": set(self.cameras),
            "lists": set(self.lists),
            "patterns": {name for c in self.cameras.values() for name in c.options.patterns},
        }
        for destination in self.destinations:
            for key, names in known.items():
                if unknown := sorted(set(getattr(destination, key)) - names):
                    raise OptionError(f"{destination.label}: {unknown[0]!r} is none of the {key}")
        return self

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.token and self.token_file:
            raise OptionError("give token or token_file, not both")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise OptionError("tls_cert and tls_key go together")
        if self.tls_client_ca and not self.tls_cert:
            raise OptionError("tls_client_ca needs tls_cert and tls_key")
        guarded = self.token or self.token_file or self.tls_client_ca or self.insecure
        for address in (self.listen, self.http):
            if not guarded and not is_loopback(split_address(address)[0]):
                raise OptionError(
                    f"anyone who can reach {address} could use the server and see its cameras; "
                    "set LINETRAIL_TOKEN, --token-file or --tls-client-ca, or say --insecure"
                )
        return self
