"""The form of log lines. They never hold a token or a memory's text."""

import logging
import traceback
from datetime import UTC, datetime

import orjson

from loredb.model.errors import Code, LoreError
from loredb.rpc.telemetry import request_id

PACKAGES = ("loredb", "loredb_storage", "loredb_query", "loredb_gateway")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        fields = getattr(record, "fields", {}) | {"request_id": request_id.get()}
        if record.exc_info and (error := record.exc_info[1]):
            fields["error"] = _described(error)
        fields = {name: value for name, value in fields.items() if value != ""}
        if self._as_json:
            return orjson.dumps(head | fields).decode()
        return " ".join((*head.values(), *(f"{name}={value}" for name, value in fields.items())))


def _described(error: BaseException) -> str:
    """Describe an error by its type and traceback, with its message only where that is safe.

    The system's errors and our internal ones hold no user's text. Any other kind may quote what
    it choked on.
    """
    is_internal = isinstance(error, LoreError) and error.code is Code.INTERNAL
    heading = type(error).__name__
    if is_internal or isinstance(error, OSError):
        heading += f": {error}"
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{heading}\n{frames}".rstrip()


def set_up_logging(level: str, as_json: bool) -> None:
    """Log to standard error. `level` is for our own packages; libraries only warn."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json))
    logging.basicConfig(handlers=[handler])
    for package in PACKAGES:
        logging.getLogger(package).setLevel(level.upper())
