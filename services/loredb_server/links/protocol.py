"""What both ends of a link agree on: gRPC's options, and the metadata that goes with each call."""

from dataclasses import astuple
from functools import lru_cache

import orjson

from loredb.model.access import Caller, Grant
from loredb.model.errors import Code, LoreError
from loredb.model.limits import KIB
from loredb.rpc.telemetry import request_id

CALLER_KEY = "loredb-caller-bin"  # on whose behalf the call is made, with their grants
PROOF_KEY = "loredb-cluster"  # that the calling role has the link's secret
ID_KEY = "x-request-id"

OPTIONS = [
    ("grpc.max_receive_message_length", -1),  # the gateway has bounded them
    ("grpc.max_metadata_size", 128 * KIB),  # a caller with every grant
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.enable_http_proxy", 0),
]


def metadata_of(caller: Caller, proof: str) -> tuple[tuple[str, str | bytes], ...]:
    """Give the metadata of a call that is made for the current request."""
    return (CALLER_KEY, _encode_caller(caller)), (PROOF_KEY, proof), (ID_KEY, request_id.get())


@lru_cache(maxsize=1024)
def _encode_caller(caller: Caller) -> bytes:
    return orjson.dumps(astuple(caller))


@lru_cache(maxsize=1024)
def decode_caller(encoded: bytes | None) -> Caller:
    """Read the caller from a call's metadata, and refuse a call that names none."""
    if encoded is None:
        raise LoreError(Code.UNAUTHORIZED, "this port is for other roles: call a gateway")
    user, admin, grants, *rest = orjson.loads(encoded)
    return Caller(user, admin, tuple(Grant(*grant) for grant in grants), *rest)
