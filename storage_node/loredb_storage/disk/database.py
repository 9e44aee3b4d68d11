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

PAGE = 64
_SIGNS_OF_DAMAGE = ("Corruption", "No such file", "does not exist")
_SIGNS_OF_NO_ROOM = ("No space left", "quota exceeded")

Range = tuple[bytes, bytes]  # from the first key, up to but without the second


class NoRoomError(StartupError):
    """The disk is too full for what RocksDB writes as it opens."""


def _options() -> rocksdict.Options:
    table = rocksdict.BlockBasedOptions()
    table.set_bloom_filter(10, False)
    table.set_block_cache(rocksdict.Cache(16 * MIB))
    options = rocksdict.Options(raw_mode=True)  # otherwise values are pickled
    options.set_block_based_table_factory(table)
    # Vectors are most of the bytes and do not compress.
    options.set_compression_type(rocksdict.DBCompressionType.none())
    options.set_write_buffer_size(16 * MIB)
    options.set_max_write_buffer_number(3)
    options.set_keep_log_file_num(2)
    options.set_max_open_files(512)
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
    """rocksdict raises nothing narrower than Exception."""

    def __init__(
        self,
        path: Path,
        codec: Codec,
        damaged_log: Literal["stop there", "refuse", "skip"] = "stop there",
        read_only: bool = False,
    ) -> None:
        self._path = path
        self.codec = codec
        self._read_only = read_only
        self.failure = ""  # why it takes no writes, though its owner wanted it to
        options, modes = _options(), rocksdict.DBRecoveryMode
        if damaged_log == "refuse":  # a log that merely ends early is accepted
            options.set_wal_recovery_mode(modes.tolerate_corrupted_tail_records())
        elif damaged_log == "skip":
            options.set_wal_recovery_mode(modes.skip_any_corrupted_record())
            options.set_paranoid_checks(False)
            options.set_disable_auto_compactions(True)
        # A database that has lost its CURRENT file must not be taken for a new one.
        options.create_if_missing(not any(path.glob("*.sst")) and not any(path.glob("*.log")))
        access = (
            rocksdict.AccessType.read_only() if read_only else rocksdict.AccessType.read_write()
        )
        try:
            self._db: Any = rocksdict.Rdict(str(path), options, {"default": options}, access)
        except Exception as error:
            if any(sign in str(error) for sign in _SIGNS_OF_DAMAGE):
                raise DamagedError(str(error)) from error
            is_full = any(sign in str(error) for sign in _SIGNS_OF_NO_ROOM)
            kind = NoRoomError if is_full else StartupError
            raise kind(f"cannot open the database in {path}: {error}") from error

    def get(self, key: bytes) -> bytes | None:
        try:
            sealed = self._db.get(key)
        except Exception as error:
            raise DamagedError(str(error)) from error
        return None if sealed is None else self.codec.open(key, sealed)

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """The items under `prefix`, in order. An open scan keeps old files on disk."""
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
        cursor = self._db.iter()
        cursor.seek_to_last()
        key: bytes = cursor.key() if cursor.valid() else b""
        return key

    def pages(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """`scan` for a consumer that pauses: nothing stays open between items."""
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
        self._require_no_failure()
        self._db.write(batch.sealed)

    def sync(self) -> None:
        if self._read_only:  # what a killed process left unsynced is being served all the same
            for log in self._path.glob("*.log"):
                sync_path(log)
            return
        self._db.flush_wal(True)
        finish_syncs(self._path)

    def flush(self) -> None:
        self._require_no_failure()
        self._db.flush(True)
        finish_syncs(self._path)

    def copy_to(self, path: Path) -> None:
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
