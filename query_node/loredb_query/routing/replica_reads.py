"""Storage with replicas: they take the searches, which are the costly calls."""

from dataclasses import replace
from typing import Any

from loredb.internal.routing_pb2 import ON_REPLICA_PREFERRED
from loredb.model.access import Caller
from loredb.model.errors import LoreError
from loredb.rpc.interfaces import StorageService
from loredb.rpc.methods import STORAGE
from loredb.rpc.priority import Rpc

SEARCHES = {
    name for name, method in STORAGE.items() if method.storage.on_replica == ON_REPLICA_PREFERRED
}


class ReplicaReads:
    """Stands in for the primary, and tries each search on a replica first.

    A replica answers only once it has all that was committed; otherwise the primary does.
    """

    def __init__(self, primary: StorageService, replicas: StorageService) -> None:
        self._primary = primary
        self._replicas = replicas

    def __getattr__(self, name: str) -> Rpc:
        on_primary: Rpc = getattr(self._primary, name)
        if name not in SEARCHES:
            return on_primary

        async def search(request: Any, caller: Caller) -> Any:
            try:
                return await getattr(self._replicas, name)(request, replace(caller, fresh=True))
            except LoreError:
                return await on_primary(request, caller)

        return search
