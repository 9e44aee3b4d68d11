"""Loading a labelled set through the server, asking its questions, and scoring the answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any
from uuid import uuid4

from bench.datasets.labelled import Question, Store
from bench.harness.waiting import wait_until_embedded
from loredb.v1.memory_pb2 import RecallRequest
from loredb_client import Client
from loredb_client.results import Json

TOP_K = 10
BATCH = 200
_ALL_STAGES = [
    value.name.removeprefix("STAGE_").lower() for value in RecallRequest.Stage.DESCRIPTOR.values
]
# Those that rank what the two searches have found. Dropping duplicates stays on in every recipe.
STAGES = [
    stage for stage in _ALL_STAGES if stage not in ("unspecified", "words", "meaning", "duplicates")
]
# Ways to rank that are compared, as options of `recall`.
RECIPES: dict[str, Json] = {
    "LoreDB": {},
    "BM25 alone": {"without": ["meaning", *STAGES]},
    "reciprocal rank": {"fusion": "rank", "without": STAGES},
    "score fusion": {"without": STAGES},
}


@dataclass
class LoadedStore:
    """A store whose memories are on the server, in a namespace of their own."""

    client: Client
    namespace: str
    store: Store
    labels: dict[int, str]  # by the server's ids

    def recall(self, question: Question, **options: Any) -> Json:
        """Ask a question, in a way that does not sway the answer to the next."""
        defaults = {
            "namespace": self.namespace,
            "top_k": TOP_K,
            "track_usage": False,
            "asked_at": question.asked_at,
            "deadline_ms": 60_000,
        }
        return self.client.call("recall", query=question.text, **defaults | options)

    def labels_in(self, reply: Json) -> list[str]:
        """List the labels of a reply's memories, best first. A derived memory's is empty."""
        return [self.labels.get(record["id"], "") for record in reply["records"]]

    def hits(self, question: Question, **options: Any) -> list[tuple[Json, bool]]:
        """Ask a question, and give each record that comes back with whether it is relevant."""
        records = self.recall(question, **options)["records"]
        return [(record, self.labels[record["id"]] in question.relevant) for record in records]


def load(client: Client, stores: Iterable[Store]) -> list[LoadedStore]:
    """Put each store into a new namespace, and wait until all are embedded."""
    loaded = []
    for store in stores:
        namespace = f"eval-{uuid4().hex}"
        records = store.records()
        ids = []
        for start in range(0, len(records), BATCH):
            batch = records[start : start + BATCH]
            reply = client.call("insert", namespace=namespace, records=batch)
            ids += [record["id"] for record in reply["records"]]
        labels = dict(zip(ids, store.memories, strict=True))
        loaded.append(LoadedStore(client, namespace, store, labels))
    wait_until_embedded(client)
    return loaded


def ranking(sets: Sequence[LoadedStore], **options: Any) -> dict[str, float]:
    """Score `recall` with some options: each measure's mean over the questions with an answer."""
    scores = [
        _ranking_scores(loaded, question, options)
        for loaded in sets
        for question in loaded.store.questions
        if question.relevant
    ]
    if not scores:
        return {}
    return {measure: fmean(score[measure] for score in scores) for measure in scores[0]}


def _ranking_scores(loaded: LoadedStore, question: Question, options: Json) -> dict[str, float]:
    reply = loaded.recall(question, budget_tokens=10**6, **options)
    found = loaded.labels_in(reply)
    is_relevant = [label in question.relevant for label in found]
    sessions_wanted = _sessions(loaded.store, question.relevant)
    sessions_found = _sessions(loaded.store, found)
    return {
        "R@5": sum(is_relevant[:5]) / len(question.relevant),
        "R@10": sum(is_relevant) / len(question.relevant),
        "MRR": 1 / (is_relevant.index(True) + 1) if any(is_relevant) else 0,
        "Any session": bool(sessions_wanted & sessions_found),
        "All sessions": sessions_wanted <= sessions_found,
        "Tokens": reply["tokens"],
    }


def _sessions(store: Store, labels: Iterable[str]) -> set[str]:
    """Find the sessions of some memories. One that has no session counts as its own."""
    return {store.memories.get(label, {}).get("session_id", label) for label in labels}


def firing(loaded: LoadedStore, questions: Iterable[Question]) -> dict[str, float]:
    """Measure the share of each kind of prompt for which an `unprompted` recall gives anything.

    Under "right" is the share of the prompts with an answer that are given it.
    """
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for question in questions:
        found = loaded.labels_in(loaded.recall(question, unprompted=True))
        outcomes[question.kind].append(bool(found))
        if question.relevant:
            outcomes["right"].append(not question.relevant.isdisjoint(found))
    return {kind: fmean(results) for kind, results in outcomes.items()}
