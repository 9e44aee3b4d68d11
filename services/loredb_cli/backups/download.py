"""Copying a server's backup to a folder or a tar, which has its name only once it is whole."""

import os
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from loredb.model.errors import StartupError
from loredb.runtime.manifest import Manifest
from loredb.runtime.syncing import sync_descriptor, sync_path
from loredb_cli.backups.remote import open_backup
from loredb_cli.backups.sources import STANDARD_STREAM
from loredb_client import Client


def download_folder(client: Client, folder: Path, shards: list[int]) -> list[Manifest]:
    """Copy each shard's backup into a new folder. Several shards get a subfolder each."""
    manifests = []
    with _draft_of(folder) as draft:
        for shard in shards:
            home = draft / f"shard-{shard}" if len(shards) > 1 else draft
            with open_backup(client, shard) as backup:
                for file in backup.files:
                    path = home / file.name
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with _synced_file(path) as copy, file.content:
                        shutil.copyfileobj(file.content, copy)
            manifests.append(backup.manifest)
    return manifests


def download_tar(client: Client, path: Path, shards: list[int]) -> list[Manifest]:
    """Copy one shard's backup into a new tar, or as a tar to standard output."""
    if len(shards) > 1:
        raise StartupError("a tar holds one shard: name it with --shard, or back up to a folder")
    if path == STANDARD_STREAM:
        return [_write_tar(client, shards[0], sys.stdout.buffer)]
    with _draft_of(path) as draft, _synced_file(draft) as stream:
        return [_write_tar(client, shards[0], stream)]


def _write_tar(client: Client, shard: int, stream: BinaryIO) -> Manifest:
    with open_backup(client, shard) as backup, tarfile.open(fileobj=stream, mode="w|") as archive:
        for file in backup.files:
            member = tarfile.TarInfo(file.name)
            member.size = file.size
            member.mode = 0o600
            member.mtime = backup.manifest.created_ms // 1000
            with file.content:
                archive.addfile(member, file.content)
    return backup.manifest


@contextmanager
def _synced_file(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        yield file
        file.flush()
        sync_descriptor(file.fileno())


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Give a place to write a file or a folder, which is moved to `path` if the block succeeds."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise StartupError(f"{path} exists: name a new one, or use --keep")
    os.umask(0o077)
    try:
        # An empty folder may be a mount point, so it is filled and not replaced.
        is_filled = path.is_dir()
        home = path if is_filled else path.absolute().parent
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=home) as scratch:
            draft = Path(scratch, "backup")
            yield draft
            if is_filled:
                for entry in sorted(draft.iterdir()):
                    entry.rename(path / entry.name)
            else:
                draft.rename(path)
            for folder in (path / "loredb.db", path, home):
                if folder.is_dir():
                    sync_path(folder)
    except OSError as error:
        raise StartupError(f"cannot write {path}: {error.strerror}") from None
