"""Taking secrets and private passages out of text, and leaving the rest of the sentence.

Redaction only ever puts `[redacted]` in the place of a stretch of text. It takes time in
proportion to the text. To keep the hook quick to start, it imports a module or compiles a pattern
only when the text has one of its cues.

Where a function takes `removed`, that set gains what was taken out.
"""

from typing import Any

from loredb_agent.redaction import cues
from loredb_agent.redaction.spans import REDACTED, Span, replace

__all__ = [
    "REDACTED",
    "redact",
    "redact_document",
    "redact_fields",
    "without_asides",
    "without_passages",
    "without_secrets",
]


def redact(text: str, removed: set[str] | None = None) -> str:
    """Remove the private passages and the secrets of a message or a memory.

    Text that is JSON stays JSON, with its layout, its names and its other fields.
    """
    return without_secrets(without_asides(text, removed), removed)


def redact_document(text: str) -> str:
    """Remove the private passages and the secrets of a whole file."""
    return without_secrets(without_passages(text))


def redact_fields(value: Any) -> Any:
    """Redact a parsed JSON value, in which a field's name may give its value away.

    Names are never changed. Leave a memory's key out of `value`: a field that is called "key" is
    read like any other.
    """
    from loredb_agent.redaction import fields

    return fields.map_values(value, lambda name, each: _clear_field(name, without_asides(each)))


def without_passages(text: str) -> str:
    """Remove the private passages and private keys of a whole document.

    A cue such as "off the record" takes the rest of its paragraph at most, and a `<private>` that
    is never closed takes the rest of its section.
    """
    from loredb_agent.redaction import passages

    return replace(text, passages.find(text, is_document=True), None)


def without_asides(text: str, removed: set[str] | None = None) -> str:
    """Remove the private passages and private keys of a message.

    A cue such as "off the record", or a `<private>` that is never closed, takes all that follows.
    In JSON, it takes the rest of its own string.
    """
    is_json = _is_json(text)
    if not (is_json or cues.of_passage(text.lower())):
        return text
    from loredb_agent.redaction import fields, passages

    if is_json:
        return fields.map_literals(text, lambda _, value: without_asides(value, removed))
    return replace(text, passages.find(text, is_document=False), removed)


def without_secrets(text: str, removed: set[str] | None = None) -> str:
    """Remove passwords, tokens and keys, which are known by their shape or by their label."""
    if _is_json(text):
        from loredb_agent.redaction import fields

        return fields.map_literals(text, lambda name, value: _clear_field(name, value, removed))
    lowered = text.lower()
    spans: list[Span] = []
    if cues.of_shape(lowered):
        from loredb_agent.redaction import shapes

        spans += [*shapes.find(text), *shapes.find_random(text)]
    if cues.of_label(lowered):
        from loredb_agent.redaction import labels

        spans += labels.find(text)
    return replace(text, spans, removed)


def _is_json(text: str) -> bool:
    if not cues.of_json(text):
        return False
    from loredb_agent.redaction import fields

    return fields.is_json(text)


def _clear_field(name: str, value: str, removed: set[str] | None = None) -> str:
    """Remove the secrets of a field's value, or all of it if the name says that it is one."""
    from loredb_agent.redaction import labels, shapes

    if labels.gives_away(name, value) and not _is_json(value):
        return replace(value, [(0, len(value))], removed)
    if labels.names_an_id(name) and " " not in value:  # it may look as random as it likes
        return replace(value, shapes.find(value), removed)
    return without_secrets(value, removed)
