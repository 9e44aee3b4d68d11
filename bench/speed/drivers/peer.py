"""What the drivers for Redis and PostgreSQL have in common."""

from abc import ABC, abstractmethod
from itertools import count
from time import time_ns

from loredb_client.results import Json

TABLE = "loredb_bench"
DEFAULT_EF = 100

_new_ids = count(1)  # a peer gives a record no id of its own


def stored_fields(record: Json) -> Json:
    """Give a new record an id, and the other fields with which LoreDB's searches return it."""
    now_ms = time_ns() // 1_000_000
    return {
        "tags": record["tags"],  # first, as Redis reads up to them for every record that it filters
        "id": next(_new_ids),
        "agent_id": record["agent_id"],
        "type": record["type"],
        "data": record["data"],
        "importance": record["importance"],
        "confidence": 1.0,
        "visibility": "shared",
        "version": 1,
        "created": now_ms,
        "updated": now_ms,
        "last_recalled": now_ms,
        "recall_count": 0,
    }


class PeerDriver(ABC):
    """The base of a Driver whose server does only pings, inserts and vector searches."""

    def __init__(self, ef: int) -> None:
        self.ef = ef  # the width of the HNSW search, which may be changed between requests

    def encode(self, request: Json) -> tuple[object, ...] | list[Json]:
        """Translate a request into a command, or for an insert into its list of records."""
        if request["operation"] == "ping":
            return self._ping()
        if request["operation"] == "insert":
            records: list[Json] = request.get("records", [request])
            return records
        if "embedding" in request and "query" not in request:
            return self._vector_search(request)
        raise NotImplementedError

    @abstractmethod
    def _ping(self) -> tuple[object, ...]: ...

    @abstractmethod
    def _vector_search(self, request: Json) -> tuple[object, ...]: ...
