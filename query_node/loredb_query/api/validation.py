"""The rules for each field of a request. Every refusal names the field and the rule."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from math import inf
from typing import Any

import orjson

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import Code, invalid, refused
from loredb.model.metadata_filters import conditions_of
from loredb.model.vectors import is_finite
from loredb.v1 import record_pb2 as rec
from loredb.v1.memory_pb2 import UpdateRequest

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_SELECTIVE = {"type", "tags", "session_id", "start_time", "end_time", "key_prefix", "metadata"}
_LABEL_BYTES = {
    "collection": limits.MAX_NAME_BYTES,
    "session_id": limits.MAX_SESSION_BYTES,
    "key": limits.MAX_KEY_BYTES,
    "key_prefix": limits.MAX_KEY_BYTES,
    "supersedes_key": limits.MAX_KEY_BYTES,
    "source": limits.MAX_SOURCE_BYTES,
    "idempotency_key": limits.MAX_IDEMPOTENCY_KEY_BYTES,
    "kind": limits.MAX_KIND_BYTES,
    "new_name": limits.MAX_NAME_BYTES,
}


def require(request: Any, *fields: str) -> None:
    """Refuse a request in which one of these fields is unset."""
    for field in fields:
        if not request.HasField(field):
            raise invalid(field, "is required")


def require_id_or_key(request: Any) -> None:
    """Refuse a request unless it names its memory in exactly one way."""
    if request.HasField("id") == bool(request.key):
        raise invalid("id", "is required, as a whole number, unless key is given instead")


def require_text(field: str, text: str) -> None:
    """Refuse a text that is empty, which is how an unset one reads."""
    if not text:
        raise invalid(field, "is required")


def check_label(field: str, text: str, max_bytes: int = 0) -> None:
    """Check a name or other short text on one line. The default limit goes by the field's name."""
    max_bytes = max_bytes or _LABEL_BYTES[field]
    if len(text.encode()) > max_bytes:
        raise invalid(field, f"must be at most {max_bytes} bytes")
    if _CONTROL.search(text):
        raise invalid(field, "must hold no control characters")


def check_namespace(namespace: str, caller: Caller) -> None:
    """Check a namespace's name. The server's own callers may use names that no one else can."""
    if not caller.system:
        check_label("namespace", namespace, limits.MAX_NAME_BYTES)


def check_size(field: str, text: str, max_bytes: int) -> None:
    """Refuse a text that takes more than `max_bytes` in UTF-8."""
    if 4 * len(text) <= max_bytes:  # no character takes more, so most texts need no encoding
        return
    size = len(text.encode())
    if size > max_bytes:
        rule = f"is {size} bytes, and the most is {max_bytes}"
        raise refused(Code.PAYLOAD_TOO_LARGE, field, rule)


def check_count(field: str, items: Sequence[object], most: int) -> None:
    """Refuse a list that has more than `most` entries."""
    if len(items) > most:
        raise invalid(field, f"has {len(items)} entries, and the most is {most}")


def check_number(field: str, value: float, least: float = -inf, most: float = inf) -> None:
    """Refuse a number that is out of range, or is NaN."""
    if least <= value <= most:
        return
    if least == -inf:
        raise invalid(field, "must be a number")
    if most == inf:
        raise invalid(field, f"must be at least {least}")
    raise invalid(field, f"must be from {least} to {most}")


def check_time(field: str, time: int) -> None:
    """Refuse a time that is beyond the calendar."""
    check_number(field, time, limits.MIN_TIME, limits.MAX_TIME)


def check_type(field: str, memory_type: int) -> None:
    """Refuse an unknown type of memory. An unset one passes."""
    if not 0 <= memory_type <= rec.MEMORY_TYPE_PROCEDURAL:
        raise invalid(field, "must be episodic, semantic, procedural or working")


def check_not_working(field: str, memory_type: int) -> None:
    """Refuse the working type, where only a memory that lasts will do."""
    if memory_type == rec.MEMORY_TYPE_WORKING:
        raise invalid(field, "must be episodic, semantic or procedural")


def check_visibility(field: str, visibility: int) -> None:
    """Refuse an unknown visibility. An unset one passes."""
    if visibility not in rec.Visibility.values():
        raise invalid(field, "must be shared or private")


def check_vectors(field: str, vectors: Sequence[rec.Vector]) -> None:
    """Refuse too many vectors, or one that holds NaN or an infinity."""
    check_count(field, vectors, limits.MAX_VECTORS)
    if not all(map(is_finite, vectors[:])):
        raise invalid("embedding", "must hold finite numbers")


def check_content(content: rec.Memory | UpdateRequest, max_payload: int) -> None:
    """Check those that are set of the fields that an insert and an update share."""
    for field, value in content.ListFields():
        name = field.name
        if check := _CONTENT_RULES.get(name):
            check(name, value)
        elif name == "data" and not value:
            raise invalid(name, "must not be empty")
        elif name in ("data", "indexed_text"):
            check_size(name, value, max_payload)


def check_new_memory(memory: rec.Memory, caller: Caller, max_payload: int) -> None:
    """Check a memory that is to be inserted."""
    if not memory.type:
        raise invalid("type", "is required: episodic, semantic, procedural or working")
    check_type("type", memory.type)
    if not memory.data:
        raise invalid("data", "is required, and must be text that is not empty")
    if memory.type == rec.MEMORY_TYPE_WORKING and not memory.session_id:
        raise invalid("session_id", "is required for a working memory")
    check_namespace(memory.namespace, caller)
    check_content(memory, max_payload)


def check_filter(where: rec.Filter) -> None:
    """Check a filter, and bring any time in it that is beyond the calendar back to its end."""
    for field, value in where.ListFields():
        name = field.name
        match name:
            case "type":
                check_type(name, value)
            case "tags":
                check_count(name, value, limits.MAX_TAGS)
            case "max_importance":
                check_number(name, value)
            case "key_prefix":
                check_label(name, value)
            case "metadata":
                _check_metadata(name, value)
                conditions_of(value)  # this refuses what is no condition
            case "as_of" | "valid_at":
                setattr(where, name, min(value, limits.MAX_TIME))


def check_selective(where: rec.Filter) -> None:
    """Check a filter that chooses what to delete. It must have something to choose by."""
    check_filter(where)
    given = {field.name for field, _ in where.ListFields()}
    if "metadata" in given and not conditions_of(where.metadata):
        given.remove("metadata")  # it would match everything
    if given.isdisjoint(_SELECTIVE):
        raise invalid(
            "id",
            "is required, or else a type, tags, a session_id, a time range, a key_prefix or "
            "metadata",
        )
    if where.HasField("as_of"):
        raise invalid("as_of", "cannot choose what to delete")


def _check_tags(field: str, given: Sequence[str] | rec.TagList) -> None:
    tags = given.values[:] if isinstance(given, rec.TagList) else given[:]
    check_count(field, tags, limits.MAX_TAGS)
    for tag in tags:
        if not tag.isprintable() or not 0 < len(tag.encode()) <= limits.MAX_TAG_BYTES:
            rule = f"each must be 1 to {limits.MAX_TAG_BYTES} bytes of printable text"
            raise invalid(field, f"{rule}, and {tag[:70]!r} is not")


def _check_fraction(field: str, value: float) -> None:
    check_number(field, value, 0, 1)


def _check_superseded(field: str, ids: Sequence[int]) -> None:
    check_count(field, ids, limits.MAX_SUPERSEDED)


def _check_metadata(field: str, text: str) -> None:
    check_size(field, text, limits.MAX_METADATA_BYTES)
    try:
        metadata = orjson.loads(text or "{}")
    except orjson.JSONDecodeError as error:
        raise invalid(field, f"is not JSON: {error}") from None
    if not isinstance(metadata, dict):
        raise invalid(field, "must be a JSON object")
    level: list[Any] = [metadata]  # the objects and arrays at one depth
    for _ in range(limits.MAX_METADATA_DEPTH):
        children = chain.from_iterable(
            parent.values() if type(parent) is dict else parent for parent in level
        )
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return
    raise invalid(field, f"must be at most {limits.MAX_METADATA_DEPTH} levels deep")


_CONTENT_RULES: dict[str, Callable[[str, Any], None]] = {
    "collection": check_label,
    "confidence": _check_fraction,
    "embeddings": check_vectors,
    "ended_at": check_time,
    "importance": _check_fraction,
    "key": check_label,
    "metadata": _check_metadata,
    "occurred_at": check_time,
    "session_id": check_label,
    "source": check_label,
    "supersedes": _check_superseded,
    "supersedes_key": check_label,
    "tags": _check_tags,
    "visibility": check_visibility,
}
