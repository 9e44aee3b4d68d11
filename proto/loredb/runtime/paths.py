"""Paths as a user types them."""

import re
from pathlib import Path

_ELSEWHERE = re.compile(r"[^/]+:/")  # a URL's scheme, or a host as scp names one


def local_path(text: str) -> Path:
    """Read a path, and raise ValueError for a URL, which would be taken for a folder's name."""
    if found := _ELSEWHERE.match(text):
        place = found[0].rpartition("@")[2].removesuffix("/")  # never a password
        raise ValueError(f"must be a path on this machine, and {place} makes it a URL or a host")
    return Path(text).expanduser()
