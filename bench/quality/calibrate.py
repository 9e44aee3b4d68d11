"""Fits the weights of recall's relevance.py. Run it with `python -m bench.quality.calibrate`.

It learns from the even-numbered prompts of the coding set, at three sizes. The odd-numbered ones
are left for `make eval` to report on.
"""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from bench.datasets import coding
from bench.harness.deployment import Deployment
from bench.quality.measure import Loaded, load
from loredb_client import Client
from loredb_client.results import Json
from loredb_query.recall import relevance

HITS = 3  # of each question
RIDGE = 0.1


def _examples(sets: Sequence[Loaded], without: list[str]) -> list[tuple[str, Json, bool]]:
    """For each hit: its question's kind, its evidence, and whether it is relevant."""
    examples = []
    for each in sets:
        for question in each.store.questions[::2]:
            for record in each.ask(question, top_k=HITS, explain=True, without=without)["records"]:
                helped = each.labels[record["id"]] in question.relevant
                examples.append((question.kind, record["explain"]["evidence"], helped))
    return examples


def _fit(examples: list[tuple[Json, bool]], names: Collection[str]) -> dict[str, float]:
    facts = np.array([[evidence[name] for name in names] for evidence, _ in examples])
    labels, weights = np.array([label for _, label in examples]), np.zeros(len(names))
    for _ in range(50):  # Newton's method
        chance = 1 / (1 + np.exp(-facts @ weights))
        curvature = (facts.T * chance * (1 - chance)) @ facts + RIDGE * np.eye(len(names))
        weights += np.linalg.solve(curvature, facts.T @ (labels - chance) - RIDGE * weights)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def print_weights(sets: Sequence[Loaded]) -> None:
    hits = _examples(sets, [])
    prompts = [(evidence, kind != "everyday") for kind, evidence, _ in hits]
    with_subject = [(evidence, helped) for kind, evidence, helped in hits if kind != "everyday"]
    by_words = [(evidence, helped) for _, evidence, helped in _examples(sets, ["meaning"])]
    print("HAS_SUBJECT =", _fit(prompts, relevance.HAS_SUBJECT))
    print("WITH_MEANING =", _fit(with_subject, relevance.WITH_MEANING))
    print("BY_WORDS =", _fit(by_words, relevance.BY_WORDS))


if __name__ == "__main__":
    stores = [*coding.small_stores(), coding.coding_store(), coding.large_store(20_000)]
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(Path(folder), "serve", curate_sec=0).running() as server,
    ):
        print_weights(load(Client(port=server.port), stores))
