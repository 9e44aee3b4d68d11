"""PostgreSQL with pgvector: one table, whose HNSW index is built after the load."""

from typing import Any

import psycopg
from pgvector.psycopg import register_vector

from bench.datasets.workload import TOP_K
from bench.speed.drivers.peer import DEFAULT_EF, TABLE, PeerDriver, new_ids
from loredb_client.results import Json

_INDEXES = (
    "hnsw (embedding vector_ip_ops) WITH (m = 16, ef_construction = 100)",
    "btree (tenant)",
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
        columns = f"id bigint, tenant text, tags text[], data text, embedding vector({dimensions})"
        self._db.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} ({columns})")
        self._db.execute("SET hnsw.iterative_scan = relaxed_order")

    def send(self, encoded: Any) -> Any:
        if isinstance(encoded, tuple):
            return self._db.execute(*encoded).fetchall()
        return self._insert(encoded)

    def ids(self, reply: Any) -> list[int]:
        return [row[0] for row in reply]

    def finish_indexing(self) -> None:
        """Build the indexes."""
        self._db.execute("SET maintenance_work_mem = '1GB'")
        for index in _INDEXES:
            self._db.execute(f"CREATE INDEX ON {TABLE} USING {index}")
        self._db.execute(f"ANALYZE {TABLE}")

    def _ping(self) -> tuple[object, ...]:
        return "SELECT 1", ()

    def _vector_search(self, request: Json) -> tuple[object, ...]:
        if self.ef != self._ef_in_force:
            self._db.execute(f"SET hnsw.ef_search = {self.ef:d}")
            self._ef_in_force = self.ef
        where = "tenant = %s"
        parameters = [request["agent_id"]]
        if "tags" in request:
            where += " AND tags @> %s"
            parameters.append(request["tags"])
        nearest = f"ORDER BY embedding <#> %b LIMIT {TOP_K}"
        query = f"SELECT id, data, tags FROM {TABLE} WHERE {where} {nearest}"
        return query, (*parameters, request["embedding"])

    def _insert(self, records: list[Json]) -> list[tuple[object, ...]]:
        """Copy records into the table, and return their rows."""
        rows: list[tuple[object, ...]] = [
            (next(new_ids), record["agent_id"], record["tags"], record["data"], record["embedding"])
            for record in records
        ]
        with self._db.cursor().copy(f"COPY {TABLE} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int8", "text", "text[]", "text", "vector"])
            for row in rows:
                copy.write_row(row)
        return rows
