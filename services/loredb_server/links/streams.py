"""The calling end of a link's streams. protocol.py says what travels on them."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import grpc

from loredb.rpc.methods import Method
from loredb_server.links.protocol import KEPT_KEY, headers_of, pack_later_call

# These are for each RPC, so that a flood of one kind holds up no other.
MAX_IDLE = 64  # a burst opens more streams, and the rest are closed after it
MAX_UNDER_WAY = 4096  # but for long polls, which the gateway counts for each tenant

OUTDATED = "it runs an older release: upgrade storage, then query nodes, then gateways"

Stream = grpc.aio.StreamStreamCall[bytes, bytes]


class NotSentError(Exception):
    """A request has not left this process, so another peer may be asked whatever it does."""


class LostReplyError(Exception):
    """A peer may have acted on a request, but gave no reply that can be used."""


class Streams:
    """The streams to one peer. A call takes an idle one of its RPC, or else opens another."""

    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._channel = channel
        self._idle: dict[Method, list[Stream]] = defaultdict(list)
        self._under_way: Counter[Method] = Counter()
        self._connection = 0  # counts the connections whose streams have been retired
        self._peer_keeps_streams: bool | None = None  # None until it has answered on this one

    async def call(self, method: Method, request: bytes, metadata: Mapping[str, str]) -> bytes:
        """Send a request and give its reply. Cancelling this cancels the peer's work on it.

        If there is no reply, any error but NotSentError means that the peer may have acted.
        """
        self._check_may_send(method)
        connection = self._connection
        idle_stream = self._take_idle(method)
        stream = idle_stream or self._open(method, metadata)
        self._under_way[method] += 1
        try:
            if idle_stream:
                reply = await _exchange(stream, pack_later_call(metadata, request))
                is_kept = True
            else:
                reply = await self._first_exchange(stream, request)
                is_kept = await _is_kept(stream)
        except BaseException:
            stream.cancel()
            raise
        finally:
            self._under_way[method] -= 1

        is_current = connection == self._connection
        if is_current:
            self._peer_keeps_streams = is_kept
        if is_current and is_kept and len(self._idle[method]) < MAX_IDLE:
            self._idle[method].append(stream)
        else:
            stream.cancel()
        if not (is_kept or method.storage.for_replicas):
            raise LostReplyError(OUTDATED)
        return reply

    def retire(self) -> None:
        """Close the idle streams now, and each of the others when its call has ended."""
        self._connection += 1
        self._peer_keeps_streams = None
        for idle in self._idle.values():
            while idle:
                idle.pop().cancel()

    def _check_may_send(self, method: Method) -> None:
        if self._under_way[method] >= MAX_UNDER_WAY and not method.call.long_poll:
            raise NotSentError("too many calls are waiting for it")
        # Release 0.1.0 keeps no streams. It would ignore the fields that requests have gained, and
        # its answers would be misread. Only replication is the same, so that a shard's nodes can
        # be upgraded in turn.
        if self._peer_keeps_streams is False and not method.storage.for_replicas:
            raise NotSentError(OUTDATED)

    def _take_idle(self, method: Method) -> Stream | None:
        idle = self._idle[method]
        while idle:
            stream = idle.pop()
            if not stream.done():
                return stream
        return None

    def _open(self, method: Method, metadata: Mapping[str, str]) -> Stream:
        start: grpc.aio.StreamStreamMultiCallable[bytes, bytes]
        start = self._channel.stream_stream(f"/{method.service}/{method.rpc}")
        return start(metadata=headers_of(metadata))

    async def _first_exchange(self, stream: Stream, request: bytes) -> bytes:
        """Make a new stream's call, if possible only once the peer has accepted the stream.

        A peer that has just begun to stop drops new streams, in a way that cannot be told from a
        crash amid the call. One that serves only unary calls says nothing until it has a request.
        """
        if self._peer_keeps_streams:
            is_accepted = await _is_kept(stream)
            if stream.done() or not is_accepted:
                raise NotSentError((await stream.code()).name.lower())
        return await _exchange(stream, request)


async def _is_kept(stream: Stream) -> bool:
    """Wait for the peer's headers, and say whether the stream takes later calls."""
    headers = await stream.initial_metadata()
    return bool(headers.get(KEPT_KEY))


async def _exchange(stream: Stream, message: bytes) -> bytes:
    await stream.write(message)
    reply = await stream.read()
    if not isinstance(reply, bytes):
        raise LostReplyError("it ended the call without a reply")
    return reply
