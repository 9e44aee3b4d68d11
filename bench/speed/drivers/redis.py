"""Redis vector sets, with a key for each tenant."""

from typing import Any

import orjson
import redis

from bench.datasets.workload import TOP_K
from bench.speed.drivers.peer import DEFAULT_EF, TABLE, PeerDriver, stored_fields
from loredb_client.results import Json


class RedisDriver(PeerDriver):
    """A Driver for the server at HOST:PORT."""

    def __init__(self, address: str, ef: int = DEFAULT_EF) -> None:
        super().__init__(ef)
        self._redis: Any = redis.Redis.from_url(f"redis://{address}", protocol=2)

    def send(self, encoded: Any) -> Any:
        if not isinstance(encoded, tuple):
            return self._insert(encoded)
        reply = self._redis.execute_command(*encoded)
        if encoded[0] != "VSIM":
            return []
        return [orjson.loads(attributes) for attributes in reply[1::2]]

    def ids(self, reply: Any) -> list[int]:
        return [record["id"] for record in reply]

    def finish_indexing(self) -> None:
        """Return at once, as VADD itself links the vector into the graph."""

    def _ping(self) -> tuple[object, ...]:
        return ("PING",)

    def _vector_search(self, request: Json) -> tuple[object, ...]:
        command = ("VSIM", _key(request), "FP32", request["embedding"].tobytes())
        options: tuple[object, ...] = ("WITHATTRIBS", "COUNT", TOP_K, "EF", self.ef)
        if "tags" in request:
            options += ("FILTER", f'"{request["tags"][0]}" in .tags', "FILTER-EF", 10**6)
        return command + options

    def _insert(self, records: list[Json]) -> list[Json]:
        """Add records, and return them as they are stored."""
        pipeline = self._redis.pipeline(transaction=False)
        stored = [stored_fields(record) for record in records]
        for record, fields in zip(records, stored, strict=True):
            command = ("VADD", _key(record), "FP32", record["embedding"].tobytes(), fields["id"])
            options = ("NOQUANT", "EF", 100, "SETATTR", orjson.dumps(fields))
            pipeline.execute_command(*command, *options)
        pipeline.execute()
        return stored


def _key(request: Json) -> str:
    return f"{TABLE}:{request['agent_id']}"
