"""The tables and views of docs/sql.md, defined once for both engines.

Only versions, changes to edges and vectors are stored. Everything else is a view of those, so a
memory that is dropped from them is nowhere. Users build on these names: a later release may add to
them, and raises SCHEMA_VERSION when it does.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from loredb.model.collections import ENTITIES
from loredb_client.toolkit import documents, logs

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Table:
    """A stored table. Its columns' types are PostgreSQL's, which an engine may rename."""

    name: str
    columns: dict[str, str]
    primary_key: str

    def definition(self, renamed_types: dict[str, str]) -> str:
        """Give the table's name and columns as CREATE TABLE takes them."""
        columns = (f'"{name}" {kind}' for name, kind in self.types(renamed_types).items())
        return f"{self.name} ({', '.join(columns)}, PRIMARY KEY ({self.primary_key}))"

    def types(self, renamed_types: dict[str, str]) -> dict[str, str]:
        """Give each column's type in an engine."""
        return {name: renamed_types.get(kind, kind) for name, kind in self.columns.items()}


_MEMORY_COLUMNS = {
    "id": "bigint",
    "version": "bigint",
    "namespace": "text",
    "collection": "text",
    "key": "text",
    "type": "text",
    "data": "text",
    "indexed_text": "text",
    "tags": "text[]",
    "metadata": "jsonb",
    "importance": "double precision",
    "confidence": "double precision",
    "visibility": "text",
    "pinned": "boolean",
    "author": "text",
    "editor": "text",
    "rewritten_by": "text",
    "derived_by": "text",
    "synced": "boolean",
    "source": "text",
    "session_id": "text",
    "helpful": "bigint",
    "unhelpful": "bigint",
    "created": "timestamptz",
    "updated": "timestamptz",
    "occurred_at": "timestamptz",
    "ended_at": "timestamptz",
    "expires_at": "timestamptz",
}
VERSIONS = Table(
    "versions",
    _MEMORY_COLUMNS
    | {
        "valid_from": "timestamptz",
        "valid_to": "timestamptz",
        "deleted": "boolean",
        "archived": "boolean",
        "value": "jsonb",
        "support": "jsonb[]",
        "namespace_id": "bigint",
    },
    primary_key="id, version",
)
EDGE_CHANGES = Table(
    "edge_changes",
    {
        "from_id": "bigint",
        "version": "bigint",
        "to_id": "bigint",
        "kind": "text",
        "removed": "boolean",
        "occurred_at": "timestamptz",
        "ended_at": "timestamptz",
        "namespace_id": "bigint",
    },
    primary_key="from_id, version",
)
VECTORS = Table(
    "vectors",
    {"memory_id": "bigint", "model": "text", "number": "integer", "embedding": "vector"},
    primary_key="memory_id, model, number",
)
AWAITING_VECTORS = Table("awaiting_vectors", {"memory_id": "bigint"}, primary_key="memory_id")

_SELECT_MEMORIES = f"""
    SELECT {", ".join(f'"{name}"' for name in _MEMORY_COLUMNS)} FROM versions
    WHERE NOT starts_with(collection, '_')"""
_IS_LIVE = "valid_to IS NULL AND NOT deleted AND (expires_at IS NULL OR expires_at > now())"

# The body of `memories_as_of`, whose parameter is `moment`.
MEMORIES_AS_OF = f"""{_SELECT_MEMORIES}
    AND valid_from <= moment AND (valid_to IS NULL OR valid_to > moment)
    AND NOT deleted AND (expires_at IS NULL OR expires_at > moment)"""

_VIEWS = {
    "memories": f"{_SELECT_MEMORIES} AND {_IS_LIVE}",
    "tags": "SELECT id AS memory_id, namespace, unnest(tags) AS tag FROM memories",
    # An edge that was changed in a hidden version counts from the next version that is shown.
    "edge_versions": """
        SELECT from_id, to_id, kind, occurred_at, ended_at,
            (SELECT min(valid_from) FROM versions
             WHERE id = from_id AND versions.version >= change.version) AS valid_from,
            (SELECT min(valid_from) FROM versions
             WHERE id = from_id AND versions.version >= change.next_version) AS valid_to
        FROM (
            SELECT *, lead(version) OVER (PARTITION BY from_id, to_id, kind ORDER BY version)
                AS next_version
            FROM edge_changes
        ) AS change
        WHERE NOT removed""",
    "edges": f"""
        SELECT from_id, to_id, kind, occurred_at, ended_at FROM edge_changes AS change
        WHERE NOT removed
        AND NOT EXISTS (
            SELECT 1 FROM edge_changes AS later
            WHERE later.from_id = change.from_id AND later.to_id = change.to_id
            AND later.kind = change.kind AND later.version > change.version)
        AND from_id IN (SELECT id FROM versions WHERE {_IS_LIVE})
        AND to_id IN (SELECT id FROM versions WHERE {_IS_LIVE})""",
    "support": f"""
        SELECT id AS note_id, namespace, entry ->> 'author' AS author,
            entry ->> 'session_id' AS session_id,
            CAST(entry ->> 'said_at' AS timestamptz) AS said_at
        FROM (SELECT id, namespace, unnest(support) AS entry FROM versions
              WHERE collection = '' AND {_IS_LIVE}) AS entries""",
    "documents": f"""
        SELECT id, namespace, substr(collection, {len(documents.COLLECTION_PREFIX) + 1}) AS kind,
            "key", "value", version, author, created, updated, expires_at
        FROM versions
        WHERE starts_with(collection, '{documents.COLLECTION_PREFIX}') AND {_IS_LIVE}""",
    "logs": f"""
        SELECT id, namespace, tags[1] AS log, "value" AS body, author, created
        FROM versions WHERE collection = '{logs.COLLECTION}' AND {_IS_LIVE}""",
    "entities": f"""
        SELECT id, namespace, data AS name, tags[1] AS kind, visibility, created
        FROM versions WHERE collection = '{ENTITIES}' AND {_IS_LIVE}""",
}


def create_tables_and_views(renamed_types: dict[str, str]) -> Iterator[str]:
    """Yield the statements that make everything but the vectors and `memories_as_of`."""
    for table in (VERSIONS, EDGE_CHANGES):
        yield f"CREATE TABLE {table.definition(renamed_types)}"
    for name, query in _VIEWS.items():
        yield f"CREATE VIEW {name} AS {query}"
