"""The tables of docs/recall.md."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bench.harness.tables import Row, table
from bench.quality.measure import RECIPES, STAGES, Loaded, firing, ranking

KINDS = {"question": "Questions", "task": "Tasks", "right": "With the right memory"}
KINDS |= {"everyday": "Everyday prompts", "off_topic": "Off-topic questions"}
BANDS = (0, 0.08, 0.2, 0.4, 0.6, 0.8, 1)


def ranking_table(sets: Sequence[Loaded], ablate: bool, reranking: bool) -> str:
    results = {name: ranking(sets, **options) for name, options in RECIPES.items()}
    if not (whole := results["LoreDB"]):
        return "No question has a relevant memory."
    stages = [stage for stage in ("words", "meaning", *STAGES) if reranking or stage != "rerank"]
    for stage in stages if ablate else ():
        if (without := ranking(sets, without=[stage])) != whole:
            results[f"LoreDB without {stage}"] = without
    rows = [
        (
            name,
            *(f"{value:.0f}" if key == "Tokens" else f"{value:.3f}" for key, value in row.items()),
        )
        for name, row in results.items()
    ]
    questions = sum(bool(q.relevant) for each in sets for q in each.store.questions)
    return table((f"{questions} questions", *whole), rows)


def firing_row(name: str, sets: Sequence[Loaded], step: slice = slice(None)) -> Row:
    rates = [firing(each, each.store.questions[step]) for each in sets]
    known = ([rate[kind] for rate in rates if kind in rate] for kind in KINDS)
    return name, *(f"{np.mean(values):.0%}" if values else "" for values in known)


def firing_table(rows: Sequence[Row]) -> str:
    return table(("Store", *KINDS.values()), rows)


def calibration_table(sets: Sequence[Loaded], step: slice) -> str:
    """How often the first three hits were labelled relevant, by the relevance that they claimed."""
    claimed, helped = np.array(
        [
            (record["relevance"], each.labels[record["id"]] in question.relevant)
            for each in sets
            for question in each.store.questions[step]
            for record in each.ask(question, top_k=3)["records"]
        ]
    ).T
    bands = [(claimed >= low) & (claimed < high) for low, high in pairwise(BANDS)]
    rows = [
        ("Hits", *(f"{band.sum():,}" for band in bands)),
        ("Relevant", *(f"{helped[band].mean():.0%}" if band.any() else "" for band in bands)),
    ]
    return table(("Relevance", *(f"{low} to {high}" for low, high in pairwise(BANDS))), rows)
