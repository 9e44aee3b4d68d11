"""Memories as files: JSON Lines, Markdown, CSV or SQLite."""

import csv
import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import TextIO

import orjson

from loredb.model.limits import MAX_BATCH, MAX_STEPS, MIB
from loredb_client import Client, calls
from loredb_client.results import Json
from loredb_client.toolkit.steps import run
from loredb_client.toolkit.versions import all_versions

History = list[Json]  # one memory's versions, oldest first

FULL_LINE_BYTES = 4 * MIB
FULL_LINE_VERSIONS = MAX_STEPS // 2  # the rest of an item's steps are for its edges

_COLUMNS = (
    "type",
    "importance",
    "confidence",
    "visibility",
    "author",
    "source",
    "session_id",
    "collection",
    "key",
)
_TIMES = ("created", "occurred_at", "ended_at", "expires_at")
_SCHEMA = f"""
CREATE TABLE versions (id, version, namespace, text, tags, metadata,
  {", ".join((*_COLUMNS, *_TIMES))}, deleted, valid_from, valid_to, editor, rewritten_by,
  PRIMARY KEY (id, version));
CREATE TABLE edges (from_id, to_id, kind, valid_from, valid_to, occurred_at, ended_at);
CREATE INDEX edges_by_ends ON edges (from_id, to_id);
CREATE VIEW memories AS SELECT * FROM versions WHERE valid_to IS NULL AND NOT deleted;
CREATE VIEW tags AS SELECT memories.id, value AS tag FROM memories, json_each(memories.tags);
"""


def histories(client: Client, namespace: str, with_vectors: bool) -> Iterator[History]:
    collections = [""]
    for collection in collections:
        page: Json = {"cursor": 0, "has_more": True}
        while page["has_more"]:
            ask = {"namespace": namespace, "collection": collection, "after_id": page["cursor"]}
            page = client.call(
                "export", history=True, limit=MAX_BATCH // 4, include_embeddings=with_vectors, **ask
            )
            collections += [name for name in page["collections"] if name not in collections]
            memories = [list(each) for _, each in groupby(page["records"], lambda v: v["id"])]
            if "history_cursor" in page:
                memories[-1][:0] = versions_of(
                    client,
                    id=memories[-1][0]["id"],
                    namespace=namespace,
                    collection=collection,
                    cursor=page["history_cursor"],
                    include_embeddings=with_vectors,
                )
            yield from memories


def versions_of(client: Client, **fields: object) -> History:
    """Read all the pages of a history, as the server gives them."""
    first = calls.call("history", **fields)
    return run(all_versions(first), lambda call: client.call(call.operation, **call.fields))


def edge_changes(before: Json, version: Json) -> Iterator[tuple[Json, bool]]:
    """Give each edge that a version adds, changes or removes, and whether it removes it."""
    old = _edges_by_target(before)
    new = _edges_by_target(version)
    yield from ((edge, True) for target, edge in old.items() if target not in new)
    yield from ((edge, False) for target, edge in new.items() if old.get(target) != edge)


def _edges_by_target(version: Json) -> dict[tuple[int, str], Json]:
    edges = version.get("relationships", ())
    return {(edge["to_id"], edge.get("kind", "")): edge for edge in edges}


def write_jsonl(memories: Iterable[History], file: TextIO) -> None:
    for versions in memories:
        last = versions[-1]
        head = {"loredb_export": 1, "id": last["id"], "namespace": last.get("agent_id", "")}
        head |= {
            name: last.get(name, "") for name in ("collection", "type", "data", "tags", "deleted")
        }
        for part in _parts(versions):
            print(json.dumps(head | {"versions": part}, ensure_ascii=False), file=file)


def _parts(versions: History) -> Iterator[History]:
    """Cut a long history into lines that can be imported. Each starts with new content."""
    part: History = []
    size = 0
    for version in versions:
        is_full = size >= FULL_LINE_BYTES or len(part) >= FULL_LINE_VERSIONS
        if is_full and not version["deleted"] and not any(edge_changes(part[-1], version)):
            yield part
            part = []
            size = 0
        part.append(version)
        size += len(orjson.dumps(version))
    yield part


def write_markdown(memories: Iterable[History], file: TextIO) -> None:
    """Each text is in a fence that it cannot close, so that it stays text."""
    for memory in _live(memories):
        facts = (
            memory.get("agent_id"),
            memory["type"],
            _iso(memory.get("occurred_at") or memory["created"])[:10],
            memory.get("author"),
            f"rewritten by {memory['rewritten_by']}" if "rewritten_by" in memory else None,
            memory.get("source"),
            *memory["tags"],
        )
        line = re.sub(r"([\\`*_\[\]<>&!|~])", r"\\\1", " · ".join(filter(None, facts)))
        fence = "`" * max(3, *(len(ticks) + 1 for ticks in re.findall("`*", memory["data"])))
        print(
            f"## #{memory['id']}\n\n({line})\n\n{fence}text\n{memory['data']}\n{fence}\n", file=file
        )


def write_csv(memories: Iterable[History], file: TextIO) -> None:
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(("id", "namespace", "text", "tags", "date", "ended_at", *_COLUMNS, "metadata"))
    for memory in _live(memories):
        tags = memory["tags"]
        listed = (
            json.dumps(tags, ensure_ascii=False)
            if re.search(r"[,;|\[]", "".join(tags))
            else ", ".join(tags)
        )
        times = memory.get("occurred_at", memory["created"]), memory.get("ended_at")
        cells = (
            memory["id"],
            memory.get("agent_id"),
            memory["data"],
            listed,
            *(time and _iso(time) for time in times),
            *map(memory.get, _COLUMNS),
            _json(memory.get("metadata")),
        )
        writer.writerow(map(inert, cells))


def write_sqlite(memories: Iterable[History], path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_SCHEMA)
        for versions in memories:
            before: Json = {}
            for version in map(_plain, versions):
                row = [
                    *map(version.get, ("id", "version")),
                    version.get("agent_id", ""),
                    version["data"],
                    _json(version["tags"]),
                    _json(version.get("metadata")),
                ]
                row += [
                    *map(version.get, (*_COLUMNS, *_TIMES, "deleted", "valid_from")),
                    version["valid_to"] or None,
                    version.get("editor"),
                    version.get("rewritten_by"),
                ]
                database.execute(f"INSERT INTO versions VALUES ({', '.join('?' * len(row))})", row)
                for edge, is_removed in edge_changes(before, version):
                    _write_edge(database, edge, is_removed, version["valid_from"])
                before = version


def _write_edge(database: sqlite3.Connection, edge: Json, is_removed: bool, time: int) -> None:
    """End the edge's row, if it has one, and begin another unless it has been removed."""
    named = (edge["from_id"], edge["to_id"], edge.get("kind", ""))
    standing = "from_id = ? AND to_id = ? AND kind = ? AND valid_to IS NULL"
    database.execute(f"UPDATE edges SET valid_to = ? WHERE {standing}", (time, *named))
    if not is_removed:
        row = (*named, time, None, edge.get("occurred_at"), edge.get("ended_at"))
        database.execute("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?)", row)


TEXT_WRITERS: dict[str, Callable[[Iterable[History], TextIO], None]] = {
    "jsonl": write_jsonl,
    "markdown": write_markdown,
    "csv": write_csv,
}


def _live(memories: Iterable[History]) -> Iterator[Json]:
    return (_plain(versions[-1]) for versions in memories if not versions[-1]["deleted"])


def _plain(version: Json) -> Json:
    return version | {"importance": None} if version.get("importance_unset") else version


def _json(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def _iso(unix_ms: int) -> str:
    return (datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=unix_ms)).isoformat(
        timespec="milliseconds"
    )


def inert(cell: object) -> object:
    """A spreadsheet would run these as formulas. Importing takes the apostrophe off again."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"'*\s*[=+\-@\t\r]", cell) else cell
