"""Every version and edge as an SQLite database."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from loredb_client.results import Json
from loredb_transfer.exports.cells import PLAIN_COLUMNS, as_json
from loredb_transfer.exports.histories import History, as_set, edge_changes

_TIMES = ("created", "occurred_at", "ended_at", "expires_at")
_SCHEMA = f"""
CREATE TABLE versions (id, version, namespace, text, tags, metadata,
  {", ".join((*PLAIN_COLUMNS, *_TIMES))}, deleted, valid_from, valid_to, editor, rewritten_by,
  PRIMARY KEY (id, version));
CREATE TABLE edges (from_id, to_id, kind, valid_from, valid_to, occurred_at, ended_at);
CREATE INDEX edges_by_ends ON edges (from_id, to_id);
CREATE VIEW memories AS SELECT * FROM versions WHERE valid_to IS NULL AND NOT deleted;
CREATE VIEW tags AS SELECT memories.id, value AS tag FROM memories, json_each(memories.tags);
"""


def write_sqlite(memories: Iterable[History], path: Path) -> None:
    """Fill an empty file with the tables and views that docs/importing.md describes."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_SCHEMA)
        for versions in memories:
            before: Json = {}
            for version in map(as_set, versions):
                _write_version(database, version)
                for edge, is_removed in edge_changes(before, version):
                    _write_edge(database, edge, is_removed, version["valid_from"])
                before = version


def _write_version(database: sqlite3.Connection, version: Json) -> None:
    row = (
        version["id"],
        version.get("version"),
        version.get("agent_id", ""),
        version["data"],
        as_json(version["tags"]),
        as_json(version.get("metadata")),
        *map(version.get, (*PLAIN_COLUMNS, *_TIMES, "deleted", "valid_from")),
        version["valid_to"] or None,
        version.get("editor"),
        version.get("rewritten_by"),
    )
    placeholders = ", ".join("?" for _ in row)
    database.execute(f"INSERT INTO versions VALUES ({placeholders})", row)


def _write_edge(database: sqlite3.Connection, edge: Json, is_removed: bool, time: int) -> None:
    """End the edge's row, if it has one, and begin another unless it has been removed."""
    named = (edge["from_id"], edge["to_id"], edge.get("kind", ""))
    standing = "from_id = ? AND to_id = ? AND kind = ? AND valid_to IS NULL"
    database.execute(f"UPDATE edges SET valid_to = ? WHERE {standing}", (time, *named))
    if not is_removed:
        row = (*named, time, None, edge.get("occurred_at"), edge.get("ended_at"))
        database.execute("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?)", row)
