"""Recognises a file by what is in it, without reading all of that."""

from __future__ import annotations

import hashlib
import os

BLOCKS, BLOCK_BYTES = 5, 1 << 16


def content_of(path: str | os.PathLike[str]) -> str:
    """A hash of a file's size and of a few blocks, spread from its start to its end."""
    with open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        hashed = hashlib.blake2b(str(size).encode(), digest_size=16)
        for block in range(BLOCKS):
            file.seek(max(size - BLOCK_BYTES, 0) * block // (BLOCKS - 1))
            hashed.update(file.read(BLOCK_BYTES))
    return hashed.hexdigest()
