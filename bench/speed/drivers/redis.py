"""Redis vector sets, with a key for each tenant."""

from typing import Any

import orjson
import redis

from bench.datasets.workload import TOP_K
from bench.speed.drivers.peer import DEFAULT_EF, TABLE, PeerDriver, new_ids
from loredb_client.results import Json


class RedisDriver(PeerDriver):
    """A Driver for the server at HOST:PORT."""

    def __init__(self, address: str, ef: int = DEFAULT_EF) -> None:
        super().__init__(ef)
        self._redis: Any = redis.Redis.from_url(f"redis://{address}", protocol=2)

    def send(self, encoded: Any) -> Any:
        if isinstance(encoded, tuple):
            return self._redis.execute_command(*encoded)
        return self._insert(encoded)

    def ids(self, reply: Any) -> list[int]:
        if not isinstance(reply, list):
            return []
        return [int(record_id) for record_id in reply[::2]]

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

    def _insert(self, records: list[Json]) -> list[int | None]:
        """Add records, and answer in the form of a search: each id, then its attributes."""
        pipeline = self._redis.pipeline(transaction=False)
        reply: list[int | None] = []
        for record in records:
            record_id = next(new_ids)
            attributes = orjson.dumps({"data": record["data"], "tags": record["tags"]})
            command = ("VADD", _key(record), "FP32", record["embedding"].tobytes(), record_id)
            pipeline.execute_command(*command, "NOQUANT", "EF", 100, "SETATTR", attributes)
            reply += [record_id, None]
        pipeline.execute()
        return reply


def _key(request: Json) -> str:
    return f"{TABLE}:{request['agent_id']}"
