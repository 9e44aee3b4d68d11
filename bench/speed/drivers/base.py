"""What the load generator needs from a connection to any server."""

from typing import Any, Protocol

from loredb_client.results import Json


class RefusedError(Exception):
    """The server answered with an error."""


class Driver(Protocol):
    """A connection. Encoding, sending and decoding are apart, so that sending is timed alone."""

    def encode(self, request: Json) -> Any:
        """Translate an NDJSON request, or raise NotImplementedError if the server cannot do it."""

    def send(self, encoded: Any) -> Any:
        """Send a request and return its reply, or raise RefusedError."""

    def ids(self, reply: Any) -> list[int]:
        """List the ids of the records in a reply."""

    def finish_indexing(self) -> None:
        """Return when all that has been loaded is indexed."""
