"""Each call as data: a request, and how to read its reply. Both clients are made from these.

Every call that takes `namespace` uses the client's own when it is not given.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Required, TypedDict, TypeVar, Unpack
from uuid import uuid4

from loredb_client.results import (
    Changes,
    Commit,
    Edge,
    Json,
    Memory,
    MemoryType,
    Page,
    Recall,
    Visibility,
    VocabularyEntry,
)

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Call(Generic[T]):
    """One request, and the function that turns its reply into a result."""

    operation: str
    fields: Json
    read: Callable[[Json], T]
    repeatable: bool = False  # safe to send again if the connection breaks


class Home(TypedDict, total=False):
    """The namespace to use in place of the client's."""

    namespace: str


class Place(Home, total=False):
    """Where a memory is kept."""

    collection: str


class Content(Place, total=False):
    """The fields of a memory that an update can replace, beside its text."""

    tags: Sequence[str]
    importance: float
    confidence: float
    embedding: Sequence[float]
    metadata: Json
    source: str
    visibility: Visibility
    occurred_at: int
    ended_at: int
    pinned: bool
    indexed_text: str


class _Creation(Content, total=False):
    """Content, and the fields that are set only when a memory is first written."""

    type: MemoryType  # semantic unless given
    key: str
    session_id: str
    ttl_ms: int
    supersedes: Sequence[int]
    supersedes_key: str


class NewMemory(_Creation, total=False):
    """One memory for `remember_many`."""

    data: Required[str]


class Filters(Place, total=False):
    """Which memories a read covers. A memory must pass all that are given."""

    type: MemoryType
    tags: Sequence[str]
    match: Literal["all", "any"]
    start_time: int
    end_time: int
    max_importance: float
    session_id: str
    as_of: int
    valid_at: int
    key_prefix: str
    metadata: Json


class ChangeFilters(Place, total=False):
    """Which changes a read covers, and from where on."""

    key: str
    key_prefix: str
    type: MemoryType
    tags: Sequence[str]
    match: Literal["all", "any"]
    after: str
    since: int


# By the name that the calls below give to their ** parameter.
_KEYWORD_GROUPS = {
    "filters": Filters,
    "home": Home,
    "place": Place,
    "content": Content,
    "changed": ChangeFilters,
}


def _record(reply: Json) -> Memory:
    return Memory.from_json(reply["record"])


def _records(reply: Json) -> list[Memory]:
    return [Memory.from_json(record) for record in reply["records"]]


def _edge(reply: Json) -> Edge:
    return Edge.from_json(reply["relationship"])


def _entry(reply: Json) -> VocabularyEntry:
    return VocabularyEntry.from_json(reply["entry"])


def _entries(reply: Json) -> list[VocabularyEntry]:
    return list(map(VocabularyEntry.from_json, reply["entries"]))


def _as_it_came(reply: Json) -> Json:
    return reply


def call(operation: str, /, **fields: Any) -> Call[Json]:
    """Call any operation, and return its reply as it came."""
    return Call(operation, fields, _as_it_came)


def ping() -> Call[Json]:
    """Get the server's `version`, `phase` and `embedding_dimensions`."""
    return Call("ping", {}, _as_it_came, repeatable=True)


def stats() -> Call[Json]:
    """Get the server's sizes and counters. It needs an admin token where tokens are on."""
    return Call("stats", {}, _as_it_came, repeatable=True)


def remember(
    data: str, *, idempotency_key: str | None = None, **fields: Unpack[_Creation]
) -> Call[Memory]:
    """Store one memory. It is on disk when this returns."""
    batch = remember_many([{"data": data, **fields}], idempotency_key=idempotency_key)
    return Call("insert", batch.fields, lambda reply: _records(reply)[0], batch.repeatable)


def remember_many(
    memories: Iterable[NewMemory], *, idempotency_key: str | None = None
) -> Call[list[Memory]]:
    """Store up to 1,000 memories: all of them, or none."""
    records = [{"type": "semantic"} | _checked({**memory}, NewMemory) for memory in memories]
    fields = {"records": records, "idempotency_key": idempotency_key or uuid4().hex}
    # For working memories, a server remembers the idempotency key only for a while.
    repeatable = all(record["type"] != "working" for record in records)
    return Call("insert", fields, _records, repeatable)


def recall(
    query: str,
    *,
    top_k: int | None = None,
    budget_tokens: int | None = None,
    deadline_ms: int | None = None,
    namespaces: Sequence[str] = (),
    unprompted: bool = False,
    exclude_ids: Sequence[int] = (),
    max_per_session: int = 0,
    asked_at: int | None = None,
    fusion: Literal["score", "rank"] = "score",
    without: Sequence[str] = (),
    track_usage: bool = True,
    explain: bool = False,
    **filters: Unpack[Filters],
) -> Call[Recall]:
    """Find the memories that best answer a question, with `context` ready for a prompt."""
    return Call("recall", _arguments(locals()), Recall.from_json, repeatable=True)


def search(
    query: str | None = None,
    *,
    embedding: Sequence[float] | None = None,
    top_k: int | None = None,
    offset: int | None = None,
    min_score: float | None = None,
    half_life_ms: int | None = None,
    order: Literal["oldest", "newest"] | None = None,
    track_usage: bool = True,
    explain: bool = False,
    include_embeddings: bool = False,
    **filters: Unpack[Filters],
) -> Call[list[Memory]]:
    """Rank by keywords, by your own vector or by both. With neither, list by time."""
    return Call("search", _arguments(locals()), _records, repeatable=True)


def count(**filters: Unpack[Filters]) -> Call[int]:
    """Count the memories that pass the filters."""
    return Call("count", _arguments(locals()), lambda reply: reply["count"], repeatable=True)


def get(
    id: int | None = None,
    *,
    key: str | None = None,
    as_of: int | None = None,
    valid_at: int | None = None,
    include_embeddings: bool = False,
    **place: Unpack[Place],
) -> Call[Memory]:
    """Read one memory, by id or by key."""
    return Call("get", _arguments(locals()), _record, repeatable=True)


def history(id: int, **place: Unpack[Place]) -> Call[Json]:
    """Read the latest page of a memory's versions, as it came."""
    return Call("history", _arguments(locals()), _as_it_came, repeatable=True)


def update(
    id: int, data: str | None = None, *, expected_version: int = 0, **content: Unpack[Content]
) -> Call[Memory]:
    """Write a new version in which the given fields replace the old ones."""
    return Call("update", _arguments(locals()), _record)


def delete(
    id: int | None = None,
    *,
    key: str | None = None,
    expected_version: int = 0,
    **place: Unpack[Place],
) -> Call[None]:
    """Hide a memory, by id or by key. Its history stays until the retention period ends."""
    if (id is None) == (key is None):
        raise TypeError("delete takes an id or a key")
    return Call("delete", _arguments(locals()), lambda _: None)


def undo(id: int, **place: Unpack[Place]) -> Call[Memory]:
    """Bring back a memory that was deleted, archived, merged or retired."""
    return Call("undo", _arguments(locals()), _record)


def transact(
    writes: Sequence[Json],
    conditions: Sequence[Json] = (),
    *,
    idempotency_key: str | None = None,
    namespace: str | None = None,
) -> Call[Commit]:
    """Make all of the writes as one commit, or none; a CONFLICT if a condition fails.

    A write is {"insert": {…}}, or the same with "update", "delete" or "relate". A condition has
    an `id` or a `key`, any `collection`, and the `version`: 0 for a memory that must not exist.
    """
    fields = {
        "writes": writes,
        "conditions": conditions,
        "idempotency_key": idempotency_key or uuid4().hex,
    }
    if namespace is not None:
        fields["namespace"] = namespace
    return Call("transact", fields, Commit.from_json, repeatable=True)


def list_memories(
    *,
    order: Literal["id", "key"] = "id",
    descending: bool = False,
    cursor: str = "",
    limit: int | None = None,
    include_embeddings: bool = False,
    **filters: Unpack[Filters],
) -> Call[Page]:
    """List one page, in order. Pass its `cursor` for the next, until that is empty."""
    return Call("list_memories", _arguments(locals()), Page.from_json, repeatable=True)


def changes(*, wait_ms: int = 0, **changed: Unpack[ChangeFilters]) -> Call[Changes]:
    """Read the next committed changes. Pass the reply's `position` as `after` to go on."""
    return Call("changes", _arguments(locals()), Changes.from_json, repeatable=True)


def promote(
    working_id: int, session_id: str, *, to_type: MemoryType = "episodic", **place: Unpack[Place]
) -> Call[Memory]:
    """Move a working memory into storage."""
    return Call("promote", _arguments(locals()), _record)


def relate(
    from_id: int,
    to_id: int,
    kind: str = "",
    *,
    occurred_at: int | None = None,
    ended_at: int | None = None,
    remove: bool = False,
    **place: Unpack[Place],
) -> Call[Edge]:
    """Link two memories, or change or remove the link."""
    return Call("relate", _arguments(locals()), _edge, repeatable=True)


def traverse(
    id: int,
    *,
    depth: int = 1,
    kinds: Sequence[str] = (),
    direction: Literal["out", "in", "both"] = "out",
    as_of: int | None = None,
    valid_at: int | None = None,
    **place: Unpack[Place],
) -> Call[list[Memory]]:
    """List a memory, then those that its edges lead to, level by level."""
    return Call("traverse", _arguments(locals()), _records, repeatable=True)


def vocabulary(**home: Unpack[Home]) -> Call[list[VocabularyEntry]]:
    """List the namespace's terms, each with the synonyms that searches take for it."""
    return Call("vocabulary_list", _arguments(locals()), _entries, repeatable=True)


def set_term(
    term: str,
    synonyms: Sequence[str],
    *,
    visibility: Visibility = "shared",
    **home: Unpack[Home],
) -> Call[VocabularyEntry]:
    """Give a term its synonyms, in place of any that it had."""
    return Call("vocabulary_set", _arguments(locals()), _entry, repeatable=True)


def remove_term(term: str, **home: Unpack[Home]) -> Call[list[VocabularyEntry]]:
    """Remove a term from the vocabulary, and give the entries that it had."""
    return Call("vocabulary_remove", _arguments(locals()), _entries)


def _arguments(named: Json) -> Json:
    """Make a request's fields from a function's `locals()`, with its ** arguments checked.

    So the function must bind no other name before it calls this.
    """
    for group, kind in _KEYWORD_GROUPS.items():
        named |= _checked(named.pop(group, {}), kind)
    return named


def _checked(fields: Json, kind: type) -> Json:
    """Give the fields back, or raise TypeError if one does not belong to the TypedDict.

    The server ignores what it does not know, so a misspelling would pass in silence.
    """
    if unknown := fields.keys() - kind.__annotations__.keys():
        raise TypeError(
            f"unexpected {min(unknown)!r}; this takes {', '.join(kind.__annotations__)}"
        )
    tags = fields.get("tags")
    if isinstance(tags, str):
        raise TypeError(f"tags must be a list, such as [{tags!r}]")
    return fields
