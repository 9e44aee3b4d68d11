"""Seeded records and requests, with the exact answers to the vector searches.

Vectors are clustered and words follow Zipf's law, as in the run behind AegisDB's figures. One
tenant holds 1% of the records, and so does each of 100 tags. No request repeats, except `ping`.

Everything is drawn from one generator, so a change in the order of the draws changes the data.
"""

from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from functools import cache
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from loredb.model.vectors import Floats
from loredb_client.results import Json

DIMENSIONS = 384
TOP_K = 10
TAGS = 100
SMALL_TENANT = "small"
KINDS = (
    "ping",
    "get",
    "vector",
    "vector_tenant",
    "vector_tag",
    "text",
    "hybrid",
    "tag",
    "time_range",
    "count",
    "insert",
    "recall",
)

_QUERY_WORDS = 6
_VOCABULARY_SIZE = 30_000
_ZIPF_EXPONENT = 1.2
_CLUSTER_SIZE = 100
_CENTRES_RANK = 32  # the clusters' centres lie in a subspace of so many dimensions
_CLUSTER_SPREAD = 0.6
_VECTORS_AT_ONCE = 10_000
_COSINES_AT_ONCE = 100_000_000
_FAR_FUTURE_MS = 10**13
_MAX_OFFSET = 100


class Workload:
    """A number of records, and an endless supply of each kind of request about them.

    With no `dimensions` the records carry no vectors. A single tenant gives 1% of its records to
    SMALL_TENANT. A `vocabulary` starts with its commonest word.
    """

    def __init__(
        self,
        records: int,
        dimensions: int = DIMENSIONS,
        tenants: int = 1,
        words_each: int = 30,
        vocabulary: Sequence[str] = (),
    ) -> None:
        self.size = records
        self.dimensions = dimensions
        # The loader fills these two, in the order of the records.
        self.ids: list[int] = []  # the server's
        self.sent_ms: list[int] = []  # when each was sent, since 1970
        self._queries: set[str] = set()  # those drawn so far
        self._unvisited: list[int] = []  # the records that no request has started from
        self._ranges = 0  # how many ranges of time have been drawn
        self._words_each = words_each
        self._random = np.random.default_rng(7)
        vocabulary = vocabulary or [f"w{number}" for number in range(_VOCABULARY_SIZE)]
        self._vocabulary = np.array(vocabulary, object)

        self._centres = self._draw_centres()
        self.vectors = np.empty((records, dimensions), np.float32)
        for start in range(0, records, _VECTORS_AT_ONCE):
            end = min(start + _VECTORS_AT_ONCE, records)
            self.vectors[start:end] = self._draw_vectors(end - start)

        self.tenants = [f"tenant{number}" for number in range(tenants)]
        self._tenant_of = np.array(self.tenants)[np.arange(records) * tenants // records]
        if tenants == 1:
            self._tenant_of[self._random.random(records) < 0.01] = SMALL_TENANT

    def twin(self) -> Self:
        """Make a workload for another server, which goes on to draw the same as this one."""
        twin = copy(self)
        twin._random = deepcopy(self._random)
        twin._queries = set(self._queries)
        twin._unvisited = list(self._unvisited)
        return twin

    def batches(self, size: int) -> Iterator[list[Json]]:
        """Give all of the records, so many at a time."""
        for start in range(0, self.size, size):
            yield [
                self._record(number, str(self._tenant_of[number]), self.vectors[number])
                for number in range(start, min(start + size, self.size))
            ]

    def requests(self, kind: str) -> Iterator[Json]:
        """Give NDJSON requests of one of the KINDS, without end. Other drivers translate them."""
        for number in count():
            tenant = self.tenants[self._random.integers(len(self.tenants))]
            common = {"agent_id": tenant, "include_embeddings": False}
            yield common | self._request(kind, number, tenant)

    def recall_at_k(self, requests: Sequence[Json], answers: Sequence[Sequence[int]]) -> float:
        """Work out what share of the true nearest neighbours the answers to some searches hold."""
        found = 0
        wanted = 0
        for nearest, answer in zip(self._exact_answers(requests), answers, strict=True):
            found += len(nearest.intersection(answer))
            wanted += len(nearest)
        return found / max(wanted, 1)

    def _exact_answers(self, requests: Sequence[Json]) -> Iterator[set[int]]:
        """Give the ids of each search's true nearest neighbours, among those that it allows."""

        @cache
        def allowed_records(tenant: str, *tags: str) -> NDArray[np.intp]:
            allowed = self._tenant_of == tenant
            for tag in tags:
                allowed &= np.arange(self.size) % TAGS == int(tag.removeprefix("t"))
            return np.flatnonzero(allowed)

        step = max(_COSINES_AT_ONCE // self.size, 1)
        for start in range(0, len(requests), step):
            group = requests[start : start + step]
            queries = np.stack([request["embedding"] for request in group])
            for request, cosines in zip(group, queries @ self.vectors.T, strict=True):
                numbers = allowed_records(request["agent_id"], *request.get("tags", ()))
                if len(numbers) > TOP_K:
                    numbers = numbers[np.argpartition(cosines[numbers], -TOP_K)[-TOP_K:]]
                yield {self.ids[number] for number in numbers}

    def _request(self, kind: str, number: int, tenant: str) -> Json:
        match kind:
            case "get":
                return {
                    "operation": "get",
                    "id": self.ids[self._draw_record()],
                    "agent_id": None,
                    "include_embeddings": True,
                }
            case "insert":
                record = self._record(number, tenant, self._draw_vectors(1)[0])
                return {"operation": "insert"} | record
            case "count":
                return {"operation": "count", "tags": ["all"]} | self._draw_range()
            case "ping" | "recall":
                return self._search(kind, number) | {"operation": kind}
            case _:
                return self._search(kind, number)

    def _search(self, kind: str, number: int) -> Json:
        search: Json = {"operation": "search", "top_k": TOP_K}
        if kind in ("vector", "vector_tenant", "vector_tag", "hybrid"):
            search["embedding"] = self._draw_vectors(1)[0]
        if kind in ("text", "hybrid", "recall"):
            search["query"] = self._draw_query()
        if kind in ("tag", "vector_tag"):
            search["tags"] = [_tag(number)]
        if kind in ("tag", "time_range"):
            search |= self._draw_range()
        if kind == "time_range":  # a batch's records share a time, so this picks among them
            search["offset"] = int(self._random.integers(_MAX_OFFSET))
        if kind == "vector_tenant":
            search["agent_id"] = SMALL_TENANT
        return search

    def _record(self, number: int, tenant: str, vector: Floats) -> Json:
        record = {
            "type": "semantic",
            "data": self._draw_words(self._words_each),
            "importance": 0.5,
            "tags": [_tag(number), "all"],
            "agent_id": tenant,
        }
        if self.dimensions:
            record["embedding"] = vector
        return record

    def _draw_record(self) -> int:
        """Choose a record's number. None comes twice until all have come."""
        if not self._unvisited:
            self._unvisited = self._random.permutation(self.size).tolist()
        return self._unvisited.pop()

    def _draw_range(self) -> Json:
        """Choose a new range of time, which holds the records from a random one onwards."""
        self._ranges += 1
        start_ms = self.sent_ms[self._draw_record()]
        return {"start_time": start_ms, "end_time": _FAR_FUTURE_MS + self._ranges}

    def _draw_query(self) -> str:
        query = self._draw_words(_QUERY_WORDS)
        while query in self._queries:
            query = self._draw_words(_QUERY_WORDS)
        self._queries.add(query)
        return query

    def _draw_words(self, size: int) -> str:
        ranks = self._random.zipf(_ZIPF_EXPONENT, size) % len(self._vocabulary)
        return " ".join(self._vocabulary[ranks])

    def _draw_centres(self) -> Floats:
        clusters = max(self.size // _CLUSTER_SIZE, 1)
        points = self._random.normal(size=(clusters, _CENTRES_RANK))
        projection = self._random.normal(size=(_CENTRES_RANK, self.dimensions))
        centres: Floats = (points @ projection / _CENTRES_RANK**0.5).astype(np.float32)
        return centres

    def _draw_vectors(self, size: int) -> Floats:
        vectors = self._centres[self._random.integers(len(self._centres), size=size)]
        vectors += _CLUSTER_SPREAD * self._random.standard_normal(vectors.shape, np.float32)
        unit: Floats = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).round(5)
        return unit


def _tag(number: int) -> str:
    return f"t{number % TAGS}"
