"""JSON and JSON Lines under either name, read an entry at a time."""

import json
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import Any, TextIO

# The C backends refuse half of a surrogate pair and long numbers, or silently change them.
from ijson import JSONError
from ijson.backends import python as ijson

from loredb.model.limits import MIB
from loredb_client.results import Json
from loredb_transfer.files.input_file import MAX_LINE_CHARS, Fault, InputFile

SUFFIXES = (".json", ".jsonl", ".ndjson")
HEAD_LINES = 50
HEAD_ELEMENTS = 10  # fewer, as each may be a whole conversation
_PROBED_CHARS = MIB
_DECODER = json.JSONDecoder(strict=False)

Entries = Iterator[tuple[str, Any]]  # each one's place, and its value or a Fault


class Shape(Enum):
    """What a file is at its top level."""

    LINES = auto()
    ARRAY = auto()
    OBJECT = auto()


class JsonFile:
    """Tells a file's outline, by which its format is recognised, and gives its entries."""

    def __init__(self, file: InputFile) -> None:
        self.file = file

    @cached_property
    def shape(self) -> Shape:
        with self.file.open() as text:
            lines = (line.strip("\ufeff \t\n") for line in _lines(text, _PROBED_CHARS))
            first, second = islice((*islice(filter(None, lines), 2), "", ""), 2)
        if first.startswith("["):
            return Shape.ARRAY
        if not first.startswith("{"):
            return Shape.LINES
        if first == "{":
            return Shape.OBJECT
        values = _values_in(first)
        if self.file.suffix != ".json" or len(values) > 1:
            return Shape.LINES
        is_first_whole = not isinstance(values[0], Fault)
        is_second_whole = [type(value) for value in _values_in(second)] == [dict]
        if second and (is_first_whole or (is_second_whole and not first.endswith(("[", ",", ":")))):
            return Shape.LINES
        return Shape.OBJECT

    @cached_property
    def members(self) -> dict[str, str]:
        """Give a top-level object's names, each with ijson's word for its value, as "string"."""
        members: dict[str, str] = {}
        if self.shape is not Shape.OBJECT:
            return members
        name = None
        with self.file.open() as text, suppress(JSONError, ValueError):  # reading will name it
            for prefix, event, value in ijson.parse(_AsUtf8(text)):
                if name is not None:
                    members[name] = event
                name = value if event == "map_key" and not prefix else None
        return members

    @cached_property
    def head(self) -> list[Json]:
        """Give the objects among the first lines or elements. A top-level object has none."""
        if self.shape is Shape.OBJECT:
            return []
        count = HEAD_LINES if self.shape is Shape.LINES else HEAD_ELEMENTS
        return [entry for _, entry in islice(self.entries(), count) if isinstance(entry, dict)]

    def has_fields(self, *names: str) -> bool:
        """Tell whether the top-level object, or one of the first entries, has all these names."""
        return any(all(name in each for name in names) for each in (self.members, *self.head))

    def entries(self) -> Entries:
        """Give each line's value, each element of the array, or the one object."""
        if self.shape is Shape.LINES:
            return self._line_entries()
        if self.shape is Shape.ARRAY:
            return self._elements("item", "entry")
        return iter([(self.file.name, self._whole())])

    def elements_of(self, member: str) -> Entries:
        """Give the elements of one of the top-level object's arrays, if it has that."""
        if self.members.get(member) != "start_array":
            return iter(())
        return self._elements(f"{member}.item", member)

    def values_at(self, prefix: str) -> Iterator[Any]:
        """Give the values at a dotted path, as far as the file can be read."""
        with self.file.open() as text, suppress(JSONError, ValueError):
            yield from ijson.items(_AsUtf8(text), prefix, use_float=True)

    def pairs_of(self, member: str) -> Iterator[tuple[str, Any]]:
        """Give the names and values of an object in the top-level one, as far as can be read."""
        with self.file.open() as text, suppress(JSONError, ValueError):
            yield from ijson.kvitems(_AsUtf8(text), member, use_float=True)

    def _line_entries(self) -> Entries:
        with self.file.open() as text:
            for number, line in enumerate(_lines(text, MAX_LINE_CHARS), 1):
                for value in _values_in(line.strip("\ufeff \t\n")):
                    yield f"{self.file.name}:{number}", value

    def _elements(self, prefix: str, noun: str) -> Entries:
        number = 0
        with self.file.open() as text:
            try:
                for element in ijson.items(_AsUtf8(text), prefix, use_float=True):
                    number += 1
                    yield f"{self.file.name}, {noun} {number}", element
            except (JSONError, ValueError) as error:
                cause = f"from here on it is not JSON, or is cut off ({str(error)[:80]})"
                yield f"{self.file.name}, {noun} {number + 1}", Fault(cause)

    def _whole(self) -> Any:
        try:
            return _DECODER.decode(self.file.read())
        except json.JSONDecodeError as error:
            return Fault(f"line {error.lineno} is not JSON, or is cut off ({error.msg})")


class _AsUtf8:
    """Text as the bytes that ijson wants. A lone surrogate becomes its JSON escape."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._is_at_start = True

    def read(self, size: int) -> bytes:
        chunk = self._text.read(size)
        if chunk and self._is_at_start:
            self._is_at_start = False
            chunk = chunk.removeprefix("\ufeff")
        return chunk.encode(errors="backslashreplace")


def _lines(text: TextIO, max_chars: int) -> Iterator[str]:
    """Give each line, cut to `max_chars`."""
    while line := text.readline(max_chars):
        yield line
        while len(line) == max_chars and not line.endswith("\n"):
            line = text.readline(max_chars)


def _values_in(line: str) -> list[Any]:
    """Give a line's values, as some programs leave out a line break, and then any Fault."""
    values: list[Any] = []
    position = 0
    while position < len(line):
        if line[position] in " \t,":
            position += 1
            continue
        try:
            value, position = _DECODER.raw_decode(line, position)
        except (ValueError, RecursionError) as error:
            detail = getattr(error, "msg", error)
            if len(line) >= MAX_LINE_CHARS:
                detail = f"a line may have {MAX_LINE_CHARS // MIB} MiB"
            return [*values, Fault(f"it is not JSON, or is cut off ({detail})")]
        values.append(value)
    return values
