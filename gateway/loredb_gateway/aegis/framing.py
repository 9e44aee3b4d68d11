"""Bytes in, lines out. The result does not depend on how the bytes were split."""

import re
from enum import Enum

_HTTP_REQUEST = re.compile(rb"[A-Z]+ \S+ HTTP/\d")
_EMPTY_LINES = re.compile(rb"(?:\r?\n)*+")


class Fatal(Enum):
    """What ends a connection. No line follows one of these."""

    TOO_LONG = "a line is longer than the limit"
    # A web page can make a browser send a request here, with a line of JSON as its body.
    HTTP = "an HTTP request"


class LineDecoder:
    """Cuts a stream of bytes into lines of a bounded length."""

    def __init__(self, max_line_bytes: int) -> None:
        self._max_line_bytes = max_line_bytes
        self._buffer = bytearray()
        self._searched = 0  # how much of the buffer is known to hold no newline
        self._ended = False

    def __len__(self) -> int:
        """Give the number of bytes that wait in the buffer."""
        return len(self._buffer)

    def feed(self, data: bytes) -> None:
        if not self._ended:
            self._buffer += data

    def next_event(self) -> bytes | Fatal | None:
        """Give the next line that is not empty, without its ending. None asks for more bytes."""
        buffer = self._buffer
        while (end := buffer.find(b"\n", self._searched)) >= 0:
            if end > self._max_line_bytes:
                return self._end(Fatal.TOO_LONG)
            line = bytes(memoryview(buffer)[:end]).removesuffix(b"\r")
            del buffer[: end + 1]
            self._searched = 0
            if line:
                return self._end(Fatal.HTTP) if _HTTP_REQUEST.match(line) else line
            # All at once, as a flood of empty lines would otherwise hold up the loop.
            del buffer[: _EMPTY_LINES.match(buffer).end()]  # type: ignore[union-attr]
        self._searched = len(buffer)
        if len(buffer) > self._max_line_bytes:
            return self._end(Fatal.TOO_LONG)
        return None

    def _end(self, event: Fatal) -> Fatal:
        self._ended = True
        self._buffer.clear()
        return event
