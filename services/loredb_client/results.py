"""What calls return. record.proto and memory.proto describe each field.

Each `from_json` reads a reply as the server sends it, and ignores fields that it does not know.
"""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

Json = dict[str, Any]
MemoryType = Literal["working", "episodic", "semantic", "procedural"]
Visibility = Literal["shared", "private"]


@dataclass(frozen=True, slots=True)
class Edge:
    """A typed link from one memory to another."""

    from_id: int
    to_id: int
    kind: str = ""
    occurred_at: int | None = None
    ended_at: int | None = None

    @classmethod
    def from_json(cls, edge: Json) -> Self:
        return cls(**{each.name: edge[each.name] for each in fields(cls) if each.name in edge})


@dataclass(frozen=True, slots=True)
class Memory:
    """One version of a memory. Times are Unix milliseconds."""

    id: int
    type: MemoryType
    data: str
    created: int
    updated: int
    version: int = 1
    namespace: str = ""
    collection: str = ""
    key: str = ""
    tags: list[str] = field(default_factory=list)
    metadata: Json = field(default_factory=dict)
    importance: float = 0.0
    confidence: float = 1.0
    visibility: Visibility = "shared"
    author: str = ""
    source: str = ""
    session_id: str = ""
    occurred_at: int | None = None
    ended_at: int | None = None
    expires_at: int | None = None
    embeddings: list[list[float]] = field(default_factory=list)
    relationships: list[Edge] = field(default_factory=list)
    recall_count: int = 0
    last_recalled: int | None = None
    helpful: int = 0
    unhelpful: int = 0
    deleted: bool = False
    archived: bool = False
    pinned: bool = False
    indexed_text: str | None = None
    derived_by: str = ""
    conflicts_with: list[int] = field(default_factory=list)
    score: float | None = None
    relevance: float | None = None
    explain: Json | None = None
    traversal: Json | None = None
    editor: str = ""
    rewritten_by: str = ""

    @classmethod
    def from_json(cls, record: Json) -> Self:
        known = {name: record[name] for name in _MEMORY_FIELDS & record.keys()}
        known["namespace"] = record.get("agent_id", "")
        known["relationships"] = [Edge.from_json(edge) for edge in record.get("relationships", ())]
        if "embedding" in record:
            known["embeddings"] = [record["embedding"]]
        return cls(**known)


_MEMORY_FIELDS = {each.name for each in fields(Memory)}


@dataclass(frozen=True, slots=True)
class Recall:
    """The memories that answer a question, best first, and their text for a prompt."""

    records: list[Memory]
    context: str
    tokens: int
    degraded: bool
    degraded_reasons: list[str]
    left_out: list[Json]

    @classmethod
    def from_json(cls, reply: Json) -> Self:
        known: Json = {each.name: reply[each.name] for each in fields(cls)}
        known["records"] = [Memory.from_json(record) for record in reply["records"]]
        return cls(**known)


@dataclass(frozen=True, slots=True)
class VocabularyEntry:
    """A term, and the synonyms that searches take for it."""

    id: int
    term: str
    synonyms: list[str]
    learned: bool
    visibility: Visibility
    author: str
    updated: int

    @classmethod
    def from_json(cls, entry: Json) -> Self:
        return cls(**{each.name: entry[each.name] for each in fields(cls)})


@dataclass(frozen=True, slots=True)
class Commit:
    """What a transaction wrote, and its place in the log."""

    records: list[Memory]
    deleted: int
    seq: int

    @classmethod
    def from_json(cls, reply: Json) -> Self:
        return cls(list(map(Memory.from_json, reply["records"])), reply["deleted"], reply["seq"])


@dataclass(frozen=True, slots=True)
class Page:
    """Part of a listing. Its `cursor` leads to the next, and is empty on the last."""

    records: list[Memory]
    cursor: str

    @classmethod
    def from_json(cls, reply: Json) -> Self:
        return cls(list(map(Memory.from_json, reply["records"])), reply["cursor"])


@dataclass(frozen=True, slots=True)
class Change:
    """One committed change to a memory."""

    kind: Literal["insert", "update", "relate", "delete", "expire", "erase", "purge"]
    seq: int
    time: int
    user: str
    namespace: str
    id: int
    record: Memory | None

    @classmethod
    def from_json(cls, change: Json) -> Self:
        known: Json = {each.name: change.get(each.name) for each in fields(cls)}
        if known["record"]:
            known["record"] = Memory.from_json(known["record"])
        return cls(**known)


@dataclass(frozen=True, slots=True)
class Changes:
    """A batch of changes, in order. Its `position` is where the next begins."""

    changes: list[Change]
    position: str
    has_more: bool

    @classmethod
    def from_json(cls, reply: Json) -> Self:
        changes = list(map(Change.from_json, reply["changes"]))
        return cls(changes, reply["position"], reply["has_more"])
