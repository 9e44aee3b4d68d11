"""Calling a role that runs in other processes, and trying another if a call is lost."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

import grpc

from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError
from loredb.rpc.grpc_server import error_of
from loredb.rpc.methods import Method
from loredb.runtime.tasks import repeating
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
    stubs = {
        method.name: _stub(name, method, peers, cluster, wait_s) for method in methods.values()
    }
    try:
        async with repeating(peers.look_up):
            yield SimpleNamespace(**stubs)
    finally:
        await peers.close()


def _stub(
    role_name: str, method: Method, peers: Peers, cluster: ClusterConfig, wait_s: float
) -> Callable[[Any, Caller], Awaitable[Any]]:
    """Make the function that calls one method. It tries again only where a repeat does no harm."""
    deadline_s = LONG_DEADLINE_S if method.call.long_running else DEADLINE_S
    is_keyed = bool(method.scope) and "idempotency_key" in method.request.DESCRIPTOR.fields_by_name
    is_repeatable = is_keyed or method.scope in (SCOPE_OPEN, SCOPE_RO) or method.call.repeatable
    proof = cluster.proof
    unreachable = "it cannot be reached"
    if cluster.secret:  # a handshake fails without saying why
        unreachable += ", or has another --replication-token"

    async def call(request: Any, caller: Caller) -> Any:
        if is_keyed and not request.idempotency_key:
            request.idempotency_key = uuid4().hex
        message = request.SerializeToString()
        metadata = metadata_of(caller, proof, deadline_s)
        tried: list[Peer] = []
        cause: object = unreachable
        while len(tried) < ATTEMPTS:
            peer = await peers.choose(tried, wait_s)
            if peer is None:
                break
            tried.append(peer)
            try:
                async with asyncio.timeout(deadline_s):
                    reply = await peer.streams.call(method, message, metadata)
                return method.response.FromString(reply)
            except TimeoutError:
                cause = "the call's deadline passed"
                break
            except NotSentError as reason:
                cause = reason
            except LostReplyError as reason:
                cause = reason
                if not is_repeatable:
                    break
            except grpc.aio.AioRpcError as failure:
                error = error_of(failure)
                # UNAUTHORIZED is about the link's secret, and so is not the user's to mend.
                if error and error.code is not Code.UNAUTHORIZED:
                    raise error from None
                cause = error or failure.code().name.lower()
                if not (is_repeatable and failure.code() in _LOST):
                    break
        raise LoreError(Code.UNAVAILABLE, f"no answer from the {role_name}: {cause}")

    return call
