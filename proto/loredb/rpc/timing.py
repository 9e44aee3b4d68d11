"""Timing the calls to a role in this process, under the names that they have on a link."""

from typing import Any, cast

from loredb.model.access import Caller
from loredb.rpc.interfaces import StorageService
from loredb.rpc.methods import STORAGE
from loredb.rpc.priority import Rpc
from loredb.runtime.timeline import Stage


def timed_storage(storage: StorageService) -> StorageService:
    """Give storage with each of its calls as a stage, such as `storage.read`."""
    return cast(StorageService, _TimedStorage(storage))


class _TimedStorage:
    def __init__(self, storage: StorageService) -> None:
        for name in STORAGE:
            setattr(self, name, _timed(f"storage.{name}", getattr(storage, name)))


def _timed(stage_name: str, handler: Rpc) -> Rpc:
    async def call(request: Any, caller: Caller) -> Any:
        with Stage(stage_name):
            return await handler(request, caller)

    return call
