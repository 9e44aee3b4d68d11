"""Snapshot, BackupStart, BackupRead and BackupEnd."""

import asyncio

from loredb.model.access import Caller
from loredb.v1 import safety_pb2 as safety
from loredb_storage.api.base import Calls, require


class BackupCalls(Calls):
    """Copying the data. A copy that has begun is finished, even if its call is cancelled."""

    async def snapshot(
        self, request: safety.SnapshotRequest, caller: Caller
    ) -> safety.SnapshotResponse:
        require(caller.admin)
        name = request.name or f"snap-{self.log.now()}"
        await self._note_export(caller, "snapshot", subject=name)
        return await asyncio.shield(self._snapshots.take(name))

    async def backup_start(
        self, request: safety.BackupStartRequest, caller: Caller
    ) -> safety.BackupStartResponse:
        require(caller.admin)
        is_a_backup = not caller.system  # rather than a follower's first copy
        if is_a_backup:
            await self._note_export(caller, "backup")
        return await asyncio.shield(self._snapshots.start_download(remembered=is_a_backup))

    async def backup_read(
        self, request: safety.BackupReadRequest, caller: Caller
    ) -> safety.BackupReadResponse:
        require(caller.admin)
        return await self._snapshots.read(request)

    async def backup_end(
        self, request: safety.BackupEndRequest, caller: Caller
    ) -> safety.BackupEndResponse:
        require(caller.admin)
        await self._snapshots.end_download(request.backup)
        if request.stored_backup_ms:
            await self._snapshots.note_stored(request.stored_backup_ms)
        return safety.BackupEndResponse()
