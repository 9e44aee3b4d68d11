"""The messages, commands and commit messages of a project's sessions, and their sentences."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from bench.sessions.corpus import read_lines

# The fields in which any of the hosts, or git, keeps what a person or an agent wrote.
_WRITTEN = frozenset(
    {"text", "content", "message", "prompt", "plan", "question", "description"}
    | {"command", "cmd", "subject", "body"}
)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) |(?<=[。！？])|\n")


def messages_of(project: Path) -> list[str]:
    """Give each distinct text in a project's sessions and commits, from whichever host."""
    texts: list[str] = []
    for file in sorted(project.rglob("*.json*")):
        texts += _texts_in(read_lines(file), "")
    return list(dict.fromkeys(texts))


def sentences_of(message: str) -> list[str]:
    """Split a message at line breaks and full stops. A piece of one word is no sentence."""
    pieces = (piece.strip() for piece in _SENTENCE_BREAK.split(message))
    return [piece for piece in pieces if " " in piece or not piece.isascii()]


def _texts_in(value: Any, field: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _texts_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _texts_in(each, field)
    elif isinstance(value, str) and field in _WRITTEN:
        yield value
    elif isinstance(value, str) and field == "arguments":  # Codex keeps them as JSON text
        with suppress(ValueError):
            yield from _texts_in(json.loads(value), "")
