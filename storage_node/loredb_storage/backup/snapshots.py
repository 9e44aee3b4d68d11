"""Snapshots of a running node, kept beside its data or held for a download.

One is a RocksDB checkpoint: hard links to files that never change, so it is quick at any size.
It is built aside and renamed, so a snapshot that has its name is whole.
"""

import asyncio
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from uuid import uuid4

from loredb.model.access import SYSTEM_NAMESPACE
from loredb.model.errors import Code, LoreError, StartupError, refused
from loredb.model.limits import MIB
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb.v1 import safety_pb2 as api
from loredb_storage.disk.crash_points import crash_point
from loredb_storage.disk.directory import Directory, rename_durably
from loredb_storage.disk.snapshot import STAGING, copy_database, write_manifest
from loredb_storage.ledger.log import Log

CHUNK_BYTES = MIB
MAX_DOWNLOADS = 4
SENT, REPLACED = ".sent", ".replaced"


class Snapshots:
    def __init__(self, directory: Directory, log: Log) -> None:
        self._directory, self._folder, self._log = directory, directory.snapshots, log
        self._downloads: dict[str, tuple[Manifest, float]] = {}  # with when each was last read
        self._lock = asyncio.Lock()
        for old in self._folder.glob(f"{REPLACED}/*"):  # a crash came between the two renames
            if not (self._folder / old.name).exists():
                old.rename(self._folder / old.name)
        for name in (STAGING, REPLACED):
            shutil.rmtree(self._folder / name, ignore_errors=True)

    async def take(self, name: str) -> api.SnapshotResponse:
        async with self._lock:
            staged, made = await self._stage()
            await asyncio.to_thread(self._install, staged, name)
        numbers = {
            n: getattr(made, n) for n in ("log_size", "record_count", "next_id", "created_ms")
        }
        return api.SnapshotResponse(snapshot=str(self._folder / name), **numbers)

    async def start_download(self, remembered: bool) -> api.BackupStartResponse:
        async with self._lock:
            if len(self._downloads) >= MAX_DOWNLOADS:
                raise LoreError(Code.RATE_LIMITED, f"{MAX_DOWNLOADS} backups are under way already")
            staged, made = await self._stage()
            self._downloads[staged.name] = made, monotonic()
            if remembered:  # so that an erasure can name it
                (record := self._folder / SENT / f"backup-{made.created_ms}").mkdir(
                    parents=True, exist_ok=True
                )
                (record / manifest.NAME).write_text(replace(made, files={}).text())
        return api.BackupStartResponse(backup=staged.name, manifest=made.text())

    async def read(self, request: api.BackupReadRequest) -> api.BackupReadResponse:
        if request.backup not in self._downloads:
            rule = "has ended, by an erasure, a restart or going unread: start another"
            raise refused(Code.NOT_FOUND, "backup", rule)
        made = self._downloads[request.backup][0]
        self._downloads[request.backup] = made, monotonic()
        if request.file not in made.files:
            raise refused(Code.NOT_FOUND, "file", "is not in the manifest")

        def chunk() -> bytes:
            with (self._folder / STAGING / request.backup / request.file).open("rb") as file:
                file.seek(min(request.offset, int(made.files[request.file]["size"])))
                return file.read(CHUNK_BYTES)

        return api.BackupReadResponse(content=await asyncio.to_thread(chunk))

    async def end_download(self, backup: str) -> None:
        if self._downloads.pop(backup, None):
            await asyncio.to_thread(shutil.rmtree, self._folder / STAGING / backup)

    async def end_downloads(self, idle_s: float = 0) -> None:
        async with self._lock:
            for backup, (_, read_at) in list(self._downloads.items()):
                if monotonic() - read_at >= idle_s:
                    await self.end_download(backup)

    def holding(self, holds: Callable[[Manifest], bool]) -> list[str]:
        def named() -> Iterator[tuple[str, Path]]:
            yield from ((p.name, p) for p in self._folder.glob("[!.]*") if p.is_dir())
            yield from ((f"{p.name} (downloaded)", p) for p in self._folder.glob(f"{SENT}/*"))

        def may_hold(folder: Path) -> bool:
            with suppress(StartupError):
                return holds(Manifest.read(folder))
            return True

        return sorted(name for name, folder in named() if may_hold(folder))

    async def _stage(self) -> tuple[Path, Manifest]:
        log, staged = self._log, self._folder / STAGING / uuid4().hex
        try:
            # The copy flushes too, but holds the GIL meanwhile, so leave it little to flush.
            await asyncio.to_thread(log.view.database.flush)
            collections = log.view.catalog.collections.values()
            records = sum(
                c.state.records
                for c in collections
                if not c.name and c.namespace.name != SYSTEM_NAMESPACE
            )
            made = copy_database(self._directory, log.view.database, staged, log.now(), records)
            await asyncio.to_thread(write_manifest, staged, made)
        except Exception as error:  # rocksdict raises nothing narrower
            shutil.rmtree(staged, ignore_errors=True)
            raise LoreError(Code.INTERNAL, f"the snapshot could not be written: {error}") from error
        return staged, made

    def _install(self, staged: Path, name: str) -> None:
        final, old = self._folder / name, self._folder / REPLACED / name
        crash_point("snapshot:complete")
        if final.exists():
            old.parent.mkdir(exist_ok=True)
            final.rename(old)
            crash_point("snapshot:old-aside")
        rename_durably(staged, final)
        shutil.rmtree(old.parent, ignore_errors=True)
