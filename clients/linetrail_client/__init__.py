"""Talks to a linetrail server, and returns the same records as the library does."""

from linetrail_client.client import CameraInfo, Client
from linetrail_client.connection import Tls
from linetrail_client.errors import ServerError

__all__ = ["CameraInfo", "Client", "ServerError", "Tls"]
