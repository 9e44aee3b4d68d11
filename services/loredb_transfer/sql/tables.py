"""Applying a copy's changes to the tables, in SQL that both engines take.

Applying a change twice is the same as applying it once. Transactions are the caller's.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from loredb.model.access import is_internal
from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_COPIED_VECTORS
from loredb_client.results import Json
from loredb_transfer.sql import rows
from loredb_transfer.sql.schema import AWAITING_VECTORS, EDGE_CHANGES, VECTORS, VERSIONS, Table
from loredb_transfer.sql.source import Source

_GIVEN_IDS = "(SELECT unnest(CAST($1 AS bigint[])))"


class Engine(Protocol):
    """A connection to a database that has the tables."""

    has_vectors: bool

    def run(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run a statement whose parameters are $1, $2 and so on, and give its rows, if any."""

    def rows_from_json(self, table: Table) -> str:
        """Give a query that reads $1, a JSON array of objects, as rows of a table."""


@dataclass
class _Batch:
    """A response's changes, sorted so that each kind takes one statement."""

    dropped: set[int] = field(default_factory=set)
    purged: list[int] = field(default_factory=list)
    versions: dict[tuple[int, int], Json] = field(default_factory=dict)  # by id and version
    ends: list[Json] = field(default_factory=list)  # of the versions before those
    edges: list[Json] = field(default_factory=list)
    rewritten: dict[int, bool] = field(default_factory=dict)  # by id: whether it is still live


class Tables:
    """The tables in one engine."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._last_awaited = 0  # those that await vectors are asked for in turn

    def empty(self) -> None:
        """Delete every row. Unlike TRUNCATE, this lets readers go on seeing the old ones."""
        vectors = (VECTORS, AWAITING_VECTORS) if self._engine.has_vectors else ()
        for table in (VERSIONS, EDGE_CHANGES, *vectors):
            self._engine.run(f"DELETE FROM {table.name}")

    def apply(self, changes: Sequence[Json]) -> None:
        """Apply the changes of one response."""
        batch = _batch_of(changes)
        if batch.dropped:
            self._drop(list(batch.dropped))
        self._insert(VERSIONS, list(batch.versions.values()))
        self._insert(EDGE_CHANGES, batch.edges)
        if batch.ends:
            self._engine.run(
                f"""UPDATE versions SET valid_to = ended.valid_to
                FROM ({self._engine.rows_from_json(VERSIONS)}) AS ended
                WHERE versions.id = ended.id AND versions.version = ended.version
                AND versions.valid_to IS NULL""",
                rows.encode(batch.ends),
            )
        if batch.rewritten:
            self._delete_vectors(_GIVEN_IDS, list(batch.rewritten))
        if self._engine.has_vectors:
            live = [{"memory_id": each} for each, is_live in batch.rewritten.items() if is_live]
            self._insert(AWAITING_VECTORS, live)
        if batch.purged:
            self._purge(batch.purged)

    def await_all_vectors(self) -> None:
        """Let go of every vector, and await each live memory's anew, as for another model."""
        self._engine.run("DELETE FROM vectors")
        self._engine.run(
            "INSERT INTO awaiting_vectors SELECT id FROM memories ON CONFLICT DO NOTHING"
        )

    def awaits_vectors(self) -> bool:
        """Say whether any memory's vectors have yet to be copied."""
        return bool(self._engine.run("SELECT 1 FROM awaiting_vectors LIMIT 1"))

    def fetch_vectors(self, source: Source, model: str) -> bool:
        """Ask for the vectors of the next few that await them, and say whether more are to ask.

        After False, the next call starts again with those that the server had not embedded.
        """
        awaited = self._engine.run(
            f"""SELECT memory_id FROM awaiting_vectors WHERE memory_id > $1
            ORDER BY memory_id LIMIT {MAX_COPIED_VECTORS}""",
            self._last_awaited,
        )
        ids = [memory_id for (memory_id,) in awaited]
        memories = source.vectors(ids, model) if ids else []
        if memories:
            self._delete_vectors(_GIVEN_IDS, [memory["id"] for memory in memories])
            self._insert(
                VECTORS, [row for each in memories for row in rows.vector_rows(each, model)]
            )
            return True  # and the rest of these are asked for again, as they may not have fitted
        self._last_awaited = ids[-1] if len(ids) == MAX_COPIED_VECTORS else 0
        return self._last_awaited > 0

    def _insert(self, table: Table, new_rows: list[Json]) -> None:
        if new_rows:
            query = self._engine.rows_from_json(table)
            statement = f"INSERT INTO {table.name} {query} ON CONFLICT DO NOTHING"
            self._engine.run(statement, rows.encode(new_rows))

    def _drop(self, ids: list[int]) -> None:
        self._delete_vectors(_GIVEN_IDS, ids)
        self._engine.run(f"DELETE FROM versions WHERE id IN {_GIVEN_IDS}", ids)
        for end in ("from_id", "to_id"):
            self._engine.run(f"DELETE FROM edge_changes WHERE {end} IN {_GIVEN_IDS}", ids)

    def _purge(self, namespace_ids: list[int]) -> None:
        purged = f"WHERE namespace_id IN {_GIVEN_IDS}"
        self._delete_vectors(f"(SELECT id FROM versions {purged})", namespace_ids)
        for table in (VERSIONS, EDGE_CHANGES):
            self._engine.run(f"DELETE FROM {table.name} {purged}", namespace_ids)

    def _delete_vectors(self, memory_ids_query: str, parameter: list[int]) -> None:
        if self._engine.has_vectors:
            for table in (VECTORS, AWAITING_VECTORS):
                statement = f"DELETE FROM {table.name} WHERE memory_id IN {memory_ids_query}"
                self._engine.run(statement, parameter)


def _batch_of(changes: Sequence[Json]) -> _Batch:
    batch = _Batch()
    for change in _not_dropped_later(changes, batch.dropped):
        match change["kind"]:
            case "version":
                _add_version(batch, change)
            case "purge":
                batch.purged.append(change["namespace_id"])
            case "edge":
                batch.edges.append(rows.edge_row(change))
            case kind:
                problem = f"the server sent a change of an unknown kind, {kind!r}"
                raise LoreError(Code.NOT_READY, f"{problem}: upgrade this command")
    return batch


def _not_dropped_later(changes: Sequence[Json], dropped: set[int]) -> Iterable[Json]:
    """Collect the ids that are dropped, and give what stands if those are dropped first."""
    kept = []
    for change in reversed(changes):
        if change["kind"] == "drop":
            dropped.add(change["id"])
        elif change["id"] not in dropped:
            if "edge" not in change or change["edge"]["to_id"] not in dropped:
                kept.append(change)
            elif change["kind"] == "version":
                kept.append({name: value for name, value in change.items() if name != "edge"})
    return reversed(kept)


def _add_version(batch: _Batch, change: Json) -> None:
    memory_id = change["id"]
    before = change["version"] - 1
    if before:
        time = rows.time_cell(change["time"])
        batch.ends.append({"id": memory_id, "version": before, "valid_to": time})
        if earlier := batch.versions.get((memory_id, before)):
            earlier["valid_to"] = time  # which saves writing that row twice
    if "edge" in change:
        batch.edges.append(rows.edge_row(change))
    if "record" in change:
        row = batch.versions.setdefault((memory_id, change["version"]), rows.version_row(change))
        if "edge" not in change and not is_internal(row["collection"]):
            batch.rewritten[memory_id] = not row["deleted"]
