"""Recall's ranking stages, in the order in which they run.

A stage is a function that changes a `Ranking`, and makes no call to storage or to a model. Words
and meaning together give a score of at most 1, and the later stages add to that. The constants
were tuned coarsely on the sets in docs/recall.md, whose ablation shows what each stage earns.

To add a stage, write its function in this folder, list it below, and give it a row in
docs/recall.md. `explain` then shows whatever part it adds. If a request is to be able to turn it
off, also add a value to `RecallRequest.Stage` in memory.proto.

A stage before reading sees only the pool. If that lacks a fact about a memory, add a `Trait` or a
column to `CandidatesResponse` in storage.proto, and fill it in storage's search/context.py.
"""

from collections.abc import Callable

from loredb.v1.memory_pb2 import RecallRequest
from loredb_query.recall import relevance
from loredb_query.recall.ranking import Ranking, Shortlist
from loredb_query.recall.stages import (
    amendment,
    conflicts,
    dates,
    ending,
    fusion,
    graph,
    rerank,
    turns,
    weight,
)

# Each stage is listed with the value of `without` that turns it off, or else with this.
ALWAYS = None
Switch = RecallRequest.Stage | None

# These see every candidate, but only as the numbers in the pool.
BEFORE_READING: list[tuple[Callable[[Ranking], None], Switch]] = [
    (fusion.add_words_and_meaning, ALWAYS),  # either is turned off by not searching for it
    (relevance.estimate, ALWAYS),
    (graph.mark_superseded, ALWAYS),
    (graph.add_names, RecallRequest.STAGE_GRAPH),
    (turns.add_neighbours, RecallRequest.STAGE_NEIGHBOURS),
    (turns.add_session, RecallRequest.STAGE_SESSION),
    (turns.add_speaker, RecallRequest.STAGE_SPEAKER),
    (turns.add_detail, RecallRequest.STAGE_DETAIL),
    (dates.add_closeness, RecallRequest.STAGE_DATES),
    (graph.add_links, ALWAYS),  # a successor must take its predecessor's place in any case
    (weight.scale, ALWAYS),
    # The rest place one memory by another's finished score, so a new part belongs above.
    (ending.raise_endings, RecallRequest.STAGE_ENDING),
    (amendment.follow_edges, RecallRequest.STAGE_AMENDMENT),
    (conflicts.pair_up, ALWAYS),
]

# These see only the best few, but with their text, and leave them in order.
AFTER_READING: list[tuple[Callable[[Ranking, Shortlist], None], Switch]] = [
    (rerank.add_verdicts, RecallRequest.STAGE_RERANK),
    (amendment.follow_wording, RecallRequest.STAGE_AMENDMENT),
    (conflicts.put_newer_first, ALWAYS),
]


def rank(ranking: Ranking) -> None:
    """Run the stages that come before any memory is read."""
    turned_off = set(ranking.request.without)
    for stage, switch in BEFORE_READING:
        if switch not in turned_off:
            stage(ranking)


def reorder(ranking: Ranking, shortlist: Shortlist) -> None:
    """Run the stages that need the memories' text."""
    turned_off = set(ranking.request.without)
    for stage, switch in AFTER_READING:
        if switch not in turned_off:
            stage(ranking, shortlist)
