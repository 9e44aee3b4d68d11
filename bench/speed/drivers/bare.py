"""LoreDB or AegisDB through the drivers of `loredb loadtest`, which time no client's work."""

import time
from base64 import b64encode
from typing import Any

from loredb.settings.client import parse_server
from loredb_cli.loadtest.run import connect
from loredb_client.endpoint import Endpoint
from loredb_client.results import Json

TIMEOUT_S = 3600
POLL_S = 0.5


def compact_form(request: Json) -> Json:
    """Give a request's vectors as base64, and have an insert answered with ids only."""
    compact = _with_base64(request)
    if "records" in request:
        compact["records"] = [_with_base64(record) for record in request["records"]]
    if request["operation"] == "insert":
        compact["ids_only"] = True
    return compact


def _with_base64(fields: Json) -> Json:
    if "embedding" not in fields:
        return dict(fields)
    return fields | {"embedding": b64encode(fields["embedding"].astype("<f4").tobytes()).decode()}


def ids_in(reply: Json) -> list[int]:
    """List the ids in a reply, whether it has whole records or ids only."""
    if "ids" in reply:
        return list(map(int, reply["ids"]))
    return [int(record["id"]) for record in reply.get("records", ())]


class BareDriver:
    """A Driver for the server at HOST:PORT. With `compact`, requests go in their compact form."""

    def __init__(
        self, protocol: str, address: str, token: str | None = None, *, compact: bool = False
    ) -> None:
        server = parse_server(address)
        endpoint = Endpoint(server.host, server.port, token=token, timeout_s=TIMEOUT_S)
        self._driver = connect(protocol, endpoint)
        self._compact = compact
        self.send(self.encode({"operation": "ping"}))  # so that connecting is never timed

    def encode(self, request: Json) -> Any:
        return self._driver.encode(compact_form(request) if self._compact else request)

    def send(self, encoded: Any) -> Any:
        return self._driver.send(encoded)

    def ids(self, reply: Any) -> list[int]:
        return ids_in(self._driver.decode(reply))

    def finish_indexing(self) -> None:
        """Wait until the figures in `stats` stop moving. A server without any needs --settle-s."""
        request = self.encode({"operation": "stats"})
        previous = None
        while True:
            stats = self._driver.decode(self.send(request))
            backlog = stats.get("embedding_backlog")
            current = (stats.get("indexes"), backlog)
            if current == previous and not backlog:
                return
            previous = current
            time.sleep(POLL_S)
