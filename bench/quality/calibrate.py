"""Fits the weights of recall's relevance.py. Run it with `python -m bench.quality.calibrate`.

It learns from the even-numbered prompts of the coding set, at three sizes. The odd-numbered ones
are left for `make eval` to report on.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from bench.datasets import coding
from bench.harness.deployment import temporary_server
from bench.quality.measure import LoadedStore, load
from loredb_client import Client
from loredb_client.results import Json
from loredb_query.recall import relevance

HITS_A_QUESTION = 3
RIDGE = 0.1
NEWTON_STEPS = 50


class _Hit(NamedTuple):
    evidence: Json
    has_subject: bool  # its prompt is not an everyday one
    is_relevant: bool


def main() -> None:
    """Print each set of weights, as relevance.py defines it."""
    stores = [*coding.small_stores(), coding.coding_store(), coding.large_store()]
    with temporary_server("serve", curate_sec=0) as server:
        sets = load(Client(port=server.port), stores)
        hits = _hits(sets, without=[])
        hits_by_words = _hits(sets, without=["meaning"])
    subjects = [(hit.evidence, hit.has_subject) for hit in hits]
    with_meaning = [(hit.evidence, hit.is_relevant) for hit in hits if hit.has_subject]
    by_words = [(hit.evidence, hit.is_relevant) for hit in hits_by_words]
    print("HAS_SUBJECT =", _fit(subjects, relevance.HAS_SUBJECT))
    print("WITH_MEANING =", _fit(with_meaning, relevance.WITH_MEANING))
    print("BY_WORDS =", _fit(by_words, relevance.BY_WORDS))


def _hits(sets: Sequence[LoadedStore], without: list[str]) -> list[_Hit]:
    hits = []
    for loaded in sets:
        for question in loaded.store.questions[coding.FITTED]:
            has_subject = question.kind != "everyday"
            found = loaded.hits(question, top_k=HITS_A_QUESTION, explain=True, without=without)
            for record, is_relevant in found:
                hits.append(_Hit(record["explain"]["evidence"], has_subject, is_relevant))
    return hits


def _fit(examples: list[tuple[Json, bool]], names: Collection[str]) -> dict[str, float]:
    """Weigh the named parts of the evidence by ridge logistic regression, with Newton's method."""
    features = np.array([[evidence[name] for name in names] for evidence, _ in examples])
    labels = np.array([label for _, label in examples])
    weights = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        predicted = 1 / (1 + np.exp(-features @ weights))
        gradient = features.T @ (labels - predicted) - RIDGE * weights
        hessian = (features.T * predicted * (1 - predicted)) @ features + RIDGE * np.eye(len(names))
        weights += np.linalg.solve(hessian, gradient)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


if __name__ == "__main__":
    main()
