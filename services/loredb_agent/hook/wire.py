"""The hook's own small NDJSON client. The full one takes too long to import."""

import _socket  # socket adds only conveniences, and takes 4 ms to import
import json
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from loredb.model.errors import STARTING, Code, LoreError
from loredb.model.limits import MIB
from loredb.settings.client import Server
from loredb_agent import Json
from loredb_agent.state.spool import Unsettled

MAX_REPLY_BYTES = 8 * MIB
RECEIVE_BYTES = 1 << 16
LOOPBACK_S = 0.01  # a connection to this machine is accepted or refused sooner

_spare: dict[Server, _socket.socket] = {}  # connections that one Wire has left for the next


class Wire:
    """One connection to a server, with one deadline for all that is said on it.

    It connects at the first call. The deadline is on the monotonic clock.
    """

    def __init__(self, server: Server, namespace: str, deadline: float) -> None:
        self.deadline = deadline
        self.has_answered = False
        self._server = server
        self._is_unsettled = isinstance(namespace, Unsettled)
        self._envelope = {"token": server.token, "namespace": namespace, "strict_namespace": True}
        self._socket: _socket.socket | None = None

    def call(self, operation: str, /, **fields: Any) -> Json:
        """Send one request and give its reply, or raise the LoreError that says why not."""
        if self._is_unsettled:
            self._send("whoami", {"namespace": None})  # if this fails, it gives the real cause
            self.has_answered = False  # so that nobody waits for it in the background
            raise LoreError(Code.UNAVAILABLE, "this project's namespace is still being settled")
        return self._send(operation, fields)

    def hand_over(self) -> None:
        """Leave the connection for this process's next Wire, which spares it a handshake."""
        if self._socket:
            _spare[self._server] = self._socket
        self._socket = None

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Give the calls in the block this long, so that they leave time for what matters more."""
        deadline = self.deadline
        self.deadline = min(deadline, monotonic() + seconds)
        try:
            yield
        finally:
            self.deadline = deadline

    def left_s(self) -> float:
        return self.deadline - monotonic()

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _send(self, operation: str, fields: Json) -> Json:
        request = {"operation": operation, "include_embeddings": False} | self._envelope | fields
        try:
            # "replace": a transcript can hold half of a surrogate pair.
            line = json.dumps(request, ensure_ascii=False).encode(errors="replace") + b"\n"
            reply: Json = json.loads(self._exchange(line))
            if reply["ok"] is True:
                self.has_answered = True
                return reply
            failure = LoreError(Code(reply["error"]["code"]), str(reply["error"]["message"]))
        except OSError as error:
            failure = self._give_up(error.strerror or str(error))
        except (ValueError, LookupError, TypeError):
            failure = self._give_up("its answer is not LoreDB's")
        raise failure

    def _give_up(self, cause: str) -> LoreError:
        """Close a connection that can no longer be trusted, and give the error to raise."""
        self.close()
        if self._server.autostart_dir:
            from loredb_agent.hook.autostart import is_starting

            if is_starting(self._server.autostart_dir):
                return LoreError(Code.UNAVAILABLE, "the server is starting", STARTING)
        return LoreError(Code.UNAVAILABLE, f"no answer from {self._server.address}: {cause}")

    def _exchange(self, line: bytes) -> bytearray:
        """Send one line, and read one back."""
        connection = self._socket or _spare.pop(self._server, None) or self._connect()
        self._socket = connection
        connection.settimeout(self._timeout_s())
        connection.sendall(line)
        reply = bytearray()
        while not reply.endswith(b"\n") and len(reply) < MAX_REPLY_BYTES:
            connection.settimeout(self._timeout_s())
            chunk = connection.recv(RECEIVE_BYTES)
            if not chunk:
                raise ConnectionError("it closed the connection")
            reply += chunk
        return reply

    def _connect(self) -> _socket.socket:
        """Connect, and if nothing listens where the user's own server should, start that."""
        try:
            return self._open()
        except ConnectionRefusedError:
            if not self._server.autostart_dir:
                raise
        from loredb_agent.hook.autostart import start_and_reach

        return start_and_reach(self._server.autostart_dir, self._open, self.left_s())

    def _open(self) -> _socket.socket:
        """Connect to the first of the server's addresses that accepts."""
        host = self._server.host
        port = self._server.port
        failure = OSError("it has no address")
        # As bytes, an ASCII name spares the import of the IDNA tables.
        name = host.encode() if host.isascii() else host
        for family, kind, *_, address in _socket.getaddrinfo(name, port, 0, _socket.SOCK_STREAM):
            connection = _socket.socket(family, kind)
            try:
                connection.settimeout(self._connect_timeout_s())
                connection.connect(address)
            except OSError as error:
                connection.close()
                failure = error
            else:
                return self._secured(connection) if self._server.tls else connection
        raise failure

    def _secured(self, connection: _socket.socket) -> _socket.socket:
        import socket
        import ssl

        tls = self._server.tls
        plain = socket.socket(fileno=connection.detach())
        plain.settimeout(self._timeout_s())
        authority_file = tls if isinstance(tls, str) else None
        context = ssl.create_default_context(cafile=authority_file)
        return context.wrap_socket(plain, server_hostname=self._server.host)

    def _connect_timeout_s(self) -> float:
        if self._server.autostart_dir:  # even a late hook must find out that it is not running
            return max(self.left_s(), LOOPBACK_S)
        return self._timeout_s()

    def _timeout_s(self) -> float:
        left_s = self.left_s()
        if left_s <= 0:
            raise TimeoutError("timed out")
        return left_s
