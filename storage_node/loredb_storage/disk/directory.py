"""The data directory: one process at a time, and only in a format and with a key that fit."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from loredb.model.errors import StartupError
from loredb.runtime.syncing import sync_path
from loredb_storage.disk.codec import Codec

FORMAT_VERSION = 1


class Directory:
    """A snapshot is laid out the same way, so it can serve as one."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.database = root / "loredb.db"
        self.checkpoints = root / "loredb.checkpoints"
        self.snapshots = root / "snapshots"
        self.label = root / "loredb.format"  # the format's number, then any key's fingerprint
        self.synced = root / "loredb.synced"
        self.founding = root / "loredb.founding"  # see cluster.presence.Identity

    @property
    def holds_data(self) -> bool:
        return self.database.exists() and any(self.database.iterdir())

    def read_label(self) -> tuple[int, str]:
        found, _, fingerprint = self.label.read_text(errors="replace").strip().partition(" ")
        if not (found.isdecimal() and int(found) <= FORMAT_VERSION):
            raise StartupError(
                f"{self.root} is in format {found[:20]!r}, and this LoreDB reads formats up to "
                f"{FORMAT_VERSION}: use the version that wrote it, or a later one"
            )
        return int(found), fingerprint

    def write_label(self, version: int, fingerprint: str) -> None:
        write_durably(self.label, f"{version} {fingerprint}".strip().encode() + b"\n")

    def check_key(self, codec: Codec) -> None:
        """Refuse a codec that lacks the key that the data is sealed with."""
        needed = self.read_label()[1]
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
    with ExitStack() as held:
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = held.enter_context((root / "loredb.lock").open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(
                f"{root} is in use by a server: stop that one, or use another directory"
            ) from None
        except OSError as error:
            raise StartupError(f"cannot use {root} as --data-dir: {error.strerror}") from error
        yield Directory(root)


def write_durably(path: Path, content: bytes) -> None:
    unfinished = path.with_name(f"{path.name}.tmp")
    unfinished.write_bytes(content)
    sync_path(unfinished)
    rename_durably(unfinished, path)


def rename_durably(old: Path, new: Path) -> None:
    old.replace(new)
    sync_path(new.parent)
