"""RocksDB, reduced to what the ledger needs. `sync`, `flush` and `compact` release the GIL."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import rocksdict

from loredb.model.errors import StartupError
from loredb.model.limits import MIB
from loredb.runtime.syncing import finish_syncs, sync_path
from loredb_storage.disk.codec import Codec, DamagedError

PAGE = 64  # how many items `pages` reads at a time
_SIGNS_OF_DAMAGE = ("Corruption", "No such file", "does not exist")
_SIGNS_OF_NO_ROOM = ("No space left", "quota exceeded")

Range = tuple[bytes, bytes]  # from the first key, up to but without the second
Writes = dict[bytes, bytes | None]  # new values by key, where None deletes
DamagedLog = Literal["stop there", "refuse", "skip"]  # what to do at a bad write-ahead record


class NoRoomError(StartupError):
    """The disk is too full for what RocksDB writes as it opens."""


def _options(damaged_log: DamagedLog = "stop there") -> rocksdict.Options:
    table = rocksdict.BlockBasedOptions()
    table.set_bloom_filter(bits_per_key=10, block_based=False)
    table.set_block_cache(rocksdict.Cache(16 * MIB))
    options = rocksdict.Options(raw_mode=True)  # otherwise values are pickled
    options.set_block_based_table_factory(table)
    # Vectors are most of the bytes and do not compress.
    options.set_compression_type(rocksdict.DBCompressionType.none())
    options.set_write_buffer_size(16 * MIB)
    options.set_max_write_buffer_number(3)
    options.set_keep_log_file_num(2)
    options.set_max_open_files(512)
    modes = rocksdict.DBRecoveryMode
    if damaged_log == "refuse":  # a log that merely ends early is accepted
        options.set_wal_recovery_mode(modes.tolerate_corrupted_tail_records())
    elif damaged_log == "skip":
        options.set_wal_recovery_mode(modes.skip_any_corrupted_record())
        options.set_paranoid_checks(enabled=False)
        options.set_disable_auto_compactions(disable=True)
    return options


def repair(path: Path) -> None:
    """Make RocksDB's own records again from the files that it can read."""
    try:
        rocksdict.Rdict.repair(str(path), _options())
    except Exception as error:
        raise StartupError(f"nothing can be saved from {path}: {error}") from error


class Batch:
    """A write that is being put together, which for a large one takes as long as making it."""

    def __init__(self, codec: Codec, deleted_ranges: Iterable[Range]) -> None:
        self._seal = codec.seal
        self.sealed = rocksdict.WriteBatch(raw_mode=True)
        for first, end in deleted_ranges:
            self.sealed.delete_range(first, end)

    def put(self, key: bytes, value: bytes | None) -> None:
        """Add a change. None deletes."""
        if value is None:
            self.sealed.delete(key)
        else:
            self.sealed.put(key, self._seal(key, value))


class Database:
    """An open RocksDB whose values all pass through a codec.

    It catches Exception throughout, as rocksdict raises nothing narrower.
    """

    def __init__(
        self,
        path: Path,
        codec: Codec,
        damaged_log: DamagedLog = "stop there",
        read_only: bool = False,
    ) -> None:
        self._path = path
        self.codec = codec
        self._read_only = read_only
        self.failure = ""  # why it takes no writes, though its owner wanted it to
        options = _options(damaged_log)
        # A database that has lost its CURRENT file must not be taken for a new one.
        has_files = any(path.glob("*.sst")) or any(path.glob("*.log"))
        options.create_if_missing(not has_files)
        access = rocksdict.AccessType.read_write()
        if read_only:
            access = rocksdict.AccessType.read_only()
        try:
            self._db: Any = rocksdict.Rdict(str(path), options, {"default": options}, access)
        except Exception as error:
            if any(sign in str(error) for sign in _SIGNS_OF_DAMAGE):
                raise DamagedError(str(error)) from error
            message = f"cannot open the database in {path}: {error}"
            if any(sign in str(error) for sign in _SIGNS_OF_NO_ROOM):
                raise NoRoomError(message) from error
            raise StartupError(message) from error

    def get(self, key: bytes) -> bytes | None:
        """Return a key's value, or None if it has none."""
        try:
            sealed = self._db.get(key)
        except Exception as error:
            raise DamagedError(str(error)) from error
        return None if sealed is None else self.codec.open(key, sealed)

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """Yield the items under `prefix` in order, from `start` on.

        An open scan keeps old files on disk, so a consumer that pauses uses `pages`.
        """
        cursor = self._db.iter()
        cursor.seek(start or prefix)
        while cursor.valid():
            key = cursor.key()
            if not key.startswith(prefix):
                return
            yield key, self.codec.open(key, cursor.value())
            cursor.next()
        try:
            cursor.status()  # a damaged file also ends a scan; this raises if that was why
        except Exception as error:
            raise DamagedError(str(error)) from error

    def last_key(self) -> bytes:
        """Return the highest key, which is empty in an empty database."""
        cursor = self._db.iter()
        cursor.seek_to_last()
        key: bytes = cursor.key() if cursor.valid() else b""
        return key

    def pages(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """Yield what `scan` does, but keep nothing open between items."""
        while page := list(islice(self.scan(prefix, start), PAGE)):
            yield from page
            start = page[-1][0] + b"\0"
            if len(page) < PAGE:
                return

    def write(self, changes: Mapping[bytes, bytes | None], ranges: Iterable[Range] = ()) -> None:
        """Delete the ranges, then apply the changes (None deletes). Atomic, but not synced."""
        batch = Batch(self.codec, ranges)
        for key, value in changes.items():
            batch.put(key, value)
        self.write_batch(batch)

    def write_batch(self, batch: Batch) -> None:
        """Apply a batch. It is atomic, but not synced."""
        self._require_no_failure()
        self._db.write(batch.sealed)

    def sync(self) -> None:
        """Put every write so far on disk, by syncing the write-ahead log."""
        if self._read_only:  # what a killed process left unsynced is being served all the same
            for log in self._path.glob("*.log"):
                sync_path(log)
            return
        self._db.flush_wal(sync=True)
        finish_syncs(self._path)

    def flush(self) -> None:
        """Move every write so far from memory into table files."""
        self._require_no_failure()
        self._db.flush(wait=True)
        finish_syncs(self._path)

    def copy_to(self, path: Path) -> None:
        """Make a RocksDB checkpoint, whose table files are hard links to this database's."""
        rocksdict.Checkpoint(self._db).create_checkpoint(str(path))

    def compact(self, ranges: Iterable[Range]) -> None:
        """Rewrite the files so that nothing deleted in these ranges is left in any of them."""
        self.flush()
        options = rocksdict.CompactOptions()
        options.set_bottommost_level_compaction(
            rocksdict.BottommostLevelCompaction.force_optimized()
        )
        for first, end in ranges:
            self._db.compact_range(first, end, options)
        finish_syncs(self._path)

    def size_bytes(self) -> int:
        """Add up the sizes of the database's files."""
        total = 0
        for path in self._path.iterdir():
            try:
                total += path.stat().st_size
            except FileNotFoundError:  # compaction removed it
                continue
        return total

    def close(self) -> None:
        self._db.close()

    def _require_no_failure(self) -> None:
        if self.failure:
            raise OSError(self.failure)
