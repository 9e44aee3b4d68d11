"""Snapshots of a running node, kept beside its data or held for a download.

One is a RocksDB checkpoint: hard links to files that never change, so it is quick at any size.
It is built aside and renamed, so a snapshot that has its name is whole.
"""

import asyncio
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from uuid import uuid4

from loredb.model.access import SYSTEM_NAMESPACE
from loredb.model.errors import Code, LoreError, StartupError, refused
from loredb.model.limits import KIB
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb.runtime.tasks import in_background_thread
from loredb.v1 import safety_pb2 as api
from loredb_storage.disk.crash_points import crash_point
from loredb_storage.disk.directory import Directory, rename_durably, write_durably
from loredb_storage.disk.snapshot import STAGING, copy_database, write_manifest
from loredb_storage.ledger.log import Log

CHUNK_BYTES = 256 * KIB  # putting one into JSON takes the gateway about half a millisecond
MAX_DOWNLOADS = 4
SENT = ".sent"  # the folder with a manifest for each backup that has been downloaded
STORED = "stored"  # an empty file beside such a manifest, once its backup is safely stored
REPLACED = ".replaced"  # where a snapshot waits while a newer one takes its name


@dataclass
class _Download:
    manifest: Manifest
    read_at: float


class Snapshots:
    """A node's folder of snapshots, and the downloads that are under way."""

    def __init__(self, directory: Directory, log: Log) -> None:
        self._directory = directory
        self._folder = directory.snapshots
        self._log = log
        self._downloads: dict[str, _Download] = {}  # by the name of their folder in STAGING
        self._lock = asyncio.Lock()
        for old in self._folder.glob(f"{REPLACED}/*"):  # a crash came between the two renames
            if not (self._folder / old.name).exists():
                old.rename(self._folder / old.name)
        for name in (STAGING, REPLACED):
            shutil.rmtree(self._folder / name, ignore_errors=True)
        # When the latest backup that is known to be stored was taken, or zero.
        self.last_stored_ms = 0
        for mark in self._folder.glob(f"{SENT}/backup-*/{STORED}"):
            with suppress(ValueError):  # a name that is not ours
                created_ms = int(mark.parent.name.removeprefix("backup-"))
                self.last_stored_ms = max(self.last_stored_ms, created_ms)

    async def take(self, name: str) -> api.SnapshotResponse:
        """Keep a snapshot under a name, in place of any that has it."""
        async with self._lock:
            staged, made = await self._stage()
            await in_background_thread(self._install, staged, name)
        return api.SnapshotResponse(
            snapshot=str(self._folder / name),
            log_size=made.log_size,
            record_count=made.record_count,
            next_id=made.next_id,
            created_ms=made.created_ms,
        )

    async def start_download(self, remembered: bool) -> api.BackupStartResponse:
        """Hold a snapshot for `read`. If it is `remembered`, later erasures can name it."""
        async with self._lock:
            if len(self._downloads) >= MAX_DOWNLOADS:
                raise LoreError(Code.RATE_LIMITED, f"{MAX_DOWNLOADS} backups are under way already")
            staged, made = await self._stage()
            self._downloads[staged.name] = _Download(made, monotonic())
            if remembered:
                record = self._record_of(made.created_ms)
                record.mkdir(parents=True, exist_ok=True)
                (record / manifest.NAME).write_text(replace(made, files={}).text())
        return api.BackupStartResponse(backup=staged.name, manifest=made.text())

    async def read(self, request: api.BackupReadRequest) -> api.BackupReadResponse:
        """Read a chunk of one of a download's files. It is empty past the file's end."""
        download = self._downloads.get(request.backup)
        if download is None:
            rule = "has ended, by an erasure, a restart or going unread: start another"
            raise refused(Code.NOT_FOUND, "backup", rule)
        download.read_at = monotonic()
        if request.file not in download.manifest.files:
            raise refused(Code.NOT_FOUND, "file", "is not in the manifest")
        size = int(download.manifest.files[request.file]["size"])

        def read_chunk() -> bytes:
            with (self._folder / STAGING / request.backup / request.file).open("rb") as file:
                file.seek(min(request.offset, size))
                return file.read(CHUNK_BYTES)

        return api.BackupReadResponse(content=await in_background_thread(read_chunk))

    async def end_download(self, backup: str) -> None:
        """Remove a download's files, unless it has ended already."""
        if self._downloads.pop(backup, None):
            await in_background_thread(shutil.rmtree, self._folder / STAGING / backup)

    async def note_stored(self, created_ms: int) -> None:
        """Remember that the download which was taken at this time has been safely stored."""
        record = self._record_of(created_ms)
        if not record.is_dir():
            raise refused(Code.NOT_FOUND, "stored_backup_ms", "this node gave no backup then")
        await in_background_thread(write_durably, record / STORED, b"")
        self.last_stored_ms = max(self.last_stored_ms, created_ms)

    async def end_downloads(self, idle_s: float = 0) -> None:
        """End every download that has gone unread for this long."""
        async with self._lock:
            for backup, download in list(self._downloads.items()):
                if monotonic() - download.read_at >= idle_s:
                    await self.end_download(backup)

    def holding(self, holds: Callable[[Manifest], bool]) -> list[str]:
        """Name the snapshots and past downloads whose manifests pass a test, or are unreadable."""

        def may_hold(folder: Path) -> bool:
            try:
                return holds(Manifest.read(folder))
            except StartupError:
                return True

        kept = (folder for folder in self._folder.glob("[!.]*") if folder.is_dir())
        sent = self._folder.glob(f"{SENT}/*")
        names = [folder.name for folder in kept if may_hold(folder)]
        names += [f"{folder.name} (downloaded)" for folder in sent if may_hold(folder)]
        return sorted(names)

    def _record_of(self, created_ms: int) -> Path:
        return self._folder / SENT / f"backup-{created_ms}"

    async def _stage(self) -> tuple[Path, Manifest]:
        """Write a whole snapshot into a new folder in STAGING."""
        view = self._log.view
        staged = self._folder / STAGING / uuid4().hex
        try:
            # The copy flushes too, but holds the GIL meanwhile, so leave it little to flush.
            await in_background_thread(view.database.flush)
            records = sum(
                collection.state.records
                for collection in view.catalog.default_collections()
                if collection.namespace.name != SYSTEM_NAMESPACE
            )
            made = copy_database(self._directory, view.database, staged, self._log.now(), records)
            await in_background_thread(write_manifest, staged, made)
        except Exception as error:  # rocksdict raises nothing narrower
            shutil.rmtree(staged, ignore_errors=True)
            raise LoreError(Code.INTERNAL, f"the snapshot could not be written: {error}") from error
        return staged, made

    def _install(self, staged: Path, name: str) -> None:
        final = self._folder / name
        old = self._folder / REPLACED / name
        crash_point("snapshot:complete")
        if final.exists():
            old.parent.mkdir(exist_ok=True)
            final.rename(old)
            crash_point("snapshot:old-aside")
        rename_durably(staged, final)
        shutil.rmtree(old.parent, ignore_errors=True)
