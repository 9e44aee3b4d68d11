"""Rewriting a whole database: to encrypt it, to change its key, or to bring it to a newer format.

The original is not touched until a full copy has been counted, so an interruption loses nothing.
The plan file says what is under way, and the folders that exist say how far it has got.
"""

import logging
import shutil
from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import islice

from loredb.model.errors import StartupError
from loredb_storage.disk.codec import Codec
from loredb_storage.disk.crash_points import crash_point
from loredb_storage.disk.database import Database
from loredb_storage.disk.directory import FORMAT_VERSION, Directory, rename_durably
from loredb_storage.disk.recovery import recover

ITEMS_PER_WRITE = 512

Convert = Callable[[bytes, bytes], bytes]  # from a key and its value to the new value
UPGRADES: Mapping[int, Convert] = {}  # by the format that each one starts from

logger = logging.getLogger(__name__)


class Migration:
    """Rewrites a directory's database so that it ends up sealed by `codec`."""

    def __init__(self, directory: Directory, codec: Codec) -> None:
        self._directory = directory
        self._codec = codec
        # The plan is the label that the directory is to have, kept in a file of its own.
        self._plan = Directory(directory.root)
        self._plan.label = directory.root / "loredb.migrating"
        self._new = directory.database.with_suffix(".new")
        self._old = directory.database.with_suffix(".old")

    @property
    def is_under_way(self) -> bool:
        return self._plan.label.exists()

    def encrypt(self) -> None:
        """Encrypt a plain database, or finish an attempt that was interrupted."""
        if not self.is_under_way:
            label = self._directory.read_label()
            if label.fingerprint:
                raise StartupError(f"{self._directory.root} is already encrypted")
            self._plan.write_label(label.version, self._codec.fingerprint)
        self.finish()

    def rotate_key(self) -> None:
        """Seal the data again with the codec's first key. Any of its keys may have sealed it."""
        self._plan.write_label(self._directory.read_label().version, self._codec.fingerprint)
        self.finish()

    def upgrade(self, back_up: Callable[[str], object]) -> None:
        """Go through each later format in turn, first calling `back_up` with a snapshot's name."""
        while (version := self._directory.read_label().version) < FORMAT_VERSION:
            if version not in UPGRADES:
                raise StartupError(
                    f"{self._directory.root} is in format {version}, which is unknown"
                )
            logger.info("backing up, then upgrading from format %d", version)
            back_up(f"before-format-{version + 1}")
            self._plan.write_label(version + 1, self._codec.fingerprint)
            self.finish()

    def finish(self) -> None:
        """Carry out the plan from wherever it has got to. It is safe to interrupt and repeat."""
        directory = self._directory
        self._plan.check_key(self._codec)
        crash_point("migration:begun")
        goal = self._plan.read_label()
        if directory.read_label() != goal:
            self._swap_in_a_copy()
            directory.write_label(*goal)
        crash_point("migration:labelled")
        for stale in (self._old, directory.checkpoints):
            if stale.exists():
                shutil.rmtree(stale)
        self._plan.label.unlink()

    def _swap_in_a_copy(self) -> None:
        if not self._old.exists():
            try:
                self._copy()
            except Exception:  # so that the server can start as before
                shutil.rmtree(self._new, ignore_errors=True)
                self._plan.label.unlink()
                raise
            crash_point("migration:checked")
            rename_durably(self._directory.database, self._old)
            crash_point("migration:old-aside")
        if self._new.exists():
            rename_durably(self._new, self._directory.database)
        crash_point("migration:swapped")

    def _copy(self) -> None:
        """Fill the new database, going on after what an earlier attempt copied, and count it."""
        label = self._directory.read_label()
        convert: Convert = _unchanged
        if self._plan.read_label().version > label.version:
            convert = UPGRADES[label.version]
        source_codec = self._codec if label.fingerprint else Codec()
        self._new.mkdir(mode=0o700, exist_ok=True)
        with (
            closing(recover(self._directory, source_codec)) as source,
            closing(Database(self._new, self._codec)) as target,
        ):
            last_copied = target.last_key()
            start = last_copied + b"\0" if last_copied else b""
            items = source.pages(b"", start)
            while page := list(islice(items, ITEMS_PER_WRITE)):
                target.write({key: convert(key, value) for key, value in page})
                crash_point("migration:copying")
            target.flush()
            before = _count_values(source)
            after = _count_values(target)
        if before != after:
            raise StartupError(f"the copy had {after} values, not {before}; nothing was changed")


def _unchanged(key: bytes, value: bytes) -> bytes:
    return value


def _count_values(database: Database) -> int:
    return sum(1 for _ in database.pages(b""))
