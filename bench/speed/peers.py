"""Redis vector sets and PostgreSQL with pgvector, through their usual Python clients.

Both store and return each record's text and tags, as LoreDB does. Redis has a key for each
tenant; PostgreSQL has one table, and an HNSW index that is built after the load.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import orjson
import psycopg
import redis
from pgvector.psycopg import register_vector

from bench.datasets.workload import TOP_K, Json
from bench.harness.deployment import free_port, wait_for_port

TABLE = "loredb_bench"
_ids = count(1)


def _records_of(request: Json) -> list[Json] | None:
    """An insert's records, or None for a vector search."""
    if request["operation"] == "insert":
        records: list[Json] = request.get("records", [request])
        return records
    if "embedding" in request and "query" not in request:
        return None
    raise NotImplementedError


class RedisDriver:
    def __init__(self, address: str, ef: int = 100) -> None:
        self._redis: Any = redis.Redis.from_url(f"redis://{address}", protocol=2)
        self.ef = ef

    def encode(self, request: Json) -> Any:
        if request["operation"] == "ping":
            return ("PING",)
        if (records := _records_of(request)) is not None:
            return records
        query = ("VSIM", f"{TABLE}:{request['agent_id']}", "FP32", request["embedding"].tobytes())
        tag = (
            ("FILTER", f'"{request["tags"][0]}" in .tags', "FILTER-EF", 10**6)
            if "tags" in request
            else ()
        )
        return (*query, "WITHATTRIBS", "COUNT", TOP_K, "EF", self.ef, *tag)

    def send(self, encoded: Any) -> Any:
        if isinstance(encoded, tuple):
            return self._redis.execute_command(*encoded)
        pipeline, reply = self._redis.pipeline(transaction=False), []
        for record in encoded:
            attributes = orjson.dumps({"data": record["data"], "tags": record["tags"]})
            reply += [number := next(_ids), None]
            vector = ("FP32", record["embedding"].tobytes(), number, "NOQUANT")
            key = f"{TABLE}:{record['agent_id']}"
            pipeline.execute_command("VADD", key, *vector, "EF", 100, "SETATTR", attributes)
        pipeline.execute()
        return reply

    def ids(self, reply: Any) -> list[int]:
        return [int(number) for number in reply[::2]] if isinstance(reply, list) else []

    def finish_indexing(self) -> None:
        """VADD returns when the vector is linked."""


class PostgresDriver:
    def __init__(self, address: str, dimensions: int, ef: int = 100) -> None:
        self._db: Any = psycopg.connect(address, autocommit=True, prepare_threshold=0)
        self._db.execute("CREATE EXTENSION IF NOT EXISTS vector")
        register_vector(self._db)
        columns = f"id bigint, tenant text, tags text[], data text, embedding vector({dimensions})"
        self._db.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} ({columns})")
        self._db.execute("SET hnsw.iterative_scan = relaxed_order")
        self.ef, self._ef_in_force = ef, 0

    def encode(self, request: Json) -> Any:
        if request["operation"] == "ping":
            return "SELECT 1", ()
        if (records := _records_of(request)) is not None:
            return records
        if self.ef != self._ef_in_force:
            self._db.execute(f"SET hnsw.ef_search = {self.ef:d}")
            self._ef_in_force = self.ef
        where = "tenant = %s" + " AND tags @> %s" * ("tags" in request)
        nearest = f"ORDER BY embedding <#> %b LIMIT {TOP_K}"
        query = f"SELECT id, data, tags FROM {TABLE} WHERE {where} {nearest}"
        return query, (
            request["agent_id"],
            *filter(None, [request.get("tags")]),
            request["embedding"],
        )

    def send(self, encoded: Any) -> Any:
        if isinstance(encoded, tuple):
            return self._db.execute(*encoded).fetchall()
        rows = [(next(_ids), r["agent_id"], r["tags"], r["data"], r["embedding"]) for r in encoded]
        with self._db.cursor().copy(f"COPY {TABLE} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int8", "text", "text[]", "text", "vector"])
            for row in rows:
                copy.write_row(row)
        return rows

    def ids(self, reply: Any) -> list[int]:
        return [row[0] for row in reply]

    def finish_indexing(self) -> None:
        self._db.execute("SET maintenance_work_mem = '1GB'")
        graph = "hnsw (embedding vector_ip_ops) WITH (m = 16, ef_construction = 100)"
        for index in (graph, "btree (tenant)", "gin (tags)"):
            self._db.execute(f"CREATE INDEX ON {TABLE} USING {index}")
        self._db.execute(f"ANALYZE {TABLE}")


def missing_programs() -> list[str]:
    return [name for name in ("redis-server", "initdb", "postgres") if not shutil.which(name)]


@contextmanager
def _serving(
    command: list[Any], port: int, folder: Path, user: str | None = None
) -> Iterator[None]:
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, cwd=folder, user=user
        )
    try:
        wait_for_port(port, process, folder / "log")
        time.sleep(1)  # PostgreSQL listens before it is ready
        yield
    finally:
        process.send_signal(2)
        process.wait()


@contextmanager
def local_redis() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            "redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            port := free_port(),
            "--save",
            "",
        ]
        with _serving(command, port, Path(folder)):
            yield f"127.0.0.1:{port}"


@contextmanager
def local_postgres() -> Iterator[str]:
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        initdb = ["initdb", "-D", "pg", "-U", "postgres", "-A", "trust"]
        subprocess.run(initdb, cwd=folder, user=user, check=True, capture_output=True)
        command = ["postgres", "-D", "pg", "-p", port, "-h", "127.0.0.1", "-k", "", "-B", "1GB"]
        with _serving(command, port, Path(folder), user):
            yield f"postgresql://postgres@127.0.0.1:{port}"
