"""Rewriting a whole database: to encrypt it, or to bring it to a newer format.

The original is not touched until a full copy has been counted, so an interruption loses nothing.
The plan file says what is under way, and the folders that exist say how far it has got.
"""

import logging
import shutil
from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path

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
    def __init__(self, directory: Directory, codec: Codec) -> None:
        """`codec` is the one that the data is to end up with."""
        self._directory, self._codec = directory, codec
        self._plan = Directory(directory.root)
        self._plan.label = directory.root / "loredb.migrating"
        self._new, self._old = (directory.database.with_suffix(f".{s}") for s in ("new", "old"))

    @property
    def is_under_way(self) -> bool:
        return self._plan.label.exists()

    def encrypt(self) -> None:
        if not self.is_under_way:
            version, fingerprint = self._directory.read_label()
            if fingerprint:
                raise StartupError(f"{self._directory.root} is already encrypted")
            self._plan.write_label(version, self._codec.fingerprint)
        self.finish()

    def upgrade(self, back_up: Callable[[str], object]) -> None:
        while (version := self._directory.read_label()[0]) < FORMAT_VERSION:
            if version not in UPGRADES:
                raise StartupError(
                    f"{self._directory.root} is in format {version}, which is unknown"
                )
            logger.info("backing up, then upgrading from format %d", version)
            back_up(f"before-format-{version + 1}")
            self._plan.write_label(version + 1, self._codec.fingerprint)
            self.finish()

    def finish(self) -> None:
        """Safe to interrupt and repeat."""
        directory = self._directory
        self._plan.check_key(self._codec)
        crash_point("migration:begun")
        if directory.read_label() != (goal := self._plan.read_label()):
            if not self._old.exists():
                try:
                    self._copy()
                except Exception:  # so that the server can start as before
                    shutil.rmtree(self._new, ignore_errors=True)
                    self._plan.label.unlink()
                    raise
                crash_point("migration:checked")
                rename_durably(directory.database, self._old)
                crash_point("migration:old-aside")
            if self._new.exists():
                rename_durably(self._new, directory.database)
            crash_point("migration:swapped")
            directory.write_label(*goal)
        crash_point("migration:labelled")
        for stale in filter(Path.exists, (self._old, directory.checkpoints)):
            shutil.rmtree(stale)
        self._plan.label.unlink()

    def _copy(self) -> None:
        (version, fingerprint), goal = self._directory.read_label(), self._plan.read_label()[0]
        convert = UPGRADES[version] if goal > version else lambda _, value: value
        self._new.mkdir(mode=0o700, exist_ok=True)
        with (
            closing(recover(self._directory, self._codec if fingerprint else Codec())) as source,
            closing(Database(self._new, self._codec)) as target,
        ):
            items = source.pages(b"", (last := target.last_key()) and last + b"\0")
            while page := list(islice(items, ITEMS_PER_WRITE)):
                target.write({key: convert(key, value) for key, value in page})
                crash_point("migration:copying")
            target.flush()
            before, after = (sum(1 for _ in each.pages(b"")) for each in (source, target))
        if before != after:
            raise StartupError(f"the copy had {after} values, not {before}; nothing was changed")
