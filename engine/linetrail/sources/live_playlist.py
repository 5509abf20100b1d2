"""A camera's HLS playlist, as the one stream that its segments make.

FFmpeg's own reader would fetch from any host that a playlist names, and check no certificate there.
"""

from __future__ import annotations

import io
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urljoin, urlsplit

from linetrail.errors import InputError
from linetrail.sources import problems
from linetrail.sources.files import PLAYLIST_BYTES, Segment, best_variant, parse_playlist, segments

POLL_SECONDS = 0.5
LONGEST_SEGMENT = 30.0  # seconds
READ_BYTES = 1 << 16


def is_playlist(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and parts.path.lower().endswith(".m3u8")


class LivePlaylist:
    """Reads from the newest segment on. It asks only the playlist's own server, with no proxy."""

    def __init__(
        self, url: str, timeout: float, tls: ssl.SSLContext | None, stop: threading.Event
    ) -> None:
        parts = urlsplit(url)
        self._url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._base = self._url  # where the playlist was last found, after any redirect
        passwords = request.HTTPPasswordMgrWithDefaultRealm()
        if parts.username is not None:
            login = unquote(parts.username), unquote(parts.password or "")
            passwords.add_password(None, urljoin(self._url, "/"), *login)
        self._opener = request.build_opener(
            request.ProxyHandler({}),
            request.HTTPSHandler(context=tls),
            request.HTTPBasicAuthHandler(passwords),
            request.HTTPDigestAuthHandler(passwords),
            request.HTTPCookieProcessor(),
            _RedirectsWithinServer(),
        )
        self._timeout, self._stop = timeout, stop
        self._playlist = self._fetch_playlist()
        if self._playlist.is_variant:
            self._url = _within_server(self._base, best_variant(self._playlist))
            self._playlist = self._fetch_playlist()
        if self._playlist.is_endlist:
            raise InputError(problems.RECORDING)
        self.patience = timeout + 3 * min(self._playlist.target_duration or 0, LONGEST_SEGMENT)
        self.problem: InputError | None = None  # why the stream ended
        self._chunks = self._follow()
        self._chunk = io.BytesIO()

    def read(self, size: int) -> bytes:
        if data := self._chunk.read(size):
            return data
        try:
            self._chunk = io.BytesIO(next(self._chunks, b""))
        except InputError as error:
            self.problem = error
        return self._chunk.read(size)

    def _follow(self) -> Iterator[bytes]:
        due, header = None, None
        deadline = time.monotonic() + self.patience
        while not self._stop.is_set():
            listed = segments(self._playlist)
            fresh = listed[-1:] if due is None else [s for s in listed if s[0] >= due]
            for number, needed, segment in fresh:
                if due is not None and (number != due or needed != header):
                    raise InputError("the camera's playlist started again")
                if needed and due is None:
                    yield from self._fetch(needed)
                yield from self._fetch(segment)
                due, header, deadline = number + 1, needed, time.monotonic() + self.patience
            if self._playlist.is_endlist:
                return
            if time.monotonic() > deadline:
                raise InputError("the camera's playlist has stopped growing")
            self._stop.wait(0 if fresh else POLL_SECONDS)
            self._playlist = self._fetch_playlist()

    def _fetch_playlist(self) -> Any:
        with self._request(Segment(self._url)) as response:
            self._base = response.url
            data = response.read(PLAYLIST_BYTES + 1)
        if b"#EXTM3U" not in data[:16] or len(data) > PLAYLIST_BYTES:
            raise InputError(problems.NO_VIDEO)
        return parse_playlist(data)

    def _fetch(self, part: Segment) -> Iterator[bytes]:
        with self._request(part) as response:
            while data := response.read1(READ_BYTES):
                yield data

    @contextmanager
    def _request(self, part: Segment) -> Iterator[Any]:
        wanted = request.Request(_within_server(self._base, part.uri))
        if part.size:
            wanted.add_header("Range", f"bytes={part.offset}-{part.offset + part.size - 1}")
        try:
            with self._opener.open(wanted, timeout=self._timeout) as response:
                yield response
        except HTTPError as error:
            raise InputError(problems.of_status(error.code)) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = error.reason if isinstance(error, URLError) else error
            raise InputError(_describe(cause)) from None


class _RedirectsWithinServer(request.HTTPRedirectHandler):
    def redirect_request(self, req: request.Request, *answer: Any) -> request.Request | None:
        _within_server(req.full_url, answer[-1])
        return super().redirect_request(req, *answer)


def _within_server(base: str, uri: str) -> str:
    try:
        url = urljoin(base, uri)
    except ValueError:
        raise InputError("the playlist is damaged") from None
    if urlsplit(url)[:2] != urlsplit(base)[:2]:
        raise InputError("the camera's playlist leads to another server; give the address there")
    return url


def _describe(cause: object) -> str:
    """An exception's own text may repeat the address."""
    if isinstance(cause, TimeoutError):
        return problems.NO_ANSWER
    if isinstance(cause, ConnectionError) and cause.strerror:
        return cause.strerror
    if isinstance(cause, ValueError) and "digest" in str(cause).lower():
        return problems.DIGEST
    return problems.FAILED
