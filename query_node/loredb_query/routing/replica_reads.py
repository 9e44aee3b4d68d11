"""Storage with replicas: they take the searches, which are the costly calls."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from loredb.model.access import Caller
from loredb.model.errors import LoreError
from loredb.rpc.interfaces import StorageService
from loredb.rpc.methods import STORAGE
from loredb.v1.options_pb2 import ON_REPLICA_PREFERRED

SEARCHES = {
    name for name, method in STORAGE.items() if method.storage.on_replica == ON_REPLICA_PREFERRED
}


class SpreadStorage:
    """A replica answers only once it has all that was committed; otherwise the primary does."""

    def __init__(self, primary: StorageService, replicas: StorageService) -> None:
        self._primary, self._replicas = primary, replicas

    def __getattr__(self, name: str) -> Callable[[Any, Caller], Awaitable[Any]]:
        of_primary: Callable[[Any, Caller], Awaitable[Any]] = getattr(self._primary, name)

        async def call(request: Any, caller: Caller) -> Any:
            try:
                return await getattr(self._replicas, name)(request, replace(caller, fresh=True))
            except LoreError:
                return await of_primary(request, caller)

        return call if name in SEARCHES else of_primary
