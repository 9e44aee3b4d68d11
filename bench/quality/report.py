"""The tables of docs/recall.md."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from bench.harness.tables import Row, table
from bench.quality.measure import RECIPES, STAGES, LoadedStore, firing, ranking

FIRING_HEADINGS = {
    "question": "Questions",
    "task": "Tasks",
    "right": "With the right memory",
    "everyday": "Everyday prompts",
    "off_topic": "Off-topic questions",
}
RELEVANCE_BOUNDS = (0, 0.08, 0.2, 0.4, 0.6, 0.8, 1)


def ranking_table(sets: Sequence[LoadedStore], *, ablate: bool, has_reranker: bool) -> str:
    """Compare the recipes. `ablate` adds a row for each stage whose absence changes anything."""
    results = {name: ranking(sets, **options) for name, options in RECIPES.items()}
    whole = results["LoreDB"]
    if not whole:
        return "No question has a relevant memory."
    if ablate:
        for stage in ("words", "meaning", *STAGES):
            if stage == "rerank" and not has_reranker:
                continue
            without = ranking(sets, without=[stage])
            if without != whole:
                results[f"LoreDB without {stage}"] = without
    answerable = sum(
        1 for loaded in sets for question in loaded.store.questions if question.relevant
    )
    rows = [_ranking_row(name, scores) for name, scores in results.items()]
    return table((f"{answerable} questions", *whole), rows)


def _ranking_row(name: str, scores: dict[str, float]) -> Row:
    cells = [
        f"{score:.0f}" if measure == "Tokens" else f"{score:.3f}"
        for measure, score in scores.items()
    ]
    return name, *cells


def firing_row(name: str, sets: Sequence[LoadedStore], asked: slice) -> Row:
    """Average over some stores how often their `asked` questions get an unprompted answer."""
    rates = [firing(loaded, loaded.store.questions[asked]) for loaded in sets]
    cells = [_percent([rate[kind] for rate in rates if kind in rate]) for kind in FIRING_HEADINGS]
    return name, *cells


def firing_table(rows: Sequence[Row]) -> str:
    """Make a table of rows from `firing_row`."""
    return table(("Store", *FIRING_HEADINGS.values()), rows)


def calibration_table(sets: Sequence[LoadedStore], asked: slice) -> str:
    """Show how often the first three hits were labelled relevant, by the relevance they claimed."""
    hits = []
    for loaded in sets:
        for question in loaded.store.questions[asked]:
            hits += loaded.hits(question, top_k=3)
    bands = {
        f"{low} to {high}": [
            is_relevant for record, is_relevant in hits if low <= record["relevance"] < high
        ]
        for low, high in pairwise(RELEVANCE_BOUNDS)
    }
    rows = [
        ("Hits", *(f"{len(band):,}" for band in bands.values())),
        ("Relevant", *map(_percent, bands.values())),
    ]
    return table(("Relevance", *bands), rows)


def _percent(values: Sequence[float]) -> str:
    """Give a mean as a percentage, or an empty cell if there are no values."""
    return f"{fmean(values):.0%}" if values else ""
