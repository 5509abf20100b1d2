"""Tells a store's file from a database's address, which may hold a password."""

import re


def is_url(location: str) -> bool:
    """A mistyped address counts too, or a file would be named with its password."""
    return bool(re.search(r"(?i)://|^postgres(ql)?(\+\w+)?:|(^|\s)password=", location))
