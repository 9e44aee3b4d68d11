"""The candidates in order, with all that is known of each before its text is read."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, compress, product
from math import isnan

import numpy as np
from numpy.typing import NDArray

from loredb.model.edge_kinds import AMENDS, CONFLICTS, REVERTS, SUPERSEDES
from loredb.model.weights import importance_of
from loredb.v1.memory_pb2 import LeftOut, RecallRequest
from loredb.v1.record_pb2 import Memory
from loredb.v1.storage_pb2 import TRAIT_ASKS, TRAIT_ENDED
from loredb_query.language.replacement import mentions, replaced_names
from loredb_query.recall import relevance
from loredb_query.recall.endings import find_conclusions, find_ending
from loredb_query.recall.pool import Pool
from loredb_query.recall.question import Question
from loredb_query.recall.stages import score, total

ENDING = 0.65  # of its opening's score
CONCLUSION, CONCLUSION_STEP = 0.99, 0.03  # the same for a session's facts, each a step lower
ON_THE_WAY = 0.7  # of their own, for the turns that led to those facts: many are wrong guesses
RERANK = 0.5
AMENDABLE, AMENDMENT = 20, 0.02


class Ranking:
    def __init__(self, pool: Pool, question: Question, request: RecallRequest) -> None:
        self.pool, self._request = pool, request
        without = set(request.without)
        if request.filter.notes:  # each stands alone, and its session's others are on other things
            without.add(RecallRequest.STAGE_ENDING)
        self.parts = score(pool, question, request.fusion == RecallRequest.FUSION_RANK, without)
        self.scores = total(self.parts)
        match = self.parts["words"] + self.parts.get("meaning", 0)
        self.evidence = relevance.evidence(pool, question, match)
        self.relevance = relevance.relevance(self.evidence)
        self._superseded = set(compress(pool.ids, pool.having(TRAIT_ENDED)))
        self.conflicts: dict[int, list[int]] = defaultdict(list)
        for link in pool.found.links:
            if link.kind == SUPERSEDES and link.origin in pool.index_of:
                self._superseded.add(link.origin)
                if link.reached in pool.index_of:
                    self._inherit(pool.index_of[link.origin], [pool.index_of[link.reached]])
        if "neighbours" in self.parts:  # an answer helps as much as its question matches
            before = pool.turn_at(-1)
            answers = (before >= 0) & pool.having(TRAIT_ASKS)[before]
            passed_on = relevance.INHERITED * self.relevance[before] * answers
            self.relevance = np.maximum(self.relevance, passed_on)
        if any(pool.found.sessions[:]) and RecallRequest.STAGE_ENDING not in without:
            self._add_ending()
        for link in pool.found.links if RecallRequest.STAGE_AMENDMENT not in without else ():
            older, newer = pool.index_of.get(link.origin), pool.index_of.get(link.reached)
            if older is not None and newer is not None and link.kind in (AMENDS, REVERTS):
                self._put_before(newer, older)
                self._inherit(older, [newer])
        self._add_conflicts()

    def candidates(self) -> Iterator[tuple[int, LeftOut.Reason | None]]:
        """Best first, each with the reason to leave it out, if there is one already."""
        request, ids = self._request, self.pool.ids
        excluded, per_session = set(request.exclude_ids), Counter[int]()
        likely = self._likely()
        # Of two equal matches, the newer is more likely to be true.
        for index in np.lexsort((np.array(ids), self.scores))[::-1].tolist():
            session = self.pool.found.sessions[index] if request.max_per_session else 0
            if ids[index] in excluded:
                yield index, LeftOut.REASON_EXCLUDED
            elif ids[index] in self._superseded:
                yield index, LeftOut.REASON_SUPERSEDED
            elif not likely[index]:
                yield index, LeftOut.REASON_UNLIKELY
            elif session and per_session[session] >= request.max_per_session:
                yield index, LeftOut.REASON_SESSION_CAP
            else:
                per_session[session] += 1
                yield index, None

    def _likely(self) -> NDArray[np.bool_]:
        """Say which candidates may be given. Only `unprompted` rules any out."""
        if not self._request.unprompted:
            return np.ones(len(self.relevance), np.bool_)
        if not self._request.filter.notes:
            return self.relevance >= relevance.WORTH_SPEAKING
        is_current = [each not in self._superseded for each in self.pool.ids]
        chances = np.where(is_current, self.relevance, 0)
        return relevance.worth_interrupting(chances, self.pool.column("sessions"))

    def add_reranking(self, indices: list[int], verdicts: list[float]) -> None:
        """Only ever raises a score, so the memories that were not read stay behind."""
        part, given = np.zeros(len(self.scores)), np.array(verdicts)
        part[indices] = RERANK * (given - given.min()) / (np.ptp(given) or 1)
        self.parts["rerank"] = part
        self.scores = self.scores + part

    def add_amendments(self, records: list[Memory]) -> None:
        """A memory that says what it replaces goes before the older ones that name that."""
        index_of, considered = self.pool.index_of, records[:AMENDABLE]
        names = {record.id: replaced_names(record.data) for record in considered}
        for newer in considered:
            for name, older in product(names[newer.id], considered):
                if (
                    _when(older) < _when(newer)
                    and mentions(older.data, name)
                    and name not in names[older.id]
                ):
                    self._put_before(index_of[newer.id], index_of[older.id])
        if "amendment" in self.parts:
            records.sort(key=lambda record: -self.scores[index_of[record.id]])

    def annotate(self, record: Memory, index: int) -> None:
        record.score, record.relevance = self.scores[index], self.relevance[index]
        if not self._request.explain:
            return
        explain, found = record.explain, self.pool.found
        explain.score, explain.weight, explain.recency_factor = (
            record.score,
            found.weights[index],
            1,
        )
        explain.importance, explain.confidence = importance_of(record), record.confidence
        explain.lexical, explain.semantic = (
            found.bm25[index] > 0,
            not isnan(found.similarities[index]),
        )
        if explain.lexical:
            explain.bm25 = found.bm25[index]
        if explain.semantic:
            explain.similarity = found.similarities[index]
        for shown, columns in ((explain.parts, self.parts), (explain.evidence, self.evidence)):
            shown.update({name: c[index] for name, c in columns.items() if not isnan(c[index])})

    def _add_conflicts(self) -> None:
        """Many are false alarms, so only the best hit brings its other half along."""
        index_of, best = self.pool.index_of, int(self.scores.argmax())
        for link in (link for link in self.pool.found.links if link.kind == CONFLICTS):
            if not self._superseded.isdisjoint((link.origin, link.reached)):
                continue
            self.conflicts[link.origin].append(link.reached)
            self.conflicts[link.reached].append(link.origin)
            older, newer = index_of.get(link.origin), index_of.get(link.reached)
            if older is not None and newer is not None and best in (older, newer):
                self._raise(older + newer - best, self.scores[best] - AMENDMENT)
                self._inherit(best, [older, newer])

    def order_conflicts(self, records: list[Memory]) -> None:
        """Where both of a pair are in an answer, the newer takes the better place."""
        for one, other in combinations(range(len(records)), 2) if self.conflicts else ():
            first, second = records[one], records[other]
            if second.id in self.conflicts.get(first.id, ()) and _when(first) < _when(second):
                above, below = (self.pool.index_of[each.id] for each in (first, second))
                lead = self.scores[above] - self.scores[below]
                self._add(below, lead)
                self._add(above, -lead)
                records[one], records[other] = second, first

    def _add_ending(self) -> None:
        scores, raised = self.scores, self.scores.copy()
        for hit, facts in find_conclusions(self.pool, scores):
            sessions = self.pool.column("sessions")
            raised[(sessions == sessions[hit]) & (self.pool.turns > 0) & (scores > 0)] *= ON_THE_WAY
            raised[hit] = scores[hit]
            shares = CONCLUSION - CONCLUSION_STEP * np.arange(len(facts))
            raised[facts] = np.maximum(raised[facts], shares * scores[hit])
            self._inherit(hit, facts)
        if ending := find_ending(self.pool, scores):
            opening, closing = ending
            raised[closing] = np.maximum(raised[closing], ENDING * scores[opening])
            self._inherit(opening, closing)
        self.parts["ending"], self.scores = raised - scores, raised

    def _put_before(self, newer: int, older: int) -> None:
        self._raise(newer, self.scores[older] + AMENDMENT)

    def _raise(self, index: int, least: float) -> None:
        self._add(index, max(least - self.scores[index], 0))

    def _add(self, index: int, gain: float) -> None:
        self.parts.setdefault("amendment", np.zeros(len(self.scores)))[index] += gain
        self.scores[index] += gain

    def _inherit(self, origin: int, heirs: list[int]) -> None:
        passed_on = relevance.INHERITED * self.relevance[origin]
        self.relevance[heirs] = np.maximum(self.relevance[heirs], passed_on)


def _when(record: Memory) -> tuple[int, int]:
    return record.occurred_at or record.created, record.id
