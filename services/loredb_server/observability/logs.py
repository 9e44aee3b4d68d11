"""The form of log lines. They never hold a token or a memory's text."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

import orjson

from loredb.model.errors import Code, LoreError
from loredb.runtime.timeline import current_timeline

PACKAGES = ("loredb", "loredb_storage", "loredb_query", "loredb_gateway")
_PLAIN = re.compile(r"[\w./:@+-]*")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        fields = dict(getattr(record, "fields", {}))
        if timeline := current_timeline.get():
            fields["request_id"] = timeline.request_id
            fields["trace_id"] = timeline.trace.id if timeline.trace else ""
        if record.exc_info and (error := record.exc_info[1]):
            fields["error"] = _described(error)
        fields = {name: value for name, value in fields.items() if value != ""}
        if self._as_json:
            return orjson.dumps(head | fields).decode()
        pairs = [f"{name}={_as_text(name, value)}" for name, value in fields.items()]
        return " ".join([*head.values(), *pairs])


def _as_text(name: str, value: object) -> str:
    """Write a field's value for a line of text, so that a caller's cannot pass for more fields."""
    if isinstance(value, dict):
        return ",".join(f"{key}:{each}" for key, each in value.items())
    text = str(value).lower() if isinstance(value, bool) else str(value)
    is_traceback = name == "error"
    return text if is_traceback or _PLAIN.fullmatch(text) else json.dumps(text)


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
