"""Installing a snapshot, or what can be saved of a damaged directory, as a new data directory."""

import secrets
import shutil
from contextlib import closing
from pathlib import Path

from loredb.model.errors import StartupError
from loredb.runtime.manifest import Manifest
from loredb.runtime.syncing import sync_path
from loredb_storage.backup.offline import copy_files, stopped_directory
from loredb_storage.backup.rebuild import Rebuild
from loredb_storage.backup.verify import verify
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.codec import Codec, DamagedError, codec_for
from loredb_storage.disk.crash_points import crash_point
from loredb_storage.disk.database import Database, repair
from loredb_storage.disk.directory import Directory, locked_directory, rename_durably
from loredb_storage.disk.recovery import counters_of, lost_writes


def restore(
    source: Path, config: StorageConfig, at: int | None = None, salvage: bool = False
) -> list[str]:
    """Install `source` as the config's data directory, either completely or not at all.

    With `at`, leave out what was written after that time. With `salvage`, take what can be read,
    and return a description of each thing that could not.
    """
    codec = codec_for(config.encryption_key_file)
    if not salvage and (faults := verify(source, codec).faults):
        raise StartupError(f"{source} is damaged: {faults[0]}. --salvage restores what is left")
    with stopped_directory(source, codec) as origin, locked_directory(config.data_dir) as target:
        if target.holds_data:
            raise StartupError(
                f"{target.root} already holds a database: restore into an empty directory"
            )
        codec = codec.with_key(origin.read_label().fingerprint)  # a server moves it to a newer one
        work = target.restoring
        shutil.rmtree(work, ignore_errors=True)
        try:
            database = work / "copy"
            copy_files(origin.database, database, link=salvage)
            losses = []
            if salvage or at is not None:
                rebuilt = work / "rebuilt"
                losses = _rebuild(origin, database, rebuilt, codec, config, at)
                database = rebuilt
            _begin_epoch(database, codec)
            crash_point("restore:copied")
            target.synced.unlink(missing_ok=True)
            target.founding.unlink(missing_ok=True)
            target.write_label(*origin.read_label())
            rename_durably(database, target.database)
        except OSError as error:
            raise StartupError(f"cannot restore into {target.root}: {error}") from error
        finally:
            shutil.rmtree(work, ignore_errors=True)
    return losses


def check_width(snapshot: Path, embedding_dim: int) -> None:
    """Refuse a snapshot whose vectors have another number of dimensions."""
    made = Manifest.read(snapshot).embedding_dim
    if made != embedding_dim:
        raise StartupError(f"{snapshot} was made with --embedding-dim {made}, not {embedding_dim}")


def _rebuild(
    origin: Directory, copy: Path, into: Path, codec: Codec, config: StorageConfig, at: int | None
) -> list[str]:
    """Make a new database from a working copy of the origin's, and list what was lost."""
    losses = []
    try:
        source = Database(copy, codec, damaged_log="skip")
    except DamagedError as error:
        losses.append(f"whatever RocksDB could not repair: {error.cause}")
        repair(copy)
        source = Database(copy, codec, damaged_log="skip")
    into.mkdir(mode=0o700)
    with closing(source), closing(Database(into, codec)) as target:
        rebuild = Rebuild(source, target, config)
        if at is not None:
            rebuild.leave_out_after(at)
        rebuild.run()
        if lost := lost_writes(origin, target):
            losses.append(f"up to {lost} writes at the end of the log")
    return losses + rebuild.losses


def _begin_epoch(path: Path, codec: Codec) -> None:
    """Mark where the history parts from the original's, so that no follower confuses the two."""
    with closing(Database(path, codec)) as database:
        counters = counters_of(database)
        counters.epoch += 1
        counters.run = secrets.randbits(64)
        counters.lineage = secrets.randbits(32)
        database.write({keys.COUNTERS: counters.SerializeToString()})
        database.flush()
    for file in path.iterdir():
        sync_path(file)
