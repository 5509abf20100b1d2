"""Why a camera cannot be used, in words that repeat nothing of its address."""

from __future__ import annotations

import re
import socket
import ssl
from urllib.parse import quote, urlsplit

import av

from linetrail.errors import InputError

NO_ANSWER = "the camera does not answer"
NO_VIDEO = "the camera sent no video in a format that linetrail reads"
FAILED = "the connection failed; check the host's name and any certificate"
HUNG_UP = "the camera closed the connection"
REFUSED = "the camera refused the user name or password"
NOT_FOUND = "the camera has no stream at that path"
RECORDING = "this is a recording, not a camera; download it, or pipe it to `linetrail track -`"
DIGEST = (
    "the camera wants a digest of the password that linetrail cannot make, such as SHA-256; "
    "choose MD5 alone in the camera's authentication settings"
)
DEFAULT_PORTS = {"http": 80, "https": 443, "rtsp": 554, "rtsps": 322}
REPLY_BYTES = 16 << 10


def describe(error: av.FFmpegError | InputError) -> str:
    match error:
        case InputError():
            return str(error)
        case av.error.ExitError() | av.error.TimeoutError():
            return NO_ANSWER
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            return REFUSED
        case av.error.HTTPNotFoundError():
            return NOT_FOUND
        case av.error.InvalidDataError() | av.error.ArgumentError():
            return NO_VIDEO
        case av.error.EOFError():
            return HUNG_UP
        case OSError(errno=5):
            return FAILED
        case _:
            return str(error.strerror)


def of_status(status: int) -> str:
    if 300 <= status < 400:
        return f"the camera redirects (HTTP {status}); give the address that it redirects to"
    known = {401: REFUSED, 403: REFUSED, 404: NOT_FOUND}
    return known.get(status, f"the camera answered with HTTP {status}")


def diagnose(problem: str, url: str, timeout: float, tls: ssl.SSLContext | None) -> str:
    """FFmpeg blurs some causes into others. Ask the camera once more, without the password."""
    if problem not in (REFUSED, FAILED):
        return problem
    try:
        reply = _ask(url, timeout, tls)
    except (OSError, ValueError):
        return problem
    if problem == FAILED and not reply:
        return HUNG_UP
    status = int(match[1]) if (match := re.match(r"\w+/[\d.]+ (\d{3})", reply)) else 0
    # FFmpeg answers the last digest challenge, and knows only MD5.
    digests = re.findall(r"(?im)^www-authenticate:\s*digest(.*)", reply)
    if status == 401 and digests and re.search(r'(?i)\balgorithm=(?!"?md5)', digests[-1]):
        return DIGEST
    if problem == FAILED and url.lower().startswith("http"):
        if status == 401:
            return "after the password, the camera redirects or hangs up; give the final address"
        if 300 <= status < 400:
            return of_status(status)
    return problem


def _ask(url: str, timeout: float, tls: ssl.SSLContext | None) -> str:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    query = f"?{parts.query}" if parts.query else ""
    path = quote((parts.path or "/") + query, "/?&=%:;,+@")
    if parts.scheme.startswith("rtsp"):
        question = f"DESCRIBE {parts.scheme}://{host}{path} RTSP/1.0\r\nCSeq: 1\r\n\r\n"
    else:
        question = f"GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n"
    address = parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]
    with (
        socket.create_connection(address, timeout) as plain,
        tls.wrap_socket(plain, server_hostname=parts.hostname) if tls else plain as connection,
    ):
        connection.sendall(question.encode())
        reply = b""
        while b"\r\n\r\n" not in reply and len(reply) < REPLY_BYTES:
            if not (data := connection.recv(REPLY_BYTES)):
                break
            reply += data
    return reply.partition(b"\r\n\r\n")[0].decode("latin-1")
