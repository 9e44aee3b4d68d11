"""The blocking client. It keeps a pool, so threads may share one.

It holds no logic of a call: like the async client, it is made from `calls` and `toolkit`.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Concatenate, ParamSpec, Self, TypeVar, Unpack

from loredb.model.errors import LoreError
from loredb_client import calls
from loredb_client.calls import Call, ChangeFilters
from loredb_client.endpoint import Endpoint, require_namespace
from loredb_client.making import describe, open_local
from loredb_client.ndjson.codec import decode, encode, unavailable
from loredb_client.ndjson.pools import Pool
from loredb_client.private_server import PrivateServer
from loredb_client.results import Changes
from loredb_client.toolkit import documents, leases, logs, signals, versions
from loredb_client.toolkit.leases import DEFAULT_TTL_MS, Lease
from loredb_client.toolkit.steps import Steps, run
from loredb_client.toolkit.watches import Watch

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    build: Callable[P, Call[T] | Steps[T]], needs_namespace: bool = True
) -> Callable[Concatenate["Client", P], T]:
    """Make a method of Client from a function that describes one call, or steps of several.

    Only steps can need a namespace: they read back what they write.
    """

    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        work = build(*args, **kwargs)
        if isinstance(work, Call):
            return self._run(work)
        if needs_namespace:
            require_namespace(self)
        return run(work, self._run)

    describe(method, build)
    return method


class Client(Endpoint):
    """A blocking client of one server. Calls raise LoreError, whose `code` says what went wrong."""

    @classmethod
    def local(
        cls,
        path: str | os.PathLike[str],
        *,
        namespace: str | None = None,
        token: str | None = None,
        timeout_s: float = 60.0,
        **settings: object,
    ) -> Self:
        """Open the memories in a folder, with no server to start. It is made if need be.

        Any of this user's processes may have it open at once. They share a private server, which
        ends when the last of them closes its client or ends. `settings` are that server's, named
        like the flags of `loredb serve`, and count only for the client that starts it.
        """
        arguments = {"namespace": namespace, "token": token, "timeout_s": timeout_s}
        return open_local(cls, path, arguments, settings)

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
    vocabulary = _blocking(calls.vocabulary)
    set_term = _blocking(calls.set_term)
    remove_term = _blocking(calls.remove_term)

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
        """Yield changes without end: an answer at once, then one for each batch, or empty if idle.

        It goes on from where it was if the server goes away for less than `timeout_s`.
        """
        watch = Watch(changed, self.timeout_s)
        while True:
            try:
                yield watch.advance(self._run(watch.next_call()))
            except LoreError as error:
                time.sleep(watch.pause_after(error))

    def close(self) -> None:
        """Close the connections that are not in use. A later call opens a new one."""
        self._pool.close()
        if isinstance(self._on_demand, PrivateServer):
            self._on_demand.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _pool(self) -> Pool:
        return Pool()

    def _run(self, call: Call[T]) -> T:
        """Make a call, and once more if its connection breaks and it is safe to repeat."""
        request = encode(self, call)
        try:
            try:
                reply = self._pool.exchange(self, request)
            except ConnectionError:
                if not call.repeatable:
                    raise
                reply = self._pool.exchange(self, request)
        except OSError as error:
            raise unavailable(self, error) from error
        return decode(self, call, reply)
