"""JSON objects under a key, in one collection for each kind. An entity is such a document.

A memory's `data` is the document; its `metadata` holds the copy that filters read.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from loredb.model import limits
from loredb.model.errors import Code, LoreError, invalid, refused
from loredb_client import calls
from loredb_client.calls import Filters
from loredb_client.results import Json, Memory
from loredb_client.toolkit.checks import MAX_TTL_MS, as_json, check_name, check_range
from loredb_client.toolkit.filters import comparable, conditions
from loredb_client.toolkit.steps import Steps, step, unless

COLLECTION_PREFIX = "documents/"  # and then the kind
SEARCH_DEADLINE_MS = 10_000
# The arguments of `put_document`, by the field of its transaction that each is sent in.
_ARGUMENTS = {
    "writes[0].data": "value",
    "writes[0].metadata": "value (the copy that filters read)",
    "writes[0].key": "key",
    "writes[0].indexed_text": "indexed_text",
    "conditions[0].version": "if_version",
}


@dataclass(frozen=True, slots=True)
class Document:
    """A JSON object under a key. Times are Unix milliseconds."""

    key: str
    value: Json
    version: int
    created: int
    updated: int
    expires_at: int | None
    score: float | None  # from a search

    @classmethod
    def from_memory(cls, memory: Memory) -> Self:
        return cls(
            key=memory.key,
            value=json.loads(memory.data),
            version=memory.version,
            created=memory.created,
            updated=memory.metadata.get("updated", memory.updated),  # see `refresh_document`
            expires_at=memory.expires_at,
            score=memory.score,
        )


@dataclass(frozen=True, slots=True)
class Documents:
    """A page of a listing, or the matches of a search."""

    documents: list[Document]
    cursor: str = ""  # of a listing that has more
    degraded_reasons: list[str] = field(default_factory=list)  # of a search


def put_document(
    kind: str,
    key: str,
    value: Json,
    *,
    indexed_text: str | None = None,
    ttl_ms: int = 0,
    if_version: int | None = None,
) -> Steps[Document]:
    """Create or replace a document. Searches read `indexed_text`, or else the whole of it.

    With `if_version`, a CONFLICT unless that is its version: 0 for one that must not exist.
    """
    place = _place(kind, key)
    check_range("ttl_ms", ttl_ms, 0, MAX_TTL_MS)
    if not isinstance(value, dict):
        raise invalid("value", "must be a JSON object")
    data = as_json("value", value)
    metadata = {"value": comparable(json.loads(data)), "ttl_ms": ttl_ms}
    expected = [] if if_version is None else [place | {"version": if_version}]
    try:
        commit = yield calls.transact([_insert(place, data, metadata, indexed_text)], expected)
    except LoreError as error:
        raise _in_our_words(error) from None
    return Document.from_memory(commit.records[0])


def get_document(kind: str, key: str) -> Steps[Document | None]:
    """Read a document, or return None if there is none."""
    memory = yield from unless(Code.NOT_FOUND, calls.get(**_place(kind, key)))
    return Document.from_memory(memory) if memory else None


def delete_document(kind: str, key: str) -> Steps[bool]:
    """Delete a document, and say whether there was one."""
    commit = yield calls.transact([{"delete": _place(kind, key) | {"if_present": True}}])
    return bool(commit.deleted)


def refresh_document(kind: str, key: str) -> Steps[None]:
    """Start a document's `ttl_ms` again. That adds a version, and leaves `updated` as it is."""
    place = _place(kind, key)
    memory = yield from unless(Code.NOT_FOUND, calls.get(**place))
    if memory and memory.expires_at:
        metadata = {"updated": memory.updated} | memory.metadata
        write = _insert(place, memory.data, metadata, memory.indexed_text)
        # After a conflict it is gone, or its time has just been started by another write.
        unchanged = place | {"version": memory.version}
        yield from unless(Code.CONFLICT, calls.transact([write], [unchanged]))


def list_documents(
    kind: str,
    *,
    where: Json | None = None,
    key_prefix: str = "",
    limit: int = 100,
    cursor: str = "",
) -> Steps[Documents]:
    """List one page, by key. Pass its `cursor` for the next, until that is empty.

    `where` is like {"team": "core", "address.city": "Oslo", "age": {"$gte": 30}}.
    """
    check_range("limit", limit, 1, limits.MAX_BATCH)
    filters = _filters(kind, where, key_prefix)
    page = yield calls.list_memories(order="key", limit=limit, cursor=cursor, **filters)
    return Documents(list(map(Document.from_memory, page.records)), page.cursor)


def search_documents(
    kind: str, query: str, *, where: Json | None = None, key_prefix: str = "", limit: int = 10
) -> Steps[Documents]:
    """Find the best matches by words and meaning, best first."""
    check_range("limit", limit, 1, limits.MAX_TOP_K)
    found = yield from step(
        calls.recall(
            query,
            top_k=limit,
            budget_tokens=limits.MAX_BUDGET_TOKENS,
            deadline_ms=SEARCH_DEADLINE_MS,
            track_usage=False,
            without=["duplicates"],
            explain=True,  # to learn what did not fit
            **_filters(kind, where, key_prefix),
        )
    )
    if any(each["reason"] == "budget" for each in found.left_out):
        rule = f"the matches come to over {limits.MAX_BUDGET_TOKENS} tokens; ask for fewer"
        raise refused(Code.PAYLOAD_TOO_LARGE, "limit", rule)
    documents = list(map(Document.from_memory, found.records))
    return Documents(documents, degraded_reasons=found.degraded_reasons)


def _collection(kind: str) -> str:
    check_name("kind", kind)
    return COLLECTION_PREFIX + kind


def _place(kind: str, key: str) -> dict[str, Any]:
    if not key:
        raise invalid("key", "must not be empty")
    return {"collection": _collection(kind), "key": key}


def _insert(place: Json, data: str, metadata: Json, indexed_text: str | None) -> Json:
    content = {"data": data, "metadata": metadata, "indexed_text": indexed_text}
    return {"insert": place | content | {"type": "semantic", "ttl_ms": metadata["ttl_ms"]}}


def _filters(kind: str, where: Json | None, key_prefix: str) -> Filters:
    filters = Filters(collection=_collection(kind), key_prefix=key_prefix)
    if where:
        filters["metadata"] = conditions(json.loads(as_json("where", where)))
    return filters


def _in_our_words(error: LoreError) -> LoreError:
    """Make an error name the caller's argument, in place of the field that holds it."""
    field_name, _, rule = error.message.partition(": ")
    argument = _ARGUMENTS.get(field_name)
    return refused(error.code, argument, rule) if argument else error
