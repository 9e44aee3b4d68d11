"""What this machine remembers between runs, as small JSON files that are replaced whole.

Losing one of these files only repeats work.
"""

import fcntl
import json
import os
import time
from _blake2 import blake2b  # hashlib would load OpenSSL
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loredb_agent import Json
from loredb_agent.state.places import replace_file, state_folder

SESSION_KEPT_S = 90 * 86_400


def digest(*parts: object) -> str:
    """Give a short hash of the parts, which is fit for an id or a file's name."""
    return blake2b("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:24]


def read(path: Path) -> Json:
    """Read a file's state, which is empty if the file is missing or damaged."""
    try:
        state = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def write(path: Path, state: Json) -> None:
    """Replace a file's state. Only its user can read the file."""
    replace_file(path, json.dumps(state).encode())


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[Json]:
    """Lock a file and give its state, which is saved if the block changes it and ends normally.

    Without `wait`, it raises BlockingIOError if another process has the lock.
    """
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    lock = os.open(f"{path}.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        state = read(path)
        before = json.dumps(state)
        yield state
        if json.dumps(state) != before:
            write(path, state)
    finally:
        os.close(lock)


def session_file(session_id: str, part: str) -> Path:
    """Give the file for one part of a session's state.

    The parts are `cursor` (how far the transcript has been captured), `shown` (what has been
    injected), `prompt` (held prompts), `echoes` (digests of secrets) and `observed` (tool calls).
    """
    return state_folder() / "sessions" / f"{digest(session_id)}.{part}"


def forget_old_sessions() -> None:
    """Delete the sessions' files that have not changed for SESSION_KEPT_S."""
    for path in (state_folder() / "sessions").glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - SESSION_KEPT_S:
                path.unlink()
