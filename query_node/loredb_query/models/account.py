"""The tokens that models have been sent each day. Every query node counts in the same place."""

from typing import Any

from loredb.internal import storage_pb2 as st
from loredb.model.access import SYSTEM, SYSTEM_NAMESPACE
from loredb.model.errors import Code, LoreError
from loredb.model.limits import DAY_MS
from loredb.rpc.interfaces import StorageService
from loredb.v1.memory_pb2 import Condition
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Memory

SPENDING = "_spending"  # in the system namespace


class Account:
    """One day's spending: of a user's own model, or with None, of the server's."""

    def __init__(self, storage: StorageService, user: str | None, now_ms: int) -> None:
        self._storage = storage
        day = str(now_ms // DAY_MS)
        key = day if user is None else f"{day} {user}"
        self._place: dict[str, Any] = {"collection": SPENDING, "key": key}

    async def spent(self) -> int:
        """Give the day's total so far."""
        return int((await self._read()).data)

    async def set_aside(self, tokens: int, cap: int | None = None) -> bool:
        """Count tokens before they are sent, so that no race passes the cap; or say no."""
        while True:
            before = await self._read()
            spent = int(before.data) + tokens
            if cap is not None and spent > cap:
                return False
            total = Memory(type=MEMORY_TYPE_SEMANTIC, data=str(spent), **self._place)
            total.namespace = SYSTEM_NAMESPACE
            total.ttl_ms = 2 * DAY_MS
            write = st.WriteRequest(namespace=SYSTEM_NAMESPACE)
            write.mutations.add(check=Condition(version=before.version, **self._place))
            write.mutations.add(insert=total)
            try:
                await self._storage.write(write, SYSTEM)
            except LoreError as error:
                if error.code is not Code.CONFLICT:  # else another node has just counted
                    raise
            else:
                return True

    async def give_back(self, tokens: int) -> None:
        """Uncount tokens that were set aside, and turned out not to be needed."""
        if tokens:
            await self.set_aside(-tokens)

    async def _read(self) -> Memory:
        read = st.ReadRequest(namespace=SYSTEM_NAMESPACE, **self._place)
        records = (await self._storage.read(read, SYSTEM)).records
        return records[0] if records else Memory(data="0")
