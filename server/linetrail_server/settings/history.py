"""How long sightings are kept, and who is told of them."""

from __future__ import annotations

import base64
import hashlib
import ssl
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, PositiveFloat, SecretStr, model_validator
from yarl import URL

from linetrail.errors import OptionError
from linetrail.history.folding import fold
from linetrail.history.lists import MOST_EDITS, KnownTexts
from linetrail.history.records import CameraValue, Hit
from linetrail_api.channel import CAMERA_NAME
from linetrail_server.settings.base import Table

SHORTEST_KEY = 24  # bytes, as the Standard Webhooks specification has it
TOPIC = r"[^/$+#\x00-\x1f]+(/[^/+#\x00-\x1f]+)*"


class RetentionSettings(Table):
    """What is left out stays as the store has it."""

    days: float | None = Field(default=None, gt=0, le=36500)
    gigabytes: PositiveFloat | None = None


class ListSettings(Table):
    """A plain list of entries stands for this table with no edits."""

    entries: tuple[str, ...]
    edits: int = Field(default=0, ge=0, le=MOST_EDITS)

    @property
    def known(self) -> KnownTexts:
        return KnownTexts(self.entries, self.edits)

    @model_validator(mode="before")
    @classmethod
    def _from_entries(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"entries": value}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not all(map(fold, self.entries)):
            raise OptionError("each entry needs a letter or a digit")
        return self


class Destination(Table):
    """Any part of a URL after its host may be a secret, so logs and metrics use the `label`."""

    schemes: ClassVar[tuple[str, str]]
    takes_fields: ClassVar[bool] = False

    url: SecretStr
    name: str | None = Field(default=None, pattern=f"^{CAMERA_NAME}$")
    ca_file: Path | None = None
    cameras: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()

    @property
    def address(self) -> URL:
        return URL(self.url.get_secret_value())

    @property
    def label(self) -> str:
        """Also the key of its cursor in the store."""
        raise NotImplementedError

    def tls_context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError:
            raise OptionError(f"{self.ca_file} holds no certificate in PEM") from None
        if self.ca_file:  # from 3.13, Python would refuse most home-made authorities
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context

    def covers(self, camera: str | None) -> bool:
        return not self.cameras or camera in self.cameras

    def wants(self, news: Hit | CameraValue, is_repeat: bool) -> bool:
        """A repeat is held back only where its being on a list is the reason to send it."""
        if not self.covers(news.camera):
            return False
        if isinstance(news, CameraValue):
            return self.takes_fields
        is_listed = not is_repeat and not set(self.lists).isdisjoint(news.lists)
        is_matched = not set(self.patterns).isdisjoint(news.sighting.matches)
        return is_listed or is_matched or not (self.patterns or self.lists)

    @model_validator(mode="after")
    def _check(self) -> Self:
        try:
            is_valid = self.address.scheme in self.schemes and self.address.host
        except ValueError:
            is_valid = False
        if not is_valid:
            raise OptionError("its url must be {}://HOST or {}://HOST".format(*self.schemes))
        if self.ca_file and not self.ca_file.is_file():
            raise OptionError(f"there is no file {self.ca_file}")
        return self


class MqttSettings(Destination):
    schemes = "mqtt", "mqtts"
    takes_fields = True

    prefix: str = Field(default="linetrail", pattern=f"^{TOPIC}$")
    discovery_prefix: str = Field(default="homeassistant", pattern=f"^({TOPIC})?$")
    pictures: bool = True

    @property
    def label(self) -> str:
        return self.name or "mqtt"


class WebhookSettings(Destination):
    schemes = "https", "http"

    secret: SecretStr

    @property
    def key(self) -> bytes:
        text = self.secret.get_secret_value().strip().removeprefix("whsec_").rstrip("=")
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)

    @property
    def label(self) -> str:
        url = str(self.address.with_user(None)).encode()
        return self.name or f"{self.address.host}-{hashlib.sha256(url).hexdigest()[:6]}"

    @model_validator(mode="after")
    def _check_secret(self) -> Self:
        try:
            is_valid = len(self.key) >= SHORTEST_KEY
        except ValueError:
            is_valid = False
        if not is_valid:
            raise OptionError(
                f"a secret is whsec_ and then {SHORTEST_KEY} or more bytes in Base64, "
                "as from `openssl rand -base64 32`"
            )
        return self
