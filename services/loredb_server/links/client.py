"""A role in other processes: finding them, taking turns among them, and trying another."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from itertools import count
from time import monotonic
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

import grpc

from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError, StartupError
from loredb.rpc.grpc_server import error_of
from loredb.rpc.methods import Method
from loredb.runtime.network import address_of
from loredb.runtime.tasks import repeating
from loredb.v1.record_pb2 import SCOPE_OPEN, SCOPE_RO
from loredb_server.links.config import ClusterConfig, LinkTls
from loredb_server.links.server import OPTIONS, metadata_of

LOOKUP_S = 2.0
ATTEMPTS = 3
DEADLINE_S = 120.0
LONG_DEADLINE_S = 3600.0
_LOST = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


class _Peer:
    def __init__(
        self, host: str, address: str, methods: Mapping[str, Method], tls: LinkTls | None
    ) -> None:
        self.tls = tls
        if tls:
            named = [*OPTIONS, ("grpc.ssl_target_name_override", tls.peer_name or host)]
            credentials = grpc.ssl_channel_credentials(tls.authority, tls.key, tls.certificate)
            self.channel = grpc.aio.secure_channel(address, credentials, named)
        else:
            self.channel = grpc.aio.insecure_channel(address, OPTIONS)
        self.calls: dict[str, Any] = {
            name: self.channel.unary_unary(
                f"/{m.service}/{m.rpc}", m.request.SerializeToString, m.response.FromString
            )
            for name, m in methods.items()
        }

    def is_ready(self) -> bool:
        return self.channel.get_state(try_to_connect=True) is grpc.ChannelConnectivity.READY


class _Peers:
    """gRPC's own balancer looks a name up again only when a connection fails."""

    def __init__(
        self, addresses: str, methods: Mapping[str, Method], cluster: ClusterConfig
    ) -> None:
        self._methods = methods
        self._tls = cluster.tls
        self._by_name: dict[tuple[str, int], dict[str, _Peer]] = {}
        for address in addresses.split(","):
            host, _, port = address.strip().rpartition(":")
            if not (host and port.isdecimal() and int(port) < 65536):
                raise StartupError(f"{address!r} is not HOST:PORT")
            self._by_name[host.strip("[]"), int(port)] = {}
        self._turns = count()
        self._closing: set[asyncio.Task[None]] = set()

    async def look_up(self) -> None:
        """Do one round of keeping a channel to each address."""
        tls = self._tls.current() if self._tls else None
        for (host, port), known in self._by_name.items():
            listed = await _addresses_of(host, port) or set(known)
            # A connected peer is used until it closes, though it is no longer listed (it is
            # draining) or its certificates have been renewed (only a handshake checks them).
            for address, peer in list(known.items()):
                if not peer.is_ready() and (address not in listed or peer.tls is not tls):
                    self._close_when_idle(known.pop(address))
            for address in listed - known.keys():
                known[address] = _Peer(host, address, self._methods, tls)
        await asyncio.sleep(LOOKUP_S if self._ready() else LOOKUP_S / 10)

    def _close_when_idle(self, peer: _Peer) -> None:
        self._closing.add(task := asyncio.create_task(peer.channel.close(DEADLINE_S)))
        task.add_done_callback(self._closing.discard)

    async def choose(self, tried: list[_Peer], wait_s: float) -> _Peer | None:
        give_up = monotonic() + wait_s
        while not (ready := self._ready()) and monotonic() < give_up:
            await asyncio.sleep(0.01)
        ready = [peer for peer in ready if peer not in tried] or ready
        return ready[next(self._turns) % len(ready)] if ready else None

    async def close(self) -> None:
        for known in self._by_name.values():
            for peer in known.values():
                await peer.channel.close()

    def _ready(self) -> list[_Peer]:
        return [
            peer for known in self._by_name.values() for peer in known.values() if peer.is_ready()
        ]


async def _addresses_of(host: str, port: int) -> set[str]:
    """Look a host up. If that fails, it has no addresses."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError:
        return set()
    return {address_of(str(each[4][0]), port) for each in found}


@asynccontextmanager
async def remote_role(
    name: str,
    addresses: str,
    methods: Mapping[str, Method],
    cluster: ClusterConfig,
    wait_s: float = 1.0,
) -> AsyncIterator[Any]:
    """An object with the role's methods. `addresses` are HOST:PORT, and a host may be many."""
    peers, proof = _Peers(addresses, methods, cluster), cluster.proof
    unreachable = "it cannot be reached"
    if cluster.secret:  # a handshake fails without saying why
        unreachable += ", or has another --replication-token"

    def stub_for(method: Method) -> Callable[[Any, Caller], Awaitable[Any]]:
        deadline_s = LONG_DEADLINE_S if method.call.long_running else DEADLINE_S
        keyed = bool(method.scope) and "idempotency_key" in method.request.DESCRIPTOR.fields_by_name
        repeatable = keyed or method.scope in (SCOPE_OPEN, SCOPE_RO) or method.call.repeatable

        async def call(request: Any, caller: Caller) -> Any:
            if keyed and not request.idempotency_key:
                request.idempotency_key = uuid4().hex
            tried: list[_Peer] = []
            cause: object = unreachable
            while len(tried) < (ATTEMPTS if repeatable else 1) and (
                peer := await peers.choose(tried, wait_s)
            ):
                tried.append(peer)
                try:
                    return await peer.calls[method.name](
                        request, metadata=metadata_of(caller, proof), timeout=deadline_s
                    )
                except grpc.aio.AioRpcError as failure:
                    error = error_of(failure)
                    if error and error.code is not Code.UNAUTHORIZED:  # that one is not the user's
                        raise error from None
                    cause = error or failure.code().name.lower()
                    if failure.code() not in _LOST:
                        break
            raise LoreError(Code.UNAVAILABLE, f"no answer from the {name}: {cause}")

        return call

    try:
        async with repeating(peers.look_up):
            yield SimpleNamespace(**{method.name: stub_for(method) for method in methods.values()})
    finally:
        await peers.close()
