"""The two clients. Each keeps a pool of connections, so threads or tasks may share one."""

import asyncio
import inspect
import select
import socket
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from loredb.model.errors import LoreError
from loredb_client import calls
from loredb_client.calls import Call, ChangeFilters
from loredb_client.endpoint import Endpoint, require_namespace
from loredb_client.results import Changes
from loredb_client.toolkit import documents, leases, logs, signals, versions
from loredb_client.toolkit.leases import DEFAULT_TTL_MS, Lease
from loredb_client.toolkit.steps import Steps, run, run_async
from loredb_client.toolkit.watches import Watch

P = ParamSpec("P")
T = TypeVar("T")

READ_BYTES = 1 << 18
CLOSED = "it closed the connection"


def _describe(method: Any, build: Callable[..., Any]) -> None:
    """Give a method its call's name, help and parameters, for `help()` and editors."""
    receiver = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__name__ = method.__qualname__ = build.__name__
    method.__doc__ = build.__doc__
    method.__signature__ = inspect.Signature(
        [receiver, *inspect.signature(build).parameters.values()]
    )


def _blocking(
    build: Callable[P, Call[T] | Steps[T]], needs_namespace: bool = True
) -> Callable[Concatenate["Client", P], T]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        if isinstance(work := build(*args, **kwargs), Call):
            return self._run(work)
        if needs_namespace:
            require_namespace(self)
        return run(work, self._run)

    _describe(method, build)
    return method


def _awaitable(
    build: Callable[P, Call[T] | Steps[T]], needs_namespace: bool = True
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        if isinstance(work := build(*args, **kwargs), Call):
            return await self._run(work)
        if needs_namespace:
            require_namespace(self)
        return await run_async(work, self._run)

    _describe(method, build)
    return method


class Client(Endpoint):
    """Raises LoreError, whose `code` says what went wrong."""

    call = _blocking(calls.call)
    ping = _blocking(calls.ping)
    stats = _blocking(calls.stats)
    remember = _blocking(calls.remember)
    remember_many = _blocking(calls.remember_many)
    recall = _blocking(calls.recall)
    search = _blocking(calls.search)
    count = _blocking(calls.count)
    get = _blocking(calls.get)
    history = _blocking(versions.history, needs_namespace=False)
    update = _blocking(calls.update)
    delete = _blocking(calls.delete)
    undo = _blocking(calls.undo)
    transact = _blocking(calls.transact)
    list_memories = _blocking(calls.list_memories)
    changes = _blocking(calls.changes)
    promote = _blocking(calls.promote)
    relate = _blocking(calls.relate)
    traverse = _blocking(calls.traverse)

    put_document = _blocking(documents.put_document)
    get_document = _blocking(documents.get_document)
    delete_document = _blocking(documents.delete_document)
    refresh_document = _blocking(documents.refresh_document)
    list_documents = _blocking(documents.list_documents)
    search_documents = _blocking(documents.search_documents)
    append_message = _blocking(logs.append_message)
    last_messages = _blocking(logs.last_messages)
    trim_log = _blocking(logs.trim_log)
    acquire_lease = _blocking(leases.acquire_lease)
    renew_lease = _blocking(leases.renew_lease)
    release_lease = _blocking(leases.release_lease)
    send_signal = _blocking(signals.send_signal)
    receive_signals = _blocking(signals.receive_signals)
    acknowledge_signal = _blocking(signals.acknowledge_signal)

    @contextmanager
    def lease(
        self, name: str, *, ttl_ms: int = DEFAULT_TTL_MS, wait_ms: int = 0
    ) -> Iterator[Lease]:
        """Hold a lease for a block, which has to renew it. A CONFLICT at the end if it was lost."""
        lease = self.acquire_lease(name, ttl_ms=ttl_ms, wait_ms=wait_ms)
        try:
            yield lease
        except BaseException:
            with suppress(LoreError):  # the block's own error says more
                self.release_lease(lease)
            raise
        self.release_lease(lease)

    def watch(self, **changed: Unpack[ChangeFilters]) -> Iterator[Changes]:
        """Changes without end: an answer at once, then one for each batch, or empty when idle.

        It goes on from where it was if the server goes away for less than `timeout_s`.
        """
        watch = Watch(changed, self.timeout_s)
        while True:
            try:
                yield watch.answered(self._run(watch.next_call()))
            except LoreError as error:
                time.sleep(watch.pause_after(error))

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _idle(self) -> list[socket.socket]:
        return []

    def _run(self, call: Call[T]) -> T:
        request = self._encode(call)
        try:
            try:
                return self._decode(call, self._exchange(request))
            except ConnectionError:
                if not call.repeatable:
                    raise
                return self._decode(call, self._exchange(request))
        except OSError as error:
            raise self._unavailable(error) from error

    def _exchange(self, request: bytes) -> bytes:
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(self._connection())
            connection.sendall(request)
            chunks = [connection.recv(READ_BYTES)]
            while not chunks[-1].endswith(b"\n"):
                if not chunks[-1]:
                    raise ConnectionError(CLOSED)
                chunks.append(connection.recv(READ_BYTES))
            on_failure.pop_all()
        self._idle.append(connection)
        return b"".join(chunks)

    def _connection(self) -> socket.socket:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                break
            poll = select.poll()
            poll.register(connection, select.POLLIN)
            if not poll.poll(0):  # an idle connection is readable only once it is closed
                return connection
            connection.close()
        connection = socket.create_connection((self.host, self.port), self.timeout_s)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self.tls_context:
            return self.tls_context.wrap_socket(connection, server_hostname=self.host)
        return connection


class AsyncClient(Endpoint):
    """Client's calls, to be awaited."""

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
        """As Client.lease."""
        lease = await self.acquire_lease(name, ttl_ms=ttl_ms, wait_ms=wait_ms)
        try:
            yield lease
        except BaseException:
            with suppress(LoreError):  # the block's own error says more
                await self.release_lease(lease)
            raise
        await self.release_lease(lease)

    async def watch(self, **changed: Unpack[ChangeFilters]) -> AsyncIterator[Changes]:
        """As Client.watch."""
        watch = Watch(changed, self.timeout_s)
        while True:
            try:
                yield watch.answered(await self._run(watch.next_call()))
            except LoreError as error:
                await asyncio.sleep(watch.pause_after(error))

    async def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @cached_property
    def _idle(self) -> list[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
        return []

    async def _run(self, call: Call[T]) -> T:
        request = self._encode(call)
        try:
            async with asyncio.timeout(self.timeout_s):
                try:
                    return self._decode(call, await self._exchange(request))
                except ConnectionError:
                    if not call.repeatable:
                        raise
                    return self._decode(call, await self._exchange(request))
        except OSError as error:
            raise self._unavailable(error) from error

    async def _exchange(self, request: bytes) -> bytes:
        reader, writer = await self._connection()
        with ExitStack() as on_failure:
            on_failure.callback(writer.close)
            writer.write(request)
            reply = await reader.readline()
            if not reply.endswith(b"\n"):
                raise ConnectionError(CLOSED)
            on_failure.pop_all()
        self._idle.append((reader, writer))
        return reply

    async def _connection(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        while self._idle:
            reader, writer = self._idle.pop()
            if not (reader.at_eof() or writer.is_closing()):
                return reader, writer
            writer.close()
        tls = self.tls_context
        return await asyncio.open_connection(self.host, self.port, ssl=tls, limit=1 << 30)
