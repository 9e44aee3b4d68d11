"""The async client. It keeps a pool, so tasks may share one.

It holds no logic of a call: like the blocking client, it is made from `calls` and `toolkit`.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from loredb.model.errors import LoreError
from loredb_client import calls
from loredb_client.calls import Call, ChangeFilters
from loredb_client.endpoint import Endpoint, require_namespace
from loredb_client.making import describe, open_local
from loredb_client.ndjson.async_pools import AsyncPool
from loredb_client.ndjson.codec import decode, encode, unavailable
from loredb_client.private_server import PrivateServer
from loredb_client.results import Changes
from loredb_client.toolkit import documents, leases, logs, signals, versions
from loredb_client.toolkit.leases import DEFAULT_TTL_MS, Lease
from loredb_client.toolkit.steps import Steps, run_async
from loredb_client.toolkit.watches import Watch

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(
    build: Callable[P, Call[T] | Steps[T]], needs_namespace: bool = True
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    """Make a method of AsyncClient from a function that describes one call, or several."""

    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        work = build(*args, **kwargs)
        if isinstance(work, Call):
            return await self._run(work)
        if needs_namespace:
            require_namespace(self)
        return await run_async(work, self._run)

    describe(method, build)
    return method


class AsyncClient(Endpoint):
    """A client with Client's calls, to be awaited. It belongs to one event loop."""

    @classmethod
    async def local(
        cls,
        path: str | os.PathLike[str],
        *,
        namespace: str | None = None,
        token: str | None = None,
        timeout_s: float = 60.0,
        **settings: object,
    ) -> Self:
        """Open the memories in a folder, as Client.local does."""
        arguments = {"namespace": namespace, "token": token, "timeout_s": timeout_s}
        return await asyncio.to_thread(open_local, cls, path, arguments, settings)

    call = _awaitable(calls.call)
    ping = _awaitable(calls.ping)
    stats = _awaitable(calls.stats)
    remember = _awaitable(calls.remember)
    remember_many = _awaitable(calls.remember_many)
    recall = _awaitable(calls.recall)
    search = _awaitable(calls.search)
    count = _awaitable(calls.count)
    get = _awaitable(calls.get)
    history = _awaitable(versions.history, needs_namespace=False)
    update = _awaitable(calls.update)
    delete = _awaitable(calls.delete)
    undo = _awaitable(calls.undo)
    transact = _awaitable(calls.transact)
    list_memories = _awaitable(calls.list_memories)
    changes = _awaitable(calls.changes)
    promote = _awaitable(calls.promote)
    relate = _awaitable(calls.relate)
    traverse = _awaitable(calls.traverse)
    vocabulary = _awaitable(calls.vocabulary)
    set_term = _awaitable(calls.set_term)
    remove_term = _awaitable(calls.remove_term)

    put_document = _awaitable(documents.put_document)
    get_document = _awaitable(documents.get_document)
    delete_document = _awaitable(documents.delete_document)
    refresh_document = _awaitable(documents.refresh_document)
    list_documents = _awaitable(documents.list_documents)
    search_documents = _awaitable(documents.search_documents)
    append_message = _awaitable(logs.append_message)
    last_messages = _awaitable(logs.last_messages)
    trim_log = _awaitable(logs.trim_log)
    acquire_lease = _awaitable(leases.acquire_lease)
    renew_lease = _awaitable(leases.renew_lease)
    release_lease = _awaitable(leases.release_lease)
    send_signal = _awaitable(signals.send_signal)
    receive_signals = _awaitable(signals.receive_signals)
    acknowledge_signal = _awaitable(signals.acknowledge_signal)

    @asynccontextmanager
    async def lease(
        self, name: str, *, ttl_ms: int = DEFAULT_TTL_MS, wait_ms: int = 0
    ) -> AsyncIterator[Lease]:
        """Hold a lease for a block, as Client.lease does."""
        lease = await self.acquire_lease(name, ttl_ms=ttl_ms, wait_ms=wait_ms)
        try:
            yield lease
        except BaseException:
            with suppress(LoreError):  # the block's own error says more
                await self.release_lease(lease)
            raise
        await self.release_lease(lease)

    async def watch(self, **changed: Unpack[ChangeFilters]) -> AsyncIterator[Changes]:
        """Yield changes without end, as Client.watch does."""
        watch = Watch(changed, self.timeout_s)
        while True:
            try:
                yield watch.advance(await self._run(watch.next_call()))
            except LoreError as error:
                await asyncio.sleep(watch.pause_after(error))

    async def close(self) -> None:
        """Close the connections that are not in use. A later call opens a new one."""
        self._pool.close()
        if isinstance(self._on_demand, PrivateServer):
            await asyncio.to_thread(self._on_demand.release)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @cached_property
    def _pool(self) -> AsyncPool:
        return AsyncPool()

    async def _run(self, call: Call[T]) -> T:
        """Make a call, and once more if its connection breaks and it is safe to repeat."""
        request = encode(self, call)
        try:
            async with asyncio.timeout(self.timeout_s):
                try:
                    reply = await self._pool.exchange(self, request)
                except ConnectionError:
                    if not call.repeatable:
                        raise
                    reply = await self._pool.exchange(self, request)
        except OSError as error:
            raise unavailable(self, error) from error
        return decode(self, call, reply)
