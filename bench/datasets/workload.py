"""Seeded records and requests, with the exact answers to the vector searches.

Vectors are clustered and words follow Zipf's law, as in the run behind AegisDB's figures. One
tenant holds 1% of the records, and so does each of 100 tags. Requests rarely repeat.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from loredb.model.vectors import Floats

Json = dict[str, Any]

TOP_K = 10
TAGS = 100
SMALL = "small"
KINDS = (
    *("ping", "get", "vector", "vector_tenant", "vector_tag", "text", "hybrid", "tag"),
    *("time_range", "count", "insert", "recall"),
)


class Workload:
    def __init__(
        self,
        records: int,
        dimensions: int = 384,
        tenants: int = 1,
        words_each: int = 30,
        vocabulary: Sequence[str] = (),
    ) -> None:
        """With no dimensions the records carry no vectors."""
        self.size, self.dimensions, self._words_each = records, dimensions, words_each
        self._random = random = np.random.default_rng(7)
        self._vocabulary = np.array(vocabulary or [f"w{n}" for n in range(30_000)], object)
        centres = random.normal(size=(max(records // 100, 1), 32))
        self._centres = (centres @ random.normal(size=(32, dimensions)) / 32**0.5).astype("f")
        self.vectors = np.empty((records, dimensions), np.float32)
        for start in range(0, records, 10_000):
            self.vectors[start : start + 10_000] = self._vectors(min(10_000, records - start))
        self.tenants = [f"tenant{n}" for n in range(tenants)]
        self._tenant_of = np.array(self.tenants)[np.arange(records) * tenants // records]
        if tenants == 1:
            self._tenant_of[random.random(records) < 0.01] = SMALL
        self.ids: list[int] = []  # the server's, in the order of the records

    def batches(self, size: int) -> Iterator[list[Json]]:
        for start in range(0, self.size, size):
            numbers = range(start, min(start + size, self.size))
            yield [self._record(n, str(self._tenant_of[n]), self.vectors[n]) for n in numbers]

    def requests(self, kind: str) -> Iterator[Json]:
        """NDJSON requests, which the other drivers translate."""
        for n in count():
            tenant = self.tenants[self._random.integers(len(self.tenants))]
            yield {"agent_id": tenant, "include_embeddings": False} | self._request(kind, n, tenant)

    def recall_at_k(self, requests: Sequence[Json], answers: Sequence[Sequence[int]]) -> float:
        ids, found, wanted = np.array(self.ids), 0, 0
        cosines = np.stack([request["embedding"] for request in requests]) @ self.vectors.T
        for request, answer, row in zip(requests, answers, cosines, strict=True):
            allowed = self._tenant_of == request["agent_id"]
            for tag in request.get("tags", ()):
                allowed &= np.arange(self.size) % TAGS == int(tag[1:])
            truth = ids[allowed][np.argsort(-row[allowed])[:TOP_K]]
            found, wanted = found + len(set(truth) & set(answer)), wanted + len(truth)
        return found / max(wanted, 1)

    def _request(self, kind: str, n: int, tenant: str) -> Json:
        search: Json = {"operation": "search", "top_k": TOP_K}
        if kind.startswith("vector") or kind == "hybrid":
            search["embedding"] = self._vectors(1)[0]
        if kind in ("text", "hybrid", "recall"):
            search["query"] = self._words(6)
        if kind in ("tag", "vector_tag"):
            search["tags"] = [f"t{n % TAGS}"]
        match kind:
            case "ping" | "recall":
                return search | {"operation": kind}
            case "get":
                memory_id = self.ids[self._random.integers(len(self.ids))]
                return {
                    "operation": "get",
                    "id": memory_id,
                    "agent_id": None,
                    "include_embeddings": True,
                }
            case "insert":
                return {"operation": "insert"} | self._record(n, tenant, self._vectors(1)[0])
            case "count":
                return {"operation": "count", "tags": ["all"]}
            case "time_range":
                return search | {"start_time": 0, "end_time": 10**13}
            case "vector_tenant":
                return search | {"agent_id": SMALL}
            case _:
                return search

    def _record(self, n: int, tenant: str, vector: Floats) -> Json:
        record = {"type": "semantic", "data": self._words(self._words_each), "importance": 0.5}
        record |= {"tags": [f"t{n % TAGS}", "all"], "agent_id": tenant}
        return record | ({"embedding": vector} if self.dimensions else {})

    def _words(self, size: int) -> str:
        return " ".join(self._vocabulary[self._random.zipf(1.2, size) % len(self._vocabulary)])

    def _vectors(self, size: int) -> Floats:
        vectors = self._centres[self._random.integers(len(self._centres), size=size)]
        vectors += 0.6 * self._random.standard_normal(vectors.shape, np.float32)
        unit: Floats = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).round(5)
        return unit
