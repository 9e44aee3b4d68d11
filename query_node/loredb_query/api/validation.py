"""The rules for each field of a request. Every refusal names the field and the rule."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import orjson

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import Code, invalid, refused
from loredb.model.metadata_filters import conditions_of
from loredb.model.vectors import to_array
from loredb.v1 import record_pb2 as rec
from loredb.v1.agent_pb2 import BriefingRequest, CaptureRequest, Turn
from loredb.v1.distil_pb2 import DistilSubmitRequest
from loredb.v1.memory_pb2 import RecallRequest, RelateRequest, UpdateRequest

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
    for field in fields:
        if not request.HasField(field):
            raise invalid(field, "is required")


def require_id_or_key(request: Any) -> None:
    if request.HasField("id") == bool(request.key):
        raise invalid("id", "is required, as a whole number, unless key is given instead")


def check_relation(request: RelateRequest) -> None:
    require(request, "from_id", "to_id")
    check_label("kind", request.kind)
    if request.from_id == request.to_id:
        raise invalid("to_id", "must differ from from_id")
    for field in ("occurred_at", "ended_at"):
        _CONTENT_RULES[field](field, getattr(request, field))


def check_label(field: str, text: str, max_bytes: int = 0) -> None:
    """A name or other short text on one line."""
    max_bytes = max_bytes or _LABEL_BYTES[field]
    if len(text.encode()) > max_bytes:
        raise invalid(field, f"must be at most {max_bytes} bytes")
    if _CONTROL.search(text):
        raise invalid(field, "must hold no control characters")


def check_namespace(namespace: str, caller: Caller) -> None:
    if not caller.system:
        check_label("namespace", namespace, limits.MAX_NAME_BYTES)


def check_size(field: str, text: str, max_bytes: int) -> None:
    if 4 * len(text) > max_bytes and (size := len(text.encode())) > max_bytes:
        rule = f"is {size} bytes, and the most is {max_bytes}"
        raise refused(Code.PAYLOAD_TOO_LARGE, field, rule)


def check_count(field: str, items: Sequence[object], most: int) -> None:
    if len(items) > most:
        raise invalid(field, f"has {len(items)} entries, and the most is {most}")


def check_number(field: str, value: float, least: float = -np.inf, most: float = np.inf) -> None:
    if not least <= value <= most:  # NaN fails too
        span = f"from {least} to {most}" if most < np.inf else f"at least {least}"
        raise invalid(field, f"must be {span}" if least > -np.inf else "must be a number")


def check_type(field: str, value: int) -> None:
    if not 0 <= value <= rec.MEMORY_TYPE_PROCEDURAL:
        raise invalid(field, "must be episodic, semantic, procedural or working")


def check_vectors(vectors: Sequence[rec.Vector]) -> None:
    check_count("embeddings", vectors, limits.MAX_VECTORS)
    for vector in vectors[:]:
        if np.count_nonzero(np.isfinite(values := to_array(vector))) < len(values):
            raise invalid("embedding", "must hold finite numbers")


def check_content(content: rec.Memory | UpdateRequest, max_payload: int) -> None:
    """The fields that an insert and an update share."""
    for field, value in content.ListFields():
        if check := _CONTENT_RULES.get(name := field.name):
            check(name, value)
        elif name in ("data", "indexed_text"):
            if not value and name == "data":
                raise invalid(name, "must not be empty")
            check_size(name, value, max_payload)


def check_new_memory(memory: rec.Memory, caller: Caller, max_payload: int) -> None:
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
    """Also brings times beyond the calendar back to its end."""
    for field, value in where.ListFields():
        match name := field.name:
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
                conditions_of(value)
            case "as_of" | "valid_at":
                setattr(where, name, min(value, limits.MAX_TIME))


def check_selective(where: rec.Filter) -> None:
    """A filter that chooses what to delete."""
    check_filter(where)
    given = (field.name for field, _ in where.ListFields())
    if _SELECTIVE.isdisjoint(n for n in given if n != "metadata" or conditions_of(where.metadata)):
        raise invalid(
            "id",
            "is required, or else a type, tags, a session_id, a time range, a key_prefix or "
            "metadata",
        )
    if where.HasField("as_of"):
        raise invalid("as_of", "cannot choose what to delete")


def check_reach(request: RecallRequest | BriefingRequest) -> None:
    check_count("namespaces", request.namespaces, limits.MAX_NAMESPACES)
    check_count("exclude_ids", request.exclude_ids, limits.MAX_EXCLUDED)


def check_capture(request: CaptureRequest, caller: Caller) -> None:
    if not request.session_id:
        raise invalid("session_id", "is required")
    check_label("session_id", request.session_id)
    check_namespace(request.namespace, caller)
    check_label("personal_namespace", request.personal_namespace, limits.MAX_NAME_BYTES)
    _check_visibility("visibility", request.visibility)
    _check_cited(request)
    check_count("undone", request.undone, limits.MAX_TURNS)
    for turn_id in request.undone:
        check_label("undone", turn_id, limits.MAX_SESSION_BYTES)
    for name, turns in (("turns", request.turns), ("earlier", request.earlier)):
        check_count(name, turns, limits.MAX_TURNS)
        for position, turn in enumerate(turns):
            field = f"{name}[{position}]"
            if not (turn.id and 0 < turn.kind <= Turn.KIND_REFUSAL):
                kinds = "user, assistant, command, edit, plan, answer or refusal"
                raise invalid(field, f"needs an id, and a kind: {kinds}")
            check_label(f"{field}.id", turn.id, limits.MAX_SESSION_BYTES)
            check_size(f"{field}.text", turn.text, limits.MAX_TURN_BYTES)
            check_size(f"{field}.about", turn.about, limits.MAX_TURN_BYTES)
            check_number(f"{field}.time", turn.time, limits.MIN_TIME, limits.MAX_TIME)


def check_submission(request: DistilSubmitRequest, caller: Caller) -> None:
    check_namespace(request.namespace, caller)
    if sum(map(bool, (request.answer.strip(), request.failure, request.use_llm))) != 1:
        raise invalid("answer", "is required, or else one of failure and use_llm")
    check_label("task", request.task, limits.MAX_NAME_BYTES)
    check_label("runner", request.runner, limits.MAX_NAME_BYTES)
    check_size("answer", request.answer, limits.MAX_TURN_BYTES)
    check_size("failure", request.failure, limits.KIB)
    _check_visibility("visibility", request.visibility)
    _check_cited(request)


def _check_cited(request: CaptureRequest | DistilSubmitRequest) -> None:
    check_count("files", request.files, limits.MAX_CITED)
    for text in (request.commit, request.branch, *(f.path + f.hash for f in request.files)):
        check_size("files", text, limits.MAX_SOURCE_BYTES + 64)


def _check_tags(field: str, given: Sequence[str] | rec.TagList) -> None:
    tags = (given.values if isinstance(given, rec.TagList) else given)[:]
    check_count(field, tags, limits.MAX_TAGS)
    for tag in tags:
        if not tag.isprintable() or not 0 < len(tag.encode()) <= limits.MAX_TAG_BYTES:
            rule = f"each must be 1 to {limits.MAX_TAG_BYTES} bytes of printable text"
            raise invalid(field, f"{rule}, and {tag[:70]!r} is not")


def _check_visibility(field: str, value: int) -> None:
    if value not in rec.Visibility.values():
        raise invalid(field, "must be shared or private")


def _check_metadata(field: str, text: str) -> None:
    check_size(field, text, limits.MAX_METADATA_BYTES)
    try:
        level = [orjson.loads(text or "{}")]
    except orjson.JSONDecodeError as error:
        raise invalid(field, f"is not JSON: {error}") from None
    if not isinstance(level[0], dict):
        raise invalid(field, "must be a JSON object")
    for _ in range(limits.MAX_METADATA_DEPTH):
        children = (c for node in level for c in (node.values() if type(node) is dict else node))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return
    raise invalid(field, f"must be at most {limits.MAX_METADATA_DEPTH} levels deep")


_CONTENT_RULES: dict[str, Callable[[str, Any], None]] = {
    "tags": _check_tags,
    "embeddings": lambda _, vectors: check_vectors(vectors),
    "metadata": _check_metadata,
    "visibility": _check_visibility,
    **dict.fromkeys(("collection", "session_id", "key", "source", "supersedes_key"), check_label),
    "supersedes": lambda field, ids: check_count(field, ids, limits.MAX_SUPERSEDED),
    **dict.fromkeys(("importance", "confidence"), lambda f, value: check_number(f, value, 0, 1)),
    **dict.fromkeys(
        ("occurred_at", "ended_at"),
        lambda field, time: check_number(field, time, limits.MIN_TIME, limits.MAX_TIME),
    ),
}
