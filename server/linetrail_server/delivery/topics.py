"""MQTT's topics. A topic is made only of the operator's names, never of what was read."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterable

from linetrail.history.records import PictureView
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.cameras.status import STATES
from linetrail_server.settings.history import MqttSettings


class Topics:
    def __init__(self, settings: MqttSettings) -> None:
        self._settings = settings
        self.available = f"{settings.prefix}/available"

    def of_camera(self, camera: str | None, leaf: str) -> str:
        return f"{self._settings.prefix}/{camera}/{leaf}"

    def of_field(self, camera: str, name: str) -> str:
        return self.of_camera(camera, f"field/{name}")

    @property
    def possibly_stale(self) -> list[str]:
        """Filters for what may be retained from other settings, or from 0.2.0 (its pictures)."""
        filters = [*(self.of_camera("+", view) for view in PictureView), self.of_field("+", "+")]
        return [*filters, self._discovery("+")] if self._settings.discovery_prefix else filters

    def retained(self, cameras: Iterable[pb.Camera]) -> dict[str, str | None]:
        """All that the broker should keep for the cameras. None is for a field's latest value."""
        payloads: dict[str, str | None] = {}
        for camera in (camera for camera in cameras if self._settings.covers(camera.name)):
            payloads[self.of_camera(camera.name, "status")] = STATES[camera.state]
            for name in (field.name for field in camera.options.fields):
                payloads[self.of_field(camera.name, name)] = None
                if self._settings.discovery_prefix:
                    topic = self._discovery(_identifier(camera.name, name))
                    payloads[topic] = self._sensor(camera.name, name)
        return payloads

    def _discovery(self, sensor: str) -> str:
        node = _identifier(self._settings.prefix)
        return f"{self._settings.discovery_prefix}/sensor/{node}/{sensor}/config"

    def _sensor(self, camera: str, name: str) -> str:
        """What makes a field a sensor in Home Assistant."""
        prefix, topic = self._settings.prefix, self.of_field(camera, name)
        is_live = "{{ 'online' if value == 'live' else 'offline' }}"
        sensor = {
            "name": name,
            "unique_id": _identifier(prefix, camera, name),
            "state_topic": topic,
            "value_template": "{{ value_json.value }}",  # null gives None, which is "unknown"
            "availability": [
                {"topic": self.available},
                {"topic": self.of_camera(camera, "status"), "value_template": is_live},
            ],
            "availability_mode": "all",
            "device": {"identifiers": [_identifier(prefix, camera)], "name": camera},
            "origin": {"name": "linetrail"},
        }
        return json.dumps(sensor)


def _identifier(*names: str) -> str:
    """In the few characters that Home Assistant allows, and different for different names."""
    plain = "_".join(re.sub(r"[^A-Za-z0-9-]", "-", name) for name in names)
    is_faithful = plain.split("_") == list(names)
    return plain if is_faithful else f"{plain}_{zlib.crc32(ascii(names).encode()):x}"
