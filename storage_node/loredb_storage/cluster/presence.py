"""A node's identity on its disk, and its lease in etcd."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from math import inf
from pathlib import Path
from time import monotonic
from uuid import uuid4

from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import Node, Shard
from loredb.model.errors import LoreError
from loredb_storage.disk.directory import Directory, write_durably

RENEW_S = 0.5
MARGIN = 0.9  # of the lease, for clocks that run at different rates


class Identity:
    """The id stands for the data beside it, so it changes whenever that is lost or replaced."""

    def __init__(self, data_dir: Path, has_data: bool) -> None:
        self._path = data_dir / "loredb.node"
        words = self._path.read_text().split() if has_data and self._path.exists() else []
        self.id, self.has_joined = (*words, "")[0], "joined" in words
        self._founding_path = Directory(data_dir).founding
        self._founding = self._founding_path.read_text() if self._founding_path.exists() else ""
        if not self.id:
            self.renew()

    def note_in_sync(self, shard: Shard) -> None:
        """Note that the data is a copy of this shard's, as it was last founded."""
        if shard.founding and shard.founding != self._founding:
            write_durably(self._founding_path, shard.founding.encode())
            self._founding = shard.founding

    def is_copy_of(self, shard: Shard) -> bool:
        """Say whether the data has served this shard alone since it was in sync with it.

        If so, any write that it has and the shard's leader lacks was never acknowledged.
        """
        return bool(shard.founding) and shard.founding == self._founding

    def renew(self) -> None:
        self._founding_path.unlink(missing_ok=True)
        self._founding = ""
        self.id = uuid4().hex
        self._save()

    def join(self) -> None:
        if not self.has_joined:
            self.has_joined = True
            self._save()

    def _save(self) -> None:
        write_durably(self._path, f"{self.id}{' joined' * self.has_joined}\n".encode())


class Presence:
    def __init__(self, etcd: Etcd, shard: int, ttl_s: int, describe: Callable[[], Node]) -> None:
        self._etcd, self._shard, self._ttl_s, self._describe = etcd, Shard(shard), ttl_s, describe
        self.lease = 0
        self._valid_until = -inf
        self._listed: Node | None = None
        self._listing = asyncio.Lock()

    @property
    def is_valid(self) -> bool:
        """Timed from before the request, so it lapses here before it does in etcd."""
        return monotonic() < self._valid_until

    async def keep(self) -> None:
        """One round of background work."""
        with suppress(LoreError):
            asked_at = monotonic()
            if not (self.lease and await self._etcd.renew(self.lease)):
                self.lease, self._valid_until, self._listed = 0, -inf, None
                self.lease = await self._etcd.grant(self._ttl_s)
            self._valid_until = asked_at + MARGIN * self._ttl_s
            await self.announce()
        await asyncio.sleep(RENEW_S)

    async def announce(self) -> None:
        async with self._listing:
            if self.lease and (node := self._describe()) != self._listed:
                key, lease = self._shard.key(f"nodes/{node.id}"), self.lease
                gone = {self._shard.key(f"nodes/{self._listed.id}"): None} if self._listed else {}
                await self._etcd.change({}, gone | {key: asdict(node)}, {key: lease})
                self._listed = node if lease == self.lease else None

    async def leave(self) -> None:
        with suppress(LoreError):
            if self.lease:
                await self._etcd.revoke(self.lease)
