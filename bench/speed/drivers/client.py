"""LoreDB over NDJSON, through the Python client that its users have."""

from bench.harness.waiting import wait_until_embedded
from bench.speed.drivers.bare import compact_form, ids_in
from loredb_cli.loadtest.drivers.base import RequestError
from loredb_client import Client, LoreError
from loredb_client.results import Json


class ClientDriver:
    """A Driver for the server on a local port. The client encodes and decodes within `send`."""

    def __init__(self, port: int, *, compact: bool = False) -> None:
        self._client = Client(port=port)
        self._compact = compact

    def encode(self, request: Json) -> tuple[str, Json]:
        fields = compact_form(request) if self._compact else dict(request)
        fields["namespace"] = fields.pop("agent_id")
        return fields.pop("operation"), fields

    def send(self, encoded: tuple[str, Json]) -> Json:
        operation, fields = encoded
        try:
            return self._client.call(operation, **fields)
        except LoreError as error:
            raise RequestError(error.code.value, error.message) from None

    def ids(self, reply: Json) -> list[int]:
        return ids_in(reply)

    def finish_indexing(self) -> None:
        """Wait until every memory has its vector."""
        wait_until_embedded(self._client)
