"""What `explain` adds to an answer: how each record was scored, and what was left out."""

from collections.abc import Mapping, Sequence
from math import isnan

from loredb.model.weights import importance_of
from loredb.v1.memory_pb2 import LeftOut
from loredb.v1.record_pb2 import Explanation, Memory
from loredb_query.recall.pool import Scores
from loredb_query.recall.ranking import Ranking
from loredb_query.recall.selection import Omission

MAX_LEFT_OUT = 20


def explain_record(record: Memory, ranking: Ranking, index: int) -> None:
    """Fill in `explain` of a record that has its score."""
    found = ranking.pool.found
    explain = record.explain
    explain.score = record.score
    explain.weight = found.weights[index]
    explain.recency_factor = 1  # age plays no part in recall
    explain.importance = importance_of(record)
    explain.confidence = record.confidence
    explain_match(explain, found.bm25[index], found.similarities[index])
    explain.parts.update(_row(ranking.parts, index))
    explain.evidence.update(_row(ranking.evidence, index))


def explain_match(explain: Explanation, bm25: float, similarity: float) -> None:
    """Record whether a memory matched by words and by a vector, and with what raw scores."""
    explain.lexical = bm25 > 0
    if explain.lexical:
        explain.bm25 = bm25
    explain.semantic = not isnan(similarity)
    if explain.semantic:
        explain.similarity = similarity


def explain_omissions(
    ranking: Ranking, left_out: Sequence[Omission], min_score: float
) -> list[LeftOut]:
    """Describe the best of the candidates that were left out, of those that reach `min_score`."""
    best_first = sorted(left_out, key=lambda omission: -ranking.scores[omission[0]])
    return [
        LeftOut(
            id=ranking.pool.ids[index],
            reason=reason,
            score=ranking.scores[index],
            relevance=ranking.relevance[index],
        )
        for index, reason in best_first[:MAX_LEFT_OUT]
        if ranking.scores[index] >= min_score
    ]


def _row(columns: Mapping[str, Scores], index: int) -> dict[str, float]:
    return {name: column[index] for name, column in columns.items() if not isnan(column[index])}
