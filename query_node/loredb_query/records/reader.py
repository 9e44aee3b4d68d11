"""Reading one namespace as one caller sees it."""

from collections.abc import Iterable
from dataclasses import dataclass

from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.v1.memory_pb2 import HistoryRequest
from loredb.v1.record_pb2 import Filter, Memory


@dataclass(frozen=True)
class Reader:
    """Storage's reads in short form. A namespace of None is all that the caller may read."""

    storage: StorageService
    namespace: str | None
    caller: Caller

    async def scan(self, where: Filter, limit: int, **how: object) -> st.ScanResponse:
        """List ids and locators. `how` holds further fields of a ScanRequest."""
        request = st.ScanRequest(namespace=self.namespace, filter=where, limit=limit)
        request.MergeFrom(st.ScanRequest(**how))  # type: ignore[arg-type]
        return await self.storage.scan(request, self.caller)

    async def matching(self, where: Filter, limit: int, **how: object) -> list[Memory]:
        """Read what `scan` lists."""
        found = await self.scan(where, limit, **how)
        return await self.at(found.locators, optional(where, "as_of"))

    async def at(self, locators: Iterable[int], as_of: int | None = None) -> list[Memory]:
        """Read the versions at these locators, with their usage."""
        read = st.ReadRequest(locators=locators, as_of=as_of, include_usage=True)
        if not read.locators:
            return []
        return (await self.storage.read(read, self.caller)).records[:]

    async def by_id(self, ids: Iterable[int], collection: str = "") -> list[Memory]:
        """Read the latest versions of those of the memories that exist."""
        read = st.ReadRequest(namespace=self.namespace, collection=collection, ids=ids)
        if not read.ids:
            return []
        return (await self.storage.read(read, self.caller)).records[:]

    async def versions(self, memory_id: int) -> list[Memory]:
        """Give a memory's history, oldest first."""
        request = HistoryRequest(namespace=self.namespace, id=memory_id)
        return (await self.storage.history(request, self.caller)).versions[:]
