"""Talks to a linetrail server, and returns the same records as the library does."""

from linetrail_client.async_client import AsyncClient
from linetrail_client.client import CameraInfo, Client
from linetrail_client.connection import Tls
from linetrail_client.errors import ServerError

__all__ = ["AsyncClient", "CameraInfo", "Client", "ServerError", "Tls"]
