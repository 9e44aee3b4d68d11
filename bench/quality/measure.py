"""Loading a labelled set through the server, asking its questions, and scoring the answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import numpy as np

from bench.datasets.labelled import Question, Store
from bench.harness.waiting import wait_until_embedded
from loredb_client import Client
from loredb_client.results import Json

TOP_K = 10
BATCH = 200
STAGES = (
    "graph",
    "neighbours",
    "session",
    "speaker",
    "detail",
    "dates",
    "ending",
    "rerank",
    "amendment",
)
RECIPES: dict[str, Json] = {
    "LoreDB": {},
    "BM25 alone": {"without": ["meaning", *STAGES]},
    "reciprocal rank": {"fusion": "rank", "without": STAGES},
    "score fusion": {"without": STAGES},
}


@dataclass
class Loaded:
    client: Client
    namespace: str
    store: Store
    labels: dict[int, str]

    def ask(self, question: Question, **options: Any) -> Json:
        fields: Json = {"top_k": TOP_K, "track_usage": False, "asked_at": question.asked_at}
        fields |= {"namespace": self.namespace, "deadline_ms": 60_000}
        return self.client.call("recall", query=question.text, **fields | options)

    def found(self, question: Question, **options: Any) -> tuple[list[str], int]:
        """The labels, best first, and the tokens that they cost. A derived memory has none."""
        reply = self.ask(question, **options)
        return [self.labels.get(record["id"], "") for record in reply["records"]], reply["tokens"]


def load(client: Client, stores: Iterable[Store]) -> list[Loaded]:
    loaded = []
    for store in stores:
        namespace, ids = f"eval-{uuid4().hex}", []
        records = [{"type": "semantic"} | memory for memory in store.memories.values()]
        for start in range(0, len(records), BATCH):
            reply = client.call(
                "insert", namespace=namespace, records=records[start : start + BATCH]
            )
            ids += [record["id"] for record in reply["records"]]
        loaded.append(Loaded(client, namespace, store, dict(zip(ids, store.memories, strict=True))))
    wait_until_embedded(client)
    return loaded


def ranking(sets: Sequence[Loaded], **options: Any) -> dict[str, float]:
    """Means over the questions that have an answer. A memory without a session is its own."""
    rows = []
    for each in sets:
        memories = each.store.memories
        for question in (q for q in each.store.questions if q.relevant):
            found, tokens = each.found(question, budget_tokens=10**6, **options)
            hits = [label in question.relevant for label in found]
            wanted, got = (
                {memories.get(m, {}).get("session_id", m) for m in g}
                for g in (question.relevant, found)
            )
            rows.append(
                {
                    "R@5": sum(hits[:5]) / len(question.relevant),
                    "R@10": sum(hits) / len(question.relevant),
                    "MRR": 1 / (hits.index(True) + 1) if any(hits) else 0,
                    "Any session": bool(wanted & got),
                    "All sessions": wanted <= got,
                    "Tokens": tokens,
                }
            )
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]} if rows else {}


def firing(each: Loaded, questions: Iterable[Question]) -> dict[str, float]:
    """With `unprompted`: the share of each kind of prompt that gets anything."""
    fired: dict[str, list[bool]] = {}
    for question in questions:
        found, _ = each.found(question, unprompted=True)
        fired.setdefault(question.kind, []).append(bool(found))
        if question.relevant:
            fired.setdefault("right", []).append(bool(question.relevant & set(found)))
    return {kind: float(np.mean(results)) for kind, results in fired.items()}
