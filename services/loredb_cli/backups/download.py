"""Copying a server's backup to a folder, a bucket or a tar. `stored.py` explains the steps."""

import io
import sys
import tarfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from loredb.model.errors import StartupError
from loredb.runtime import manifest
from loredb_cli.backups.places import Folder, Place, draft_of, synced_file
from loredb_cli.backups.remote import Backup, BackupFile, open_backup
from loredb_cli.backups.sources import STANDARD_STREAM
from loredb_cli.backups.stored import (
    UNFINISHED,
    is_whole,
    remove_backup,
    stored_shard,
    stored_shards,
)
from loredb_client import Client


def download_files(client: Client, place: Place, shards: list[int]) -> list[Backup]:
    """Copy each shard's backup into an empty place. Several shards get a subfolder each."""
    _require_empty(place)
    with place.draft() as draft:
        homes = [draft / f"shard-{shard}" for shard in shards] if len(shards) > 1 else [draft]
        try:
            backups = [_copy(client, *pair) for pair in zip(shards, homes, strict=True)]
            _finish(homes, backups)
        except BaseException:
            with suppress(StartupError):  # what is left is unfinished, and --keep removes it
                written = stored_shards(draft)
                if not is_whole(written):
                    remove_backup(written)
            raise
    return backups


def _copy(client: Client, shard: int, home: Place) -> Backup:
    with open_backup(client, shard) as backup:
        home.write(UNFINISHED, io.BytesIO(backup.manifest_bytes))
        for file in backup.files:
            with file.content:
                home.write(file.name, file.content)
    return backup


def _finish(homes: list[Place], backups: list[Backup]) -> None:
    """Check that every shard's files have been stored, and only then give each its manifest."""
    for home, backup in zip(homes, backups, strict=True):
        stored = stored_shard(home)
        if stored is None or stored.manifest != backup.manifest or stored.lacking():
            raise StartupError(f"{home} does not hold what was written: is it used by another?")
    for home, backup in zip(homes, backups, strict=True):
        home.write(manifest.NAME, io.BytesIO(backup.manifest_bytes))
    for home in homes:
        with suppress(StartupError):  # it is whole now, and credentials need not allow deleting
            home.remove([UNFINISHED])


def download_tar(client: Client, path: Path, shards: list[int]) -> list[Backup]:
    """Copy one shard's backup into a new tar, or as a tar to standard output."""
    if len(shards) > 1:
        raise StartupError("a tar holds one shard: name it with --shard, or back up to a folder")
    if path == STANDARD_STREAM:
        return [_write_tar(client, shards[0], sys.stdout.buffer)]
    _require_empty(Folder(path))
    with draft_of(path) as draft, synced_file(draft) as stream:
        return [_write_tar(client, shards[0], stream)]


def _write_tar(client: Client, shard: int, stream: BinaryIO) -> Backup:
    with open_backup(client, shard) as backup, tarfile.open(fileobj=stream, mode="w|") as archive:
        # The manifest is last, so that only a whole copy has one.
        listing = backup.manifest_bytes
        for file in [*backup.files, BackupFile(manifest.NAME, len(listing), io.BytesIO(listing))]:
            member = tarfile.TarInfo(file.name)
            member.size = file.size
            member.mode = 0o600
            member.mtime = backup.manifest.created_ms // 1000
            with file.content:
                archive.addfile(member, file.content)
    stream.flush()
    return backup


def _require_empty(place: Place) -> None:
    if place.is_taken():
        raise StartupError(f"{place} exists: name a new one, or use --keep")
