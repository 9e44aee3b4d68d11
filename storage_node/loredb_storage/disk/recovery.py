"""Opening a database after a crash, without dropping an acknowledged write in silence.

RocksDB stops replaying its write-ahead log at the first bad record, and cannot tell a torn tail
from damage. So the last synced sequence is noted beside it, always after the sync.
"""

import logging
import os
from contextlib import closing, suppress
from pathlib import Path
from zlib import crc32

from loredb.model.errors import StartupError
from loredb_storage.disk import keys
from loredb_storage.disk.codec import Codec, DamagedError
from loredb_storage.disk.database import Database
from loredb_storage.disk.directory import Directory
from loredb_storage.disk.format_pb2 import Counters

SALVAGE = "restore a backup, or save the rest with `loredb restore --salvage`"

logger = logging.getLogger(__name__)


class SyncedMark:
    """The file that notes the last synced sequence, followed by a checksum.

    It is not synced itself: it may fall behind the truth, but never runs ahead.
    """

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_CREAT | os.O_WRONLY, 0o600)

    @staticmethod
    def read(path: Path) -> int:
        """Return the sequence that a file notes, or zero if it is missing or torn."""
        content = path.read_bytes() if path.exists() else b""
        seq = content[: keys.SEQ.size]
        checksum = content[keys.SEQ.size :]
        return int.from_bytes(seq) if crc32(seq).to_bytes(4) == checksum else 0

    def set(self, seq: int) -> None:
        raw = keys.SEQ.pack(seq)
        with suppress(OSError):
            os.pwrite(self._descriptor, raw + crc32(raw).to_bytes(4), 0)

    def close(self) -> None:
        os.close(self._descriptor)


def counters_of(database: Database) -> Counters:
    """Read the counters as of the last write. In a new database they are all zero."""
    return Counters.FromString(database.get(keys.COUNTERS) or b"")


def lost_writes(directory: Directory, database: Database) -> int:
    """Count the log entries that were once synced, and that the database no longer has."""
    return max(SyncedMark.read(directory.synced) - counters_of(database).seq, 0)


def recover(directory: Directory, codec: Codec) -> Database:
    """Open the database for writing. Damage to its log is passed over only if nothing is lost."""
    try:
        database = Database(directory.database, codec, damaged_log="refuse")
    except DamagedError:
        with closing(Database(directory.database, codec, read_only=True)) as trial:
            if lost := lost_writes(directory, trial):
                cause = f"its write-ahead log is damaged, {lost} acknowledged writes from the end"
                raise StartupError(f"cannot open {directory.root}: {cause}; {SALVAGE}") from None
        logger.warning("dropped a torn write, which had not been acknowledged")
        return Database(directory.database, codec)
    if lost := lost_writes(directory, database):  # nothing of them is left, so nothing to wait for
        logger.error("%d acknowledged writes are lost: the disk did not keep what it synced", lost)
    return database
