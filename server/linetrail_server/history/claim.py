"""Keeps a second server off a SQLite store, where it would store and send everything again."""

from __future__ import annotations

import fcntl
import os
from pathlib import Path
from typing import IO

from linetrail.errors import StoreError


def claim(store: Path) -> IO[bytes]:
    """It lasts until the returned file is closed, or the process dies.

    The lock is on a file of its own, because closing the store's would undo SQLite's locks.
    """
    path = f"{store.resolve()}-server"
    try:
        file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")
    except OSError as error:
        raise StoreError(f"cannot write beside {store}: {error.strerror}") from None
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise StoreError(
            f"another server is using {store}; stop it, or give this one a store of its own. "
            "Servers can share only PostgreSQL"
        ) from None
    return file
