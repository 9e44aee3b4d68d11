"""Calling a role that runs in other processes, and trying another if a call is lost."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from uuid import uuid4

import grpc

from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError
from loredb.rpc.grpc_server import error_of
from loredb.rpc.methods import STORAGE, Method
from loredb.runtime.tasks import repeating
from loredb.runtime.timeline import Stage
from loredb.v1.record_pb2 import SCOPE_OPEN, SCOPE_RO
from loredb_server.links.config import ClusterConfig
from loredb_server.links.peers import DEADLINE_S, Peer, Peers
from loredb_server.links.protocol import metadata_of
from loredb_server.links.streams import LostReplyError, NotSentError

ATTEMPTS = 3
LONG_DEADLINE_S = 3600.0
# What a call ends with when its connection goes. It is INTERNAL if the request was being sent.
_LOST = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED, grpc.StatusCode.INTERNAL)


@asynccontextmanager
async def remote_role(
    name: str,
    addresses: str,
    methods: Mapping[str, Method],
    cluster: ClusterConfig,
    wait_s: float = 1.0,
) -> AsyncIterator[Any]:
    """Give an object with the role's methods, each of which calls one of its processes.

    `addresses` are HOST:PORT, with commas, and a host may be many. A call waits `wait_s` for any
    of them to be connected. `name` is what errors call the role.
    """
    peers = Peers(addresses, cluster)
    role = _RemoteRole()
    for method in methods.values():
        setattr(role, method.name, _Stub(name, method, peers, cluster, wait_s).call)
    try:
        async with repeating(peers.look_up):
            yield role
    finally:
        await peers.close()


class _RemoteRole:
    """Holds a role's methods. Like a role in this process, it can be the key of a dictionary."""


class _Stub:
    """Calls one method of a role. It tries again only where a repeat does no harm."""

    def __init__(
        self, role_name: str, method: Method, peers: Peers, cluster: ClusterConfig, wait_s: float
    ) -> None:
        self._role_name = role_name
        self._method = method
        role = "storage" if method in STORAGE.values() else "query"
        self._stage_name = f"{role}.{method.name}"
        self._peers = peers
        self._wait_s = wait_s
        self._proof = cluster.proof
        self._deadline_s = LONG_DEADLINE_S if method.call.long_running else DEADLINE_S
        self._is_keyed = bool(method.scope) and method.takes("idempotency_key")
        only_reads = method.scope in (SCOPE_OPEN, SCOPE_RO)
        self._is_repeatable = self._is_keyed or only_reads or method.call.repeatable
        self._unreachable = "it cannot be reached"
        if cluster.secret:  # a handshake fails without saying why
            self._unreachable += ", or has another --replication-token"

    async def call(self, request: Any, caller: Caller) -> Any:
        """Give a peer's response, or raise its error. After UNAVAILABLE, it may have acted."""
        with Stage(self._stage_name, is_remote_call=True):
            return await self._call(request, caller)

    async def _call(self, request: Any, caller: Caller) -> Any:
        if self._is_keyed and not request.idempotency_key:
            request.idempotency_key = uuid4().hex
        message = request.SerializeToString()
        metadata = metadata_of(caller, self._proof, self._deadline_s)
        tried: list[Peer] = []
        cause: object = self._unreachable
        while len(tried) < ATTEMPTS:
            peer = await self._peers.choose(tried, self._wait_s)
            if peer is None:
                break
            tried.append(peer)
            try:
                reply = await self._attempt(peer, message, metadata)
            except NotSentError as reason:
                cause = reason
            except LostReplyError as reason:
                cause = reason
                if not self._is_repeatable:
                    break
            else:
                return self._method.response.FromString(reply)
        raise self._no_answer(cause)

    async def _attempt(self, peer: Peer, message: bytes, metadata: Mapping[str, str]) -> bytes:
        """Ask one peer. A failure that asking another would not mend is a LoreError."""
        try:
            async with asyncio.timeout(self._deadline_s):
                return await peer.streams.call(self._method, message, metadata)
        except TimeoutError:
            raise self._no_answer("the call's deadline passed") from None
        except grpc.aio.AioRpcError as failure:
            error = error_of(failure)
            # UNAUTHORIZED is about the link's secret, and so is not the user's to mend.
            if error and error.code is not Code.UNAUTHORIZED:
                raise error from None
            cause = error or failure.code().name.lower()
            if failure.code() in _LOST:
                raise LostReplyError(cause) from None
            raise self._no_answer(cause) from None

    def _no_answer(self, cause: object) -> LoreError:
        return LoreError(Code.UNAVAILABLE, f"no answer from the {self._role_name}: {cause}")
