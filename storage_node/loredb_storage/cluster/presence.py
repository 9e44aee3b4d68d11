"""A node's lease in etcd, and its entry among its shard's nodes."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from math import inf
from time import monotonic

from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import Node, Shard
from loredb.model.errors import LoreError

RENEW_S = 0.5
MARGIN = 0.9  # of the lease, for clocks that run at different rates


class Presence:
    """Keeps a lease alive, and under it, an entry that says what `describe` returns."""

    def __init__(self, etcd: Etcd, shard: int, ttl_s: int, describe: Callable[[], Node]) -> None:
        self._etcd = etcd
        self._shard = Shard(shard)
        self._ttl_s = ttl_s
        self._describe = describe
        self.lease = 0
        self._valid_until = -inf
        self._listed: Node | None = None  # what the entry says
        self._listing = asyncio.Lock()

    @property
    def is_valid(self) -> bool:
        """Whether the lease holds. It is timed from before the request, so lapses here first."""
        return monotonic() < self._valid_until

    async def keep(self) -> None:
        """Do one round of renewing the lease, or of getting another once it has ended."""
        with suppress(LoreError):
            asked_at = monotonic()
            if not (self.lease and await self._etcd.renew(self.lease)):
                self.lease = 0
                self._valid_until = -inf
                self._listed = None
                self.lease = await self._etcd.grant(self._ttl_s)
            self._valid_until = asked_at + MARGIN * self._ttl_s
            await self.announce()
        await asyncio.sleep(RENEW_S)

    async def announce(self) -> None:
        """Bring the node's entry up to date, and remove any that it had under an earlier id."""
        async with self._listing:
            lease = self.lease
            if not lease:
                return
            node = self._describe()
            if node == self._listed:
                return
            values: dict[str, object] = {}
            if self._listed:
                values[self._shard.key(f"nodes/{self._listed.id}")] = None
            key = self._shard.key(f"nodes/{node.id}")
            values[key] = asdict(node)
            await self._etcd.change({}, values, {key: lease})
            self._listed = node if lease == self.lease else None

    async def leave(self) -> None:
        """Give the lease up, if etcd can be reached."""
        with suppress(LoreError):
            if self.lease:
                await self._etcd.revoke(self.lease)
