"""Which calls are requests that someone waits for, and which give way to those."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, cast

from loredb.model.access import Caller
from loredb.rpc.interfaces import StorageService
from loredb.rpc.methods import Method
from loredb.runtime.priority import foreground

Rpc = Callable[[Any, Caller], Awaitable[Any]]


def prioritised(method: Method, handler: Rpc) -> Rpc:
    """Wrap the handler of calls that come from outside the process.

    Background work gives way to them, unless they are background work themselves. It does not wait
    for those that take long by their nature.
    """
    if method.call.background or method.call.long_poll or method.call.long_running:
        return handler

    async def call(request: Any, caller: Caller) -> Any:
        if caller.background:
            await foreground.give_way()
            return await handler(request, caller)
        with foreground:
            return await handler(request, caller)

    return call


def giving_way(storage: StorageService) -> StorageService:
    """Give storage as a background job should use it: each call waits for a gap in the requests.

    A storage node that runs apart is told so, and lets its own requests go first too.
    """
    return cast(StorageService, _GivingWay(storage))


class _GivingWay:
    def __init__(self, storage: StorageService) -> None:
        self._storage = storage

    def __getattr__(self, name: str) -> Rpc:
        handler: Rpc = getattr(self._storage, name)

        async def call(request: Any, caller: Caller) -> Any:
            await foreground.give_way()
            return await handler(request, replace(caller, background=True))

        return call
