"""The HTTP API, on a connection that is kept alive."""

from http.client import HTTPConnection, HTTPException, HTTPSConnection

from loredb_cli.loadtest.drivers.base import JsonReplies, check_reply, json_line, lost
from loredb_client.endpoint import Endpoint
from loredb_client.results import Json


class HttpDriver(JsonReplies):
    """A LoreDriver for the HTTP port."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._connection: HTTPConnection
        if tls := endpoint.tls_context:
            self._connection = HTTPSConnection(
                endpoint.host, endpoint.port, timeout=endpoint.timeout_s, context=tls
            )
        else:
            self._connection = HTTPConnection(endpoint.host, endpoint.port, endpoint.timeout_s)
        self._headers = {"content-type": "application/json"}
        if endpoint.token:
            self._headers["authorization"] = f"Bearer {endpoint.token}"

    def encode(self, request: Json) -> tuple[str, bytes]:
        return f"/v1/{request['operation']}", json_line(request)

    def send(self, encoded: tuple[str, bytes]) -> bytes:
        path, body = encoded
        try:
            self._connection.request("POST", path, body, self._headers)
            response = self._connection.getresponse()
            reply = response.read()
        except (OSError, HTTPException) as error:
            self.close()  # the next request opens it again
            raise lost(error) from None
        check_reply(reply, f"HTTP_{response.status}")
        return reply

    def close(self) -> None:
        self._connection.close()
