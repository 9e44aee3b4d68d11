"""The data directory: one process at a time, and only in a format and with a key that fit."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from loredb.model.errors import StartupError
from loredb.runtime.syncing import sync_path
from loredb_storage.disk.codec import Codec

FORMAT_VERSION = 1


class Label(NamedTuple):
    """What a program must know before it can open a directory's database."""

    version: int  # of the format
    fingerprint: str  # of the key that the data is sealed with; empty if it is not encrypted


class Directory:
    """The paths in a data directory. A snapshot is laid out the same way, so can serve as one."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.database = root / "loredb.db"
        self.checkpoints = root / "loredb.checkpoints"
        self.snapshots = root / "snapshots"
        self.label = root / "loredb.format"  # the format's number, then any key's fingerprint
        self.synced = root / "loredb.synced"
        self.lock = root / "loredb.lock"
        self.node_id = root / "loredb.node"  # see cluster.identity for this and the next
        self.founding = root / "loredb.founding"
        self.fetching = root / "loredb.fetching"  # a follower's download of a snapshot
        self.restoring = root / "loredb.restoring"  # a restore's working copies

    @property
    def holds_data(self) -> bool:
        return self.database.exists() and any(self.database.iterdir())

    def read_label(self) -> Label:
        """Read the label, and refuse a format that this release does not know."""
        found, _, fingerprint = self.label.read_text(errors="replace").strip().partition(" ")
        if not (found.isdecimal() and int(found) <= FORMAT_VERSION):
            raise StartupError(
                f"{self.root} is in format {found[:20]!r}, and this LoreDB reads formats up to "
                f"{FORMAT_VERSION}: use the version that wrote it, or a later one"
            )
        return Label(int(found), fingerprint)

    def write_label(self, version: int, fingerprint: str) -> None:
        write_durably(self.label, f"{version} {fingerprint}".strip().encode() + b"\n")

    def check_key(self, codec: Codec) -> None:
        """Refuse a codec that lacks the key that the data is sealed with."""
        needed = self.read_label().fingerprint
        if needed in codec.fingerprints:
            return
        if not needed:
            remedy = "encrypt it with --encrypt-migrate, or leave out --encryption-key-file"
            raise StartupError(f"{self.root} is not encrypted: {remedy}")
        cause = "pass it with --encryption-key-file"
        if codec.fingerprint:
            given = " and ".join(codec.fingerprints)
            cause = f"the key given is {given}. To change keys, list the old one after the new"
        raise StartupError(f"{self.root} is encrypted with the key {needed}: {cause}")


@contextmanager
def locked_directory(root: Path) -> Iterator[Directory]:
    """Make the directory if need be, and keep other processes out of it while the block lasts."""
    directory = Directory(root)
    with ExitStack() as held:
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = held.enter_context(directory.lock.open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(
                f"{root} is in use by a server: stop that one, or use another directory"
            ) from None
        except OSError as error:
            raise StartupError(f"cannot use {root} as --data-dir: {error.strerror}") from error
        # Closing the file does not unlock it while a child that has just been forked has a copy.
        held.callback(fcntl.flock, lock, fcntl.LOCK_UN)
        yield directory


def write_durably(path: Path, content: bytes) -> None:
    """Replace a file so that a crash leaves either all of the old content or all of the new."""
    unfinished = path.with_name(f"{path.name}.tmp")
    unfinished.write_bytes(content)
    sync_path(unfinished)
    rename_durably(unfinished, path)


def rename_durably(old: Path, new: Path) -> None:
    """Rename a file or folder, and return once the new name is on disk."""
    old.replace(new)
    sync_path(new.parent)
