"""From a data directory in whatever state to an open database."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from loredb.model.errors import StartupError
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb.runtime.syncing import sync_path
from loredb_storage.config import StorageConfig, wall_clock
from loredb_storage.disk.codec import Codec, DamagedError, codec_for
from loredb_storage.disk.database import Database, NoRoomError
from loredb_storage.disk.directory import (
    FORMAT_VERSION,
    Directory,
    locked_directory,
    write_durably,
)
from loredb_storage.disk.migration import Migration
from loredb_storage.disk.recovery import SALVAGE, lost_writes, recover
from loredb_storage.disk.snapshot import STAGING, copy_database, write_manifest

logger = logging.getLogger(__name__)


@contextmanager
def open_data(config: StorageConfig) -> Iterator[tuple[Directory, Database]]:
    """Lock the data directory, finish whatever was under way in it, and open its database."""
    codec = codec_for(config.encryption_key_file)
    with locked_directory(config.data_dir) as directory:
        try:
            _prepare(directory, codec)
            if not config.in_cluster:  # it may now acknowledge writes that its shard never sees
                directory.founding.unlink(missing_ok=True)
        except OSError as error:
            raise StartupError(f"cannot use {directory.root} as --data-dir: {error}") from error
        try:
            with closing(_open(directory, codec)) as database:
                yield directory, database
        except DamagedError as error:
            raise StartupError(f"{directory.root} is damaged ({error.cause}): {SALVAGE}") from None


def _open(directory: Directory, codec: Codec) -> Database:
    """Open the database for writing, or on a full disk for reading, which needs no room at all."""
    try:
        return recover(directory, codec)
    except NoRoomError:
        if not (directory.database / "CURRENT").exists():
            raise
    database = Database(directory.database, codec, read_only=True)
    if lost := lost_writes(directory, database):
        database.close()
        raise DamagedError(f"its write-ahead log has lost {lost} acknowledged writes")
    database.failure = f"no space is left for {directory.root}"
    logger.error("%s, so it serves only reads: make room, and restart", database.failure)
    return database


def encrypt_in_place(config: StorageConfig) -> list[str]:
    """Encrypt a stopped server's data, and list its snapshots, which stay as they were."""
    if config.encryption_key_file is None:
        raise StartupError("--encrypt-migrate needs --encryption-key-file")
    if not Directory(config.data_dir).label.exists():
        raise StartupError(f"{config.data_dir} holds no database")
    with locked_directory(config.data_dir) as directory:
        try:
            Migration(directory, codec_for(config.encryption_key_file)).encrypt()
        except Exception as error:  # RocksDB's have no narrower type
            raise StartupError(f"encrypting stopped, and nothing is lost: {error}") from error
        shutil.rmtree(directory.snapshots / STAGING, ignore_errors=True)
        return _snapshot_names(directory)


def _snapshot_names(directory: Directory) -> list[str]:
    return sorted(path.name for path in directory.snapshots.glob("[!.]*"))


def _prepare(directory: Directory, codec: Codec) -> None:
    """Bring the directory to this release's format and the codec's first key."""
    for unfinished in (directory.fetching, directory.restoring):  # no erasure would reach them
        shutil.rmtree(unfinished, ignore_errors=True)
    migration = Migration(directory, codec)
    if migration.is_under_way:
        if directory.read_label().fingerprint:  # without that key, its values would look damaged
            directory.check_key(codec)
        migration.finish()
    if not directory.holds_data:
        if directory.label.exists():
            directory.read_label()  # a newer format may keep its data elsewhere
        directory.write_label(FORMAT_VERSION, codec.fingerprint)
    directory.check_key(codec)
    _unlist_files(directory)
    if directory.read_label().fingerprint != codec.fingerprint:
        _rotate_key(directory, codec)
    migration.upgrade(partial(_back_up, directory, codec))
    directory.database.mkdir(mode=0o700, exist_ok=True)
    directory.checkpoints.mkdir(mode=0o700, exist_ok=True)
    sync_path(directory.root)


def _unlist_files(directory: Directory) -> None:
    """If the directory is a snapshot, take its files out of its manifest, as they will change."""
    path = directory.root / manifest.NAME
    if not path.exists():
        return
    made = Manifest.read(directory.root)
    if made.files:
        write_durably(path, replace(made, files={}).text().encode())


def _rotate_key(directory: Directory, codec: Codec) -> None:
    logger.info("sealing the data again, with the key %s", codec.fingerprint)
    try:
        Migration(directory, codec).rotate_key()
    except Exception as error:  # RocksDB's have no narrower type
        cause = f"changing keys stopped, and nothing is lost: {error}"
        raise StartupError(f"{cause}; to go on with the old key, list it first") from error
    logger.info("the data no longer needs any other key")
    if names := _snapshot_names(directory):
        logger.warning("these snapshots still have an earlier key: %s", ", ".join(names))


def _back_up(directory: Directory, codec: Codec, name: str) -> None:
    folder = directory.snapshots / name
    shutil.rmtree(folder, ignore_errors=True)
    with closing(recover(directory, codec)) as database:
        made = copy_database(directory, database, folder, wall_clock())
    write_manifest(folder, made)
