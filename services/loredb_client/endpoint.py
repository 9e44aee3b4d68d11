"""Where a server is, and the bytes that go to and come from it."""

import ssl
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import orjson

from loredb.model.errors import Code, LoreError, invalid
from loredb.runtime.network import address_of
from loredb_client.calls import Call

T = TypeVar("T")


@dataclass(frozen=True)
class Endpoint:
    host: str = "127.0.0.1"
    port: int = 9470
    token: str | None = field(default=None, repr=False, kw_only=True)
    # Without one, writes go to the default namespace and reads cover all that are granted.
    namespace: str | None = field(default=None, kw_only=True)
    # True trusts the system's authorities; a path trusts the one in that PEM file.
    tls: bool | str | Path = field(default=False, kw_only=True)
    timeout_s: float = field(default=60.0, kw_only=True)

    @cached_property
    def tls_context(self) -> ssl.SSLContext | None:
        if not self.tls:
            return None
        try:
            return ssl.create_default_context(cafile=None if self.tls is True else self.tls)
        except OSError as error:  # which does not name the file
            raise OSError(f"cannot read {self.tls}: {error.strerror}") from error

    def _encode(self, call: Call[Any]) -> bytes:
        # Without strict_namespace, a token for one namespace would silently replace ours.
        request = {"operation": call.operation, "token": self.token, "strict_namespace": True}
        request["include_embeddings"] = False
        if not call.operation.startswith("token_"):
            request["namespace"] = self.namespace
        try:
            options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
            return orjson.dumps(request | call.fields, option=options)
        except orjson.JSONEncodeError as error:
            raise LoreError(Code.INVALID_REQUEST, f"cannot be sent as JSON: {error}") from None

    def _decode(self, call: Call[T], line: bytes) -> T:
        try:
            reply = orjson.loads(line)
            refusal = None if reply["ok"] else reply["error"]
        except (ValueError, TypeError, KeyError):
            raise self._unavailable("its answer is not NDJSON; is that the right port?") from None
        if refusal:
            code = Code.__members__.get(refusal["code"], Code.INTERNAL)
            raise LoreError(code, refusal["message"])
        return call.read(reply)

    def _unavailable(self, cause: object) -> LoreError:
        detail = getattr(cause, "strerror", None) or str(cause) or "timed out"
        message = f"no answer from LoreDB at {address_of(self.host, self.port)}: {detail}"
        return LoreError(Code.UNAVAILABLE, message)


def require_namespace(endpoint: Endpoint) -> None:
    """For work that must read just what it writes, and not every namespace's."""
    if endpoint.namespace is None:
        raise invalid("namespace", "is required: give the client one")
