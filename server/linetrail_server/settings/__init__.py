"""What an operator sets."""

from linetrail_server.settings.loading import load_settings
from linetrail_server.settings.tables import (
    CameraSettings,
    ServerLimits,
    Settings,
    is_loopback,
    reachable_host,
    split_address,
)

__all__ = [
    "CameraSettings",
    "ServerLimits",
    "Settings",
    "is_loopback",
    "load_settings",
    "reachable_host",
    "split_address",
]
