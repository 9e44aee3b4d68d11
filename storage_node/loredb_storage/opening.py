"""From a data directory in whatever state to an open database."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from loredb import manifest
from loredb.errors import StartupError
from loredb.manifest import Manifest
from loredb_storage.backup.snapshots import STAGING, copy_database, seal
from loredb_storage.config import StorageConfig, wall_clock
from loredb_storage.disk.codec import Codec, DamagedError, codec_for
from loredb_storage.disk.database import Database
from loredb_storage.disk.directory import (
    FORMAT_VERSION,
    Directory,
    locked_directory,
    sync_path,
    write_durably,
)
from loredb_storage.disk.migration import Migration
from loredb_storage.disk.recovery import SALVAGE, recover


@contextmanager
def open_data(config: StorageConfig) -> Iterator[tuple[Directory, Database]]:
    codec = codec_for(config.encryption_key_file)
    with locked_directory(config.data_dir) as directory:
        try:
            _prepare(directory, codec)
        except OSError as error:
            raise StartupError(f"cannot use {directory.root} as --data-dir: {error}") from error
        try:
            with closing(recover(directory, codec)) as database:
                yield directory, database
        except DamagedError as error:
            raise StartupError(f"{directory.root} is damaged ({error.cause}): {SALVAGE}") from None


def encrypt_in_place(config: StorageConfig) -> list[str]:
    """Returns the snapshots, which stay as they were."""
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
        return sorted(path.name for path in directory.snapshots.glob("[!.]*"))


def _prepare(directory: Directory, codec: Codec) -> None:
    for unfinished in ("loredb.fetching", "loredb.restoring"):  # no erasure would reach them
        shutil.rmtree(directory.root / unfinished, ignore_errors=True)
    if (migration := Migration(directory, codec)).is_under_way:
        migration.finish()
    if not directory.holds_data:
        if directory.label.exists():
            directory.read_label()  # a newer format may keep its data elsewhere
        directory.write_label(FORMAT_VERSION, codec.fingerprint)
    directory.check_key(codec)
    if (directory.root / manifest.NAME).exists():  # a snapshot, whose files are about to change
        changed = replace(Manifest.read(directory.root), files={})
        write_durably(directory.root / manifest.NAME, changed.text().encode())
    migration.upgrade(partial(_back_up, directory, codec))
    directory.database.mkdir(mode=0o700, exist_ok=True)
    directory.checkpoints.mkdir(mode=0o700, exist_ok=True)
    sync_path(directory.root)


def _back_up(directory: Directory, codec: Codec, name: str) -> None:
    shutil.rmtree(folder := directory.snapshots / name, ignore_errors=True)
    with closing(recover(directory, codec)) as database:
        made = copy_database(directory, database, folder, wall_clock())
    seal(folder, made)
