"""What both ends of a link agree on: gRPC's options, and how calls travel on streams.

Starting a gRPC call costs more than the messages do, so a stream outlives its call. It begins as
an ordinary call of its RPC, with the metadata as headers and the request as the first message. The
reply is the next message, and the caller may then send a later call of the same RPC, which carries
its own metadata. A caller that closes its side after the first has simply made a unary call.
To send more with each call, add a key in `metadata_of`: a peer ignores unknown ones.

A stream has one call at a time. So gRPC itself keeps calls apart, and holds back a large one
without the rest; and to fail or cancel a call is to end its stream, in gRPC's usual way.

A role that is stopping ends no stream, as a call might be on its way. It tells its callers that
the connection is closing, and they close each stream once it is idle.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import orjson

from loredb.model.access import Caller, Grant
from loredb.model.errors import Code, LoreError
from loredb.model.limits import KIB
from loredb.rpc.telemetry import ID_HEADER
from loredb.runtime.timeline import current_timeline

CALLER_KEY = "loredb-caller-bin"  # on whose behalf the call is made, with their grants
BACKGROUND_KEY = "loredb-background"  # that nobody is waiting for it
PROOF_KEY = "loredb-cluster"  # that the calling role has the link's secret
NAMESPACE_KEY = "loredb-namespace-bin"  # that of the public request, for logs and traces only
TIMEOUT_KEY = "loredb-timeout-ms"  # gRPC's own would be for the whole stream
KEPT_KEY = "loredb-kept"  # in a reply's headers: that the stream takes later calls

_BINARY = "-bin"  # gRPC wants bytes in the headers whose names end so, and ASCII in the others

OPTIONS = [
    ("grpc.max_receive_message_length", -1),  # the gateway has bounded them
    ("grpc.max_metadata_size", 128 * KIB),  # a caller with every grant
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),  # or a silent peer is given a minute all the same
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.enable_http_proxy", 0),
]


def metadata_of(caller: Caller, proof: str, timeout_s: float) -> dict[str, str]:
    """Give the metadata of a call that is made for the current request."""
    metadata = {
        CALLER_KEY: _encode_caller(caller),
        BACKGROUND_KEY: "1" if caller.background else "",
        PROOF_KEY: proof,
        TIMEOUT_KEY: str(round(1000 * timeout_s)),
    }
    if timeline := current_timeline.get():
        metadata[ID_HEADER] = timeline.request_id
        metadata[NAMESPACE_KEY] = timeline.namespace
        if timeline.trace:
            metadata |= timeline.trace.headers()
    return metadata


def headers_of(metadata: Mapping[str, str]) -> tuple[tuple[str, str | bytes], ...]:
    """Put the metadata of a stream's first call in the form of gRPC's headers."""
    return tuple(
        (key, value.encode() if key.endswith(_BINARY) else value) for key, value in metadata.items()
    )


def metadata_in(headers: Iterable[tuple[str, str | bytes]]) -> dict[str, str]:
    """Read the metadata of a stream's first call from its headers."""
    return {
        key: value.decode(errors="replace") if isinstance(value, bytes) else value
        for key, value in headers
    }


def pack_later_call(metadata: Mapping[str, str], request: bytes) -> bytes:
    """Make the message for a later call: its metadata as a line of JSON, and then its request."""
    return orjson.dumps(metadata, option=orjson.OPT_APPEND_NEWLINE) + request


def unpack_later_call(message: bytes) -> tuple[dict[str, str], bytes]:
    """Give the metadata and the request that `pack_later_call` joined."""
    line, _, request = message.partition(b"\n")
    return orjson.loads(line), request


def caller_in(metadata: Mapping[str, str]) -> Caller:
    """Read the caller from a call's metadata, and refuse a call that names none."""
    if CALLER_KEY not in metadata:
        raise LoreError(Code.UNAUTHORIZED, "this port is for other roles: call a gateway")
    return _decode_caller(metadata[CALLER_KEY], background=bool(metadata.get(BACKGROUND_KEY)))


@lru_cache(maxsize=1024)
def _encode_caller(caller: Caller) -> str:
    """Encode the fields that every release reads. A further one needs a key of its own."""
    grants = [(grant.namespace, grant.writable) for grant in caller.grants]
    return orjson.dumps((caller.user, caller.admin, grants, caller.system, caller.fresh)).decode()


@lru_cache(maxsize=1024)
def _decode_caller(encoded: str, *, background: bool) -> Caller:
    user, admin, listed, system, fresh = orjson.loads(encoded)
    grants = tuple(Grant(*grant) for grant in listed)
    return Caller(user, admin, grants, system=system, fresh=fresh, background=background)
