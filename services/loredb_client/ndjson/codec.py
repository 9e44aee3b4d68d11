"""A call as a line of JSON, and the line that answers it as a result or an error."""

from typing import Any, TypeVar

import orjson

from loredb.model.errors import Code, LoreError
from loredb.runtime.network import address_of
from loredb_client.calls import Call
from loredb_client.endpoint import AuthorityFileError, Endpoint

T = TypeVar("T")

_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY


def encode(endpoint: Endpoint, call: Call[Any]) -> bytes:
    """Make a call's line. Its own fields override the client's token and namespace."""
    request = {
        "operation": call.operation,
        "token": endpoint.token,
        "strict_namespace": True,  # or a token for one namespace would silently replace ours
        "include_embeddings": False,
    }
    if not call.operation.startswith("token_"):  # there, a namespace would be the new token's
        request["namespace"] = endpoint.namespace
    try:
        return orjson.dumps(request | call.fields, option=_OPTIONS)
    except orjson.JSONEncodeError as error:
        raise LoreError(Code.INVALID_REQUEST, f"cannot be sent as JSON: {error}") from None


def decode(endpoint: Endpoint, call: Call[T], line: bytes) -> T:
    """Read a call's result from its reply, or raise the LoreError that the reply holds."""
    try:
        reply = orjson.loads(line)
        refusal = None if reply["ok"] else reply["error"]
    except (ValueError, TypeError, KeyError):
        raise unavailable(endpoint, "its answer is not NDJSON; is that the right port?") from None
    if refusal:
        code = Code.__members__.get(refusal["code"], Code.INTERNAL)  # a newer server may have more
        raise LoreError(code, refusal["message"])
    return call.read(reply)


def unavailable(endpoint: Endpoint, cause: OSError | str) -> LoreError:
    """Make the error for a call that got no reply."""
    if isinstance(cause, AuthorityFileError):
        return LoreError(Code.UNAVAILABLE, str(cause))
    detail = getattr(cause, "strerror", None) or str(cause) or "timed out"
    address = address_of(endpoint.host, endpoint.port) if endpoint.port else endpoint.host
    return LoreError(Code.UNAVAILABLE, f"no answer from LoreDB at {address}: {detail}")
