"""Writing a snapshot: a copy of the database, laid out as a data directory, with a manifest."""

from pathlib import Path

from loredb import __version__
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb.runtime.syncing import sync_path
from loredb_storage.disk import keys
from loredb_storage.disk.crash_points import crash_point
from loredb_storage.disk.database import Database
from loredb_storage.disk.directory import Directory, write_durably
from loredb_storage.disk.format_pb2 import Identity
from loredb_storage.disk.recovery import counters_of

STAGING = ".staging"  # the folder, among the snapshots, of those that are not yet installed


def copy_database(
    directory: Directory, database: Database, into: Path, now: int, records: int = 0
) -> Manifest:
    """Copy an open database into a new folder, and return a manifest that lists no files yet."""
    directory.snapshots.mkdir(mode=0o700, exist_ok=True)
    into.mkdir(mode=0o700, parents=True)
    snapshot = Directory(into)
    database.copy_to(snapshot.database)
    crash_point("snapshot:copied")
    snapshot.label.write_bytes(directory.label.read_bytes())
    counters = counters_of(database)
    identity = Identity.FromString(database.get(keys.IDENTITY) or b"")
    return Manifest(
        version=__version__,
        embedding_dim=identity.embedding_dim,
        record_count=records,
        next_id=counters.id + 1,
        created_ms=now,
        seq=counters.seq,
        last_number=counters.number,
        key_fingerprint=directory.read_label().fingerprint,
    )


def write_manifest(folder: Path, made: Manifest) -> None:
    """Sync a snapshot's files and list them in its manifest, which is written last of all."""
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        sync_path(path)
        size = path.stat().st_size
        made.log_size += size
        name = str(path.relative_to(folder))
        made.files[name] = {"size": size, "sha256": manifest.sha256_of(path)}
    write_durably(folder / manifest.NAME, made.text().encode())
