"""What hooks remember between their runs. Losing any of it repeats work, and no more."""

import fcntl
import json
import os
import time
from _blake2 import blake2b  # hashlib would load OpenSSL
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from loredb_agent.config.places import replace_file, state_folder

KEPT_S = 90 * 86_400


def digest(*parts: object) -> str:
    return blake2b("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:24]


def read(path: Path) -> dict[str, Any]:
    try:
        state = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def write(path: Path, state: dict[str, Any]) -> None:
    replace_file(path, json.dumps(state).encode())


class Activity:
    """The latest event of each kind for one namespace of one server, for `status` and `doctor`."""

    def __init__(self, address: str, namespace: str) -> None:
        self.address, self.namespace = address, namespace
        self.folder = state_folder() / "projects" / digest(address, namespace)

    def note(self, kind: str, **details: object) -> None:
        with suppress(OSError):
            write(self.folder / f"{kind}.json", {"time": round(time.time() * 1000), **details})

    def latest(self, kind: str) -> dict[str, Any]:
        return read(self.folder / f"{kind}.json")

    def clear(self, kind: str) -> None:
        (self.folder / f"{kind}.json").unlink(missing_ok=True)


def session_file(session_id: str, part: str) -> Path:
    return state_folder() / "sessions" / f"{digest(session_id)}.{part}"


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[dict[str, Any]]:
    """A file's state, saved at the end. Without `wait`, BlockingIOError if another hook has it."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    lock = os.open(f"{path}.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        before = json.dumps(state := read(path))
        yield state
        if json.dumps(state) != before:
            write(path, state)
    finally:
        os.close(lock)


def forget_old_sessions() -> None:
    for path in (state_folder() / "sessions").glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - KEPT_S:
                path.unlink()
