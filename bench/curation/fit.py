"""Fits the weights in curation/verdicts.py to the tuning pairs, and prints them."""

import numpy as np

from bench.curation.pairs import TUNING, read_pairs
from loredb_query.config import DEFAULT_EMBEDDER, QueryConfig
from loredb_query.language.statements import Statement
from loredb_query.language.verdicts import WORTH_LISTING, features
from loredb_query.models.files import ModelFiles
from loredb_query.models.onnx import OnnxEmbedder

PENALTY, FOLDS = 0.7, 10
Table = np.typing.NDArray[np.float64]


def fit(rows: Table, labels: Table) -> Table:
    weights, ridge = np.zeros(rows.shape[1]), PENALTY * np.eye(rows.shape[1])
    for _ in range(25):
        chances = 1 / (1 + np.exp(-rows @ weights))
        slope = rows.T @ (chances - labels) + ridge @ weights
        weights -= np.linalg.solve(rows.T * (chances * (1 - chances)) @ rows + ridge, slope)
    return weights


def main() -> None:
    model, pairs = (
        OnnxEmbedder(ModelFiles(DEFAULT_EMBEDDER, lambda: None), QueryConfig()),
        read_pairs(TUNING),
    )
    described, kinds = [], []
    for pair in pairs:
        a, b = (each[0] / np.linalg.norm(each[0]) for each in model.embed_texts(pair[1:]))
        compared = Statement(pair.older), Statement(pair.newer), float(a @ b)
        if compared[0].gist != compared[1].gist:
            described.append(features(*compared))
            kinds.append(pair.label)
    rows = np.array([list(each.values()) for each in described], float)
    labels, folds = (np.array(kinds) == "replacement").astype(float), np.arange(len(rows)) % FOLDS
    odds = np.zeros(len(rows))
    for fold in range(FOLDS):
        odds[folds == fold] = rows[folds == fold] @ fit(rows[folds != fold], labels[folds != fold])
    listed = 1 / (1 + np.exp(-odds)) >= WORTH_LISTING
    for kind in dict.fromkeys(kinds):
        print(f"# cross-validated, {listed[np.array(kinds) == kind].mean():.0%} listed: {kind}")
    print("WEIGHTS =", dict(zip(described[0], fit(rows, labels).round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()
