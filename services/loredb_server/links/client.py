"""Calling a role that runs in other processes, and trying another if a call is lost."""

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

ATTEMPTS = 3
LONG_DEADLINE_S = 3600.0
_LOST = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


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
    peers = Peers(addresses, methods, cluster)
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
    attempts = ATTEMPTS if is_repeatable else 1
    proof = cluster.proof
    unreachable = "it cannot be reached"
    if cluster.secret:  # a handshake fails without saying why
        unreachable += ", or has another --replication-token"

    async def call(request: Any, caller: Caller) -> Any:
        if is_keyed and not request.idempotency_key:
            request.idempotency_key = uuid4().hex
        tried: list[Peer] = []
        cause: object = unreachable
        while len(tried) < attempts:
            peer = await peers.choose(tried, wait_s)
            if peer is None:
                break
            tried.append(peer)
            try:
                return await peer.calls[method.name](
                    request, metadata=metadata_of(caller, proof), timeout=deadline_s
                )
            except grpc.aio.AioRpcError as failure:
                error = error_of(failure)
                # UNAUTHORIZED is about the link's secret, and so is not the user's to mend.
                if error and error.code is not Code.UNAUTHORIZED:
                    raise error from None
                cause = error or failure.code().name.lower()
                if failure.code() not in _LOST:
                    break
        raise LoreError(Code.UNAVAILABLE, f"no answer from the {role_name}: {cause}")

    return call
