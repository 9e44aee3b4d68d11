"""PostgreSQL with pgvector: one table, whose HNSW index is built after the load."""

from typing import Any

import psycopg
from pgvector.psycopg import register_vector

from bench.datasets.workload import TOP_K
from bench.speed.drivers.peer import DEFAULT_EF, TABLE, PeerDriver, stored_fields
from loredb_client.results import Json

_FIELDS = {
    "id": "int8",
    "agent_id": "text",
    "tags": "text[]",
    "type": "text",
    "data": "text",
    "importance": "float8",
    "confidence": "float8",
    "visibility": "text",
    "version": "int4",
    "created": "int8",
    "updated": "int8",
    "last_recalled": "int8",
    "recall_count": "int4",
}
_INDEXES = (
    "hnsw (embedding vector_ip_ops) WITH (m = 16, ef_construction = 100)",
    "btree (agent_id)",
    "gin (tags)",
)


class PostgresDriver(PeerDriver):
    """A Driver for the server at a postgresql:// URL."""

    def __init__(self, address: str, dimensions: int, ef: int = DEFAULT_EF) -> None:
        super().__init__(ef)
        self._ef_in_force = 0
        self._db: Any = psycopg.connect(address, autocommit=True, prepare_threshold=0)
        self._db.execute("CREATE EXTENSION IF NOT EXISTS vector")
        register_vector(self._db)
        columns = ", ".join(f"{name} {kind}" for name, kind in _FIELDS.items())
        columns += f", embedding vector({dimensions})"
        self._db.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} ({columns})")
        self._db.execute("SET hnsw.iterative_scan = relaxed_order")

    def send(self, encoded: Any) -> Any:
        if isinstance(encoded, tuple):
            return self._db.execute(*encoded).fetchall()
        return self._insert(encoded)

    def ids(self, reply: Any) -> list[int]:
        return [row[0] for row in reply]

    def finish_indexing(self) -> None:
        """Build the indexes, and do now what the server would otherwise do during the searches."""
        self._db.execute("SET maintenance_work_mem = '1GB'")
        for index in _INDEXES:
            self._db.execute(f"CREATE INDEX ON {TABLE} USING {index}")
        self._db.execute(f"VACUUM ANALYZE {TABLE}")
        self._db.execute("CHECKPOINT")

    def _ping(self) -> tuple[object, ...]:
        return "SELECT 1", ()

    def _vector_search(self, request: Json) -> tuple[object, ...]:
        if self.ef != self._ef_in_force:
            self._db.execute(f"SET hnsw.ef_search = {self.ef:d}")
            self._ef_in_force = self.ef
        where = "agent_id = %s"
        parameters = [request["agent_id"]]
        if "tags" in request:
            where += " AND tags @> %s"
            parameters.append(request["tags"])
        nearest = f"ORDER BY embedding <#> %b LIMIT {TOP_K}"
        query = f"SELECT {', '.join(_FIELDS)} FROM {TABLE} WHERE {where} {nearest}"
        return query, (*parameters, request["embedding"])

    def _insert(self, records: list[Json]) -> list[tuple[object, ...]]:
        """Copy records into the table, and return their rows."""
        rows = []
        for record in records:
            fields = stored_fields(record)
            rows.append((*(fields[name] for name in _FIELDS), record["embedding"]))
        with self._db.cursor().copy(f"COPY {TABLE} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types([*_FIELDS.values(), "vector"])
            for row in rows:
                copy.write_row(row)
        return rows
