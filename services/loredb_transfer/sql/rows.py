"""What the server says of versions, edges and vectors, as rows of the tables. Pure.

Nothing that a writer can store may be refused by an engine, as that would stop a mirror for good.
"""

import re
from collections.abc import Iterator

import orjson

from loredb.model.limits import MAX_TIME, MIN_TIME
from loredb_client.results import Json
from loredb_client.toolkit import documents, logs
from loredb_transfer.exports.cells import iso_time
from loredb_transfer.exports.histories import as_set

MAX_VECTOR_WIDTH = 16_000  # pgvector's limit
_TIMES = ("created", "updated", "occurred_at", "ended_at", "expires_at", "valid_from")
# What JSON leaves out of a record, for the columns that are never null.
_DEFAULTS = {
    "collection": "",
    "pinned": False,
    "archived": False,
    "synced": False,
    "helpful": 0,
    "unhelpful": 0,
}
_BACKSLASH_OR_NUL = re.compile(rb"\\(?:\\|u0000)")


def version_row(change: Json) -> Json:
    """Make the row of a version that has a record. Engines ignore the keys that are no column."""
    record = as_set(change["record"])
    row: Json = _DEFAULTS | record | {name: time_cell(record.get(name)) for name in _TIMES}
    row["namespace"] = record.get("agent_id", "")
    row["namespace_id"] = change["namespace_id"]
    row["valid_to"] = None
    row["support"] = list(_support(record.get("metadata", {})))
    collection = row["collection"]
    if collection == logs.COLLECTION or collection.startswith(documents.COLLECTION_PREFIX):
        row["value"] = _parsed(record["data"])
    return row


def edge_row(change: Json) -> Json:
    """Make the row of a change to an edge."""
    edge = change["edge"]
    return {
        "from_id": edge["from_id"],
        "version": change["version"],
        "to_id": edge["to_id"],
        "kind": edge.get("kind", ""),
        "removed": edge.get("removed", False),
        "occurred_at": time_cell(edge.get("occurred_at")),
        "ended_at": time_cell(edge.get("ended_at")),
        "namespace_id": change["namespace_id"],
    }


def vector_rows(memory: Json, model: str) -> Iterator[Json]:
    """Yield the rows of a memory's vectors. The writer's own have an empty model."""
    for maker, vectors in (("", memory["embeddings"]), (model, memory["model_embeddings"])):
        for number, vector in enumerate(vectors, start=1):
            if len(vector["values"]) <= MAX_VECTOR_WIDTH:
                yield {
                    "memory_id": memory["id"],
                    "model": maker,
                    "number": number,
                    "embedding": vector["values"],
                }


def time_cell(unix_ms: int | None) -> str | None:
    """Give a time as both engines read it."""
    return None if unix_ms is None else iso_time(min(max(unix_ms, MIN_TIME), MAX_TIME))


def encode(rows: list[Json]) -> str:
    """Write rows as one JSON array, with U+FFFD for each NUL, which PostgreSQL cannot hold."""
    # An escaped backslash is matched too, so that a "u0000" after it is left alone.
    replaced = _BACKSLASH_OR_NUL.sub(
        lambda found: found[0].replace(b"u0000", b"ufffd"), orjson.dumps(rows)
    )
    return replaced.decode()


def _support(metadata: Json) -> Iterator[Json]:
    """Yield the sessions that support a note. Any writer sets metadata, so misfits are left out."""
    details = metadata.get("note")
    entries = details.get("support") if isinstance(details, dict) else None
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and type(entry.get("time")) is int:
            yield {
                "author": entry.get("user") or None,
                "session_id": entry.get("session"),
                "said_at": time_cell(entry["time"]),
            }


def _parsed(data: str) -> orjson.Fragment | None:
    """Give a text's JSON value, with numbers that both engines take, or None if it has none."""
    try:
        return orjson.Fragment(orjson.dumps(orjson.loads(data)))
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
