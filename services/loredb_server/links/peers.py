"""The processes that run one role: finding them by name, and taking turns among them."""

import asyncio
import socket
from itertools import count
from time import monotonic

import grpc

from loredb.model.errors import StartupError
from loredb.runtime.network import address_of
from loredb_server.links.config import ClusterConfig
from loredb_server.links.protocol import OPTIONS
from loredb_server.links.streams import Streams
from loredb_server.links.tls import LinkTls

LOOKUP_S = 2.0
DEADLINE_S = 120.0  # of a usual call, and so the longest that a closing channel waits for one
_READY = grpc.ChannelConnectivity.READY


class Peer:
    """A channel to one address, with its streams."""

    def __init__(self, host: str, address: str, tls: LinkTls | None) -> None:
        self.tls = tls
        if tls:
            options = [*OPTIONS, ("grpc.ssl_target_name_override", tls.peer_name or host)]
            credentials = grpc.ssl_channel_credentials(tls.authority, tls.key, tls.certificate)
            self._channel = grpc.aio.secure_channel(address, credentials, options)
        else:
            self._channel = grpc.aio.insecure_channel(address, OPTIONS)
        self.streams = Streams(self._channel)
        self._watcher = asyncio.create_task(self._watch_connection())

    def is_ready(self) -> bool:
        """Say whether it is connected, and start connecting if it is not."""
        return self._channel.get_state(try_to_connect=True) is _READY

    async def close(self, grace_s: float | None = None) -> None:
        """Close the channel, and cancel any calls that have not ended within `grace_s`."""
        self._watcher.cancel()
        self.streams.retire()
        await self._channel.close(grace_s)

    async def _watch_connection(self) -> None:
        """Let go of a connection's streams once it is closing: a stopping peer waits for that."""
        state = self._channel.get_state()
        while True:
            await self._channel.wait_for_state_change(state)
            was_ready = state is _READY
            state = self._channel.get_state()
            if was_ready or state is not _READY:
                self.streams.retire()


class Peers:
    """A Peer for each address of some host names, kept up as the names change.

    gRPC's own balancer looks a name up again only when a connection fails.
    """

    def __init__(self, addresses: str, cluster: ClusterConfig) -> None:
        self._tls = cluster.tls
        self._by_name: dict[tuple[str, int], dict[str, Peer]] = {}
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
            listed = await _addresses_of(host, port) or set(known)  # a failed lookup drops none
            # A connected peer is used until it closes, though it is no longer listed (it is
            # draining) or its certificates have been renewed (only a handshake checks them).
            for address, peer in list(known.items()):
                if not peer.is_ready() and (address not in listed or peer.tls is not tls):
                    self._close_when_idle(known.pop(address))
            for address in listed - known.keys():
                known[address] = Peer(host, address, tls)
        await asyncio.sleep(LOOKUP_S if self._ready() else LOOKUP_S / 10)

    def _close_when_idle(self, peer: Peer) -> None:
        task = asyncio.create_task(peer.close(DEADLINE_S))
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)

    async def choose(self, tried: list[Peer], wait_s: float) -> Peer | None:
        """Give the next connected peer, or None if there is none within `wait_s`.

        One that has been tried is given again only if no other is connected.
        """
        give_up = monotonic() + wait_s
        while not (ready := self._ready()) and monotonic() < give_up:
            await asyncio.sleep(0.01)
        if not ready:
            return None
        candidates = [peer for peer in ready if peer not in tried] or ready
        return candidates[next(self._turns) % len(candidates)]

    async def close(self) -> None:
        """Close every channel."""
        for peer in self._all():
            await peer.close()

    def _all(self) -> list[Peer]:
        return [peer for known in self._by_name.values() for peer in known.values()]

    def _ready(self) -> list[Peer]:
        return [peer for peer in self._all() if peer.is_ready()]


async def _addresses_of(host: str, port: int) -> set[str]:
    """Look a host up. If that fails, it has no addresses."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError:
        return set()
    return {address_of(str(socket_address[0]), port) for *_, socket_address in found}
