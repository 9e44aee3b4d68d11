"""What a load test needs from a connection."""

from typing import Any, Protocol

import orjson

from loredb_client.results import Json

# The codes of failures that are not the server's own answer.
TIMEOUT = "TIMEOUT"
DISCONNECTED = "DISCONNECTED"


class RequestError(Exception):
    """A request was refused, or got no answer."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message


class Driver(Protocol):
    """A connection with one request out at a time. Encoding is apart, so that it is not timed."""

    def encode(self, request: Json) -> Any:
        """Translate a request from the form that it has in NDJSON."""

    def send(self, encoded: Any) -> Any:
        """Send a request and give its reply, or raise RequestError."""


class LoreDriver(Driver, Protocol):
    """A connection to LoreDB. It opens when it is first used, and again after it is lost."""

    def decode(self, reply: Any) -> Json:
        """Give a reply's fields. Over gRPC, large integers are text, and zeros are left out."""

    def is_degraded(self, reply: Any) -> bool:
        """Say whether the reply to a recall is marked as degraded."""

    def close(self) -> None:
        """Close the connection."""


class JsonReplies:
    """The part of a LoreDriver that NDJSON and HTTP share."""

    def decode(self, reply: bytes) -> Json:
        fields: Json = orjson.loads(reply)
        return fields

    def is_degraded(self, reply: bytes) -> bool:
        return bool(self.decode(reply).get("degraded"))


def json_line(request: Json) -> bytes:
    """Encode a request, whose vectors may be NumPy's arrays."""
    return orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


def check_reply(reply: bytes, code_if_foreign: str) -> None:
    """Raise the error in a JSON reply, if any. A proxy or another service may have sent it."""
    if reply.startswith(b'{"ok":true'):  # the usual reply is not parsed
        return
    try:
        fields = orjson.loads(reply)
        if fields["ok"]:
            return
        error = RequestError(str(fields["error"]["code"]), str(fields["error"]["message"]))
    except (ValueError, LookupError, TypeError):
        error = RequestError(code_if_foreign, "the reply is not LoreDB's")
    raise error


def lost(error: Exception) -> RequestError:
    """Give the error of a request whose connection failed."""
    if isinstance(error, TimeoutError):
        return RequestError(TIMEOUT, "no answer came in time")
    return RequestError(DISCONNECTED, str(error).strip() or type(error).__name__)
