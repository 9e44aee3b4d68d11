"""What `restore` and `verify` read: a folder as it is, or else a tar or a bucket, copied first."""

import fcntl
import os
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from loredb.model.errors import StartupError
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb_cli.backups.dated import latest_whole
from loredb_cli.backups.places import Folder, Place
from loredb_cli.backups.stored import MAX_MANIFEST_BYTES, SHARD_FOLDER, UNFINISHED

if TYPE_CHECKING:
    from loredb_cli.backups.bucket import Bucket

STANDARD_STREAM = Path("-")
_SCRATCH_PREFIX = "loredb.unpacking-"


@contextmanager
def unpacked(source: "Folder | Bucket", scratch_parent: Path | None) -> Iterator[Path]:
    """Give a backup as a folder.

    One in a bucket, or a tar, compressed or not, is copied for the block: inside `scratch_parent`,
    or else among the system's temporary files.
    """
    if isinstance(source, Folder) and not (source.path.is_file() or source.path == STANDARD_STREAM):
        if not source.has(manifest.NAME):  # as a data directory has none
            _refuse_near_misses(source)
        yield source.path
        return
    with ExitStack() as held:
        try:
            if scratch_parent:
                held.enter_context(_cleared_of_scratch(scratch_parent))
            scratch = tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=scratch_parent)
            folder = Path(held.enter_context(scratch))
            if isinstance(source, Folder):
                folder = _extract(source.path, folder)
            else:
                _fetch(source, folder)
        except (OSError, EOFError, tarfile.TarError) as error:
            raise StartupError(f"cannot unpack {source}: {error}") from None
        yield folder


@contextmanager
def _cleared_of_scratch(parent: Path) -> Iterator[None]:
    """Remove the copies that killed commands left in a folder, and make others wait for the block.

    Otherwise a restore that is retried would fill the disk, with data that no erasure reaches.
    """
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        for left in parent.glob(f"{_SCRATCH_PREFIX}*"):
            shutil.rmtree(left)
        yield
    finally:
        os.close(descriptor)


def _extract(tar: Path, folder: Path) -> Path:
    """Unpack a tar into a folder, and find the backup in that."""
    with ExitStack() as held:
        stream = sys.stdin.buffer
        if tar != STANDARD_STREAM:
            stream = held.enter_context(tar.open("rb"))
        with tarfile.open(fileobj=stream, mode="r|*") as archive:
            archive.extractall(folder, filter="data")
    manifests = list(folder.rglob(manifest.NAME))
    if not manifests:
        raise StartupError(f"{tar} has no {manifest.NAME}: it is cut short, or no backup")
    outermost = min(manifests, key=lambda path: len(path.parts))
    return outermost.parent


def _fetch(source: "Bucket", folder: Path) -> None:
    """Copy a backup's manifest and files. One that is missing is for verifying to report."""
    if not source.has(manifest.NAME):
        _refuse_near_misses(source)
        raise StartupError(f"there is no backup at {source}: it has no {manifest.NAME}")
    present = source.sizes()
    text = source.read(manifest.NAME, MAX_MANIFEST_BYTES).decode(errors="replace")
    for name in Manifest.parse(text, f"{source}/{manifest.NAME}").files:
        if name in present:
            (folder / name).parent.mkdir(exist_ok=True)
            source.download(name, folder / name)
    (folder / manifest.NAME).write_text(text)


def _refuse_near_misses(place: Place) -> None:
    """Refuse a place without a manifest if it is part of a backup, or has backups inside."""
    if place.has(UNFINISHED):
        raise StartupError(f"{place} is an unfinished backup: use another")
    folders = place.folders()
    if "loredb.db" in folders:
        return
    if shards := sorted(filter(SHARD_FOLDER.fullmatch, folders)):
        raise StartupError(f"{place} has a folder for each shard: name one, as {place / shards[0]}")
    if latest := latest_whole(place):
        raise StartupError(f"{place} holds dated backups: name one. The latest is {latest}")
