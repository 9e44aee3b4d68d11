"""A transcript in JSON Lines, read onward from a cursor while its host may still be writing it."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from loredb.model.limits import MAX_TIME, MIB, MIN_TIME

Json = dict[str, Any]

MAX_LINE_BYTES = 32 * MIB


class Line(NamedTuple):
    """One entry of a transcript, and where it stands."""

    offset: int  # in bytes; a cursor holds this in place of the line's text
    entry: Json

    def text(self, field: str) -> str:
        """Give a field's text, which is empty if the field is missing or holds something else."""
        return as_text(self.entry.get(field))

    @property
    def time(self) -> int | None:
        """When the line was written, in milliseconds, if it says."""
        return as_time(self.entry.get("timestamp"))


class Transcript:
    """An open transcript. In the cursor, `offset` is where its next line starts."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.damaged: list[int] = []  # the offsets of the lines that were not JSON

    def lines(self, cursor: Json) -> Iterator[Line]:
        """Give each whole line after the cursor, having moved the cursor past it."""
        while True:
            offset = cursor.get("offset", 0)
            raw = self._raw_line(offset)
            if not raw:
                return
            entry = _parsed(raw)
            if entry is None and not raw.endswith(b"\n") and len(raw) < MAX_LINE_BYTES:
                return  # it is still being written
            cursor["offset"] = offset + len(raw)
            if isinstance(entry, dict):
                yield Line(offset, entry)
            elif raw.strip():
                self.damaged.append(offset)

    def line_at(self, offset: int) -> Line:
        """Read an earlier line again. It is empty if it is no longer there."""
        return Line(offset, as_object(_parsed(self._raw_line(offset))))

    def _raw_line(self, offset: int) -> bytes:
        self._file.seek(offset)
        return self._file.readline(MAX_LINE_BYTES)


def as_text(value: object) -> str:
    """Give a value if it is text, and else nothing. A host may write anything anywhere."""
    return value if isinstance(value, str) else ""


def as_object(value: object) -> Json:
    """Give a value if it is an object, and else an empty one."""
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    """Give the objects in a list. Anything but a list has none."""
    if not isinstance(value, list):
        return []
    return [each for each in value if isinstance(each, dict)]


def as_path(value: object) -> Path | None:
    """Give the path that a value names, or None if it is empty or no text."""
    text = as_text(value)
    return Path(text) if text else None


def first_text(values: Iterable[object]) -> str:
    """Give the first of the values that is a text and not empty, or else nothing."""
    return next(filter(None, map(as_text, values)), "")


def as_time(value: object) -> int | None:
    """Read a time that is in milliseconds or in ISO 8601, and give it in milliseconds."""
    from datetime import UTC, datetime  # the hook has no time for it on a prompt

    if isinstance(value, int):
        time = value
    else:
        try:
            written = datetime.fromisoformat(as_text(value))
        except ValueError:
            return None
        time = round(written.replace(tzinfo=written.tzinfo or UTC).timestamp() * 1000)
    return time if MIN_TIME <= time <= MAX_TIME else None


def decoded(value: object) -> Json:
    """Give an object that a host wrote either as it is or as JSON in a string."""
    if isinstance(value, str):
        value = _parsed(value.encode(errors="replace"))
    return as_object(value)


def text_of(blocks: object) -> str:
    """Join the texts of a message's blocks."""
    texts = (as_text(block.get("text")) for block in as_objects(blocks))
    return "\n".join(filter(None, texts))


def without_notes(text: str) -> str:
    """Remove what LoreDB injected, which a host may repeat or a person may paste."""
    if "<loredb-notes>\n" not in text:
        return text
    return re.sub(r"(?s)<loredb-notes>\n.*?(?:</loredb-notes>|\Z)", "", text)


def _parsed(raw: bytes) -> Any:
    try:
        return json.loads(raw.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
