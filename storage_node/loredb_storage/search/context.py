"""Candidates for `recall`: the streams' best, what surrounds them, and the facts about each.

Storage gathers and measures. What any of it is worth is for the query node to say.
"""

from collections import Counter

import numpy as np

from loredb.model.access import Caller
from loredb.model.collections import ENTITIES
from loredb.model.limits import MAX_TIME
from loredb.model.vectors import Floats
from loredb.v1 import storage_pb2 as st
from loredb.v1.record_pb2 import Filter
from loredb_storage.index.arrays import NO_POSITIONS, Mask, Positions, view
from loredb_storage.index.index import Index
from loredb_storage.index.text import K1, Statistics, TextQuery
from loredb_storage.index.tokenizer import query_terms
from loredb_storage.index.vectors import VectorSpace, unit
from loredb_storage.ledger.log import Log
from loredb_storage.search.streams import Search
from loredb_storage.search.turns import Turns, facts_beside, session_bm25
from loredb_storage.search.walk import Walk

MAX_TERMS = 64  # of a long prompt, the rarest are used
NAMED = IN_SPAN = 20  # candidates from each of those sources
SEEDS_OF_WALK = 3  # from each stream
SPEAKER_SAMPLE = 256


class ContextSearch(Search):
    def __init__(
        self, request: st.CandidatesRequest, caller: Caller, log: Log, plans: Counter[str]
    ) -> None:
        super().__init__(request, caller, log, plans)
        self._context = request.context
        self._name_terms = query_terms(self._context.names)
        self._words, self._names, self._records = Statistics(), Statistics(), 0

    def pool_statistics(self, index: Index) -> None:
        """Call it for every index first, so that their scores can be compared."""
        visible, key = self._visible(index), self._view_key(index)
        self._words.add(index.text.statistics(self._terms, visible, key))
        if index.names.postings.lists.keys() & self._name_terms:
            self._names.add(index.names.statistics(self._name_terms, visible, key))
        self._records += int(np.count_nonzero(visible))
        self._names.documents = self._records

    def gather(self, index: Index, into: st.CandidatesResponse) -> None:
        context, table, visible = self._context, index.table, self._visible(index)
        mask = index.matching(visible, self._where)
        if not table.summary.all_searched:
            mask = mask & (view(table.columns.searched) > 0)
        current = mask
        now = self._log.now() if self._as_of is None else self._as_of
        if context.current_only and table.summary.any_ended:
            current = table.not_ended(mask, now)
            # A question in the old memory's words should find the new one.
            ended, mask = np.flatnonzero(mask & ~current), current.copy()
            mask[ended] = np.isin(view(table.columns.id)[ended], index.links.superseded)
        words = index.text.query(self._terms, self._words, self._request.bm25_b)
        names = index.names.query(self._name_terms, self._names, b=0)
        del words.terms[MAX_TERMS:], names.terms[MAX_TERMS:]
        space, vector, spoken = self._space(index), self._vector, None
        if index.conversations:
            spoken = index.conversations.spoken_by_those_named(context.speakers, visible)
        if space and vector is not None and spoken is not None:
            vector = _without_the_speaker(vector, space, spoken)

        def streams(within: Mask, limit: int = 0) -> list[Positions]:
            selection = self._select(index, within, limit)
            found = [words.top(selection).positions]
            if space and vector is not None:
                found.append(self._nearest(space, vector, selection).positions)
            return found

        ranked = streams(mask)
        if context.HasField("span_start"):
            times = view(table.columns.true_from)
            in_span = mask & (times >= context.span_start) & (times < context.span_end)
            ranked += streams(in_span, IN_SPAN)
        if names.terms:
            ranked.append(names.top(self._select(index, mask, NAMED)).positions)
        positions = np.unique(np.concatenate(ranked))
        turns = Turns(index, positions, visible)
        if context.turns and index.conversations:
            around = np.concatenate([turns.around(best) for best in ranked])
            positions = np.union1d(positions, around[mask[around]])
        if context.turns and index.conversations.facts.lists:
            facts = [facts_beside(index, best, mask) for best in ranked]
            positions = np.union1d(positions, np.concatenate(facts))
        if index.links.count or index.collection.beside(ENTITIES):
            seeds = [best[:SEEDS_OF_WALK] for best in ranked] if context.names else [NO_POSITIONS]
            valid_at = self._where.valid_at if self._where.HasField("valid_at") else None
            standing = table.matching(visible, Filter(valid_at=valid_at))
            as_of = MAX_TIME if self._as_of is None else self._as_of
            notes = table.matching(standing, Filter(notes=True))
            if context.current_only:
                notes = table.not_ended(notes, now)
            walk = Walk(self._log.view, index, as_of, valid_at, standing, notes, mask)
            positions = np.union1d(positions, walk.run(np.concatenate(seeds), positions, into))

        self._identify(index, positions, self._select(index, mask), into)
        self._describe_words(index, positions, words, names, into)
        unknown = np.full(len(positions), np.nan)
        cosines = space.similarities(vector, positions) if space and vector is not None else unknown
        into.similarities.extend(cosines.tolist())
        self._describe_turns(index, positions, turns, spoken, current, into)
        into.session_bm25.extend(session_bm25(index, words, visible, positions).tolist())
        into.records = self._records

    def _describe_words(
        self,
        index: Index,
        positions: Positions,
        words: TextQuery,
        names: TextQuery,
        into: st.CandidatesResponse,
    ) -> None:
        bm25, matched = words.scores(positions)
        # A word that no memory has counts against coverage, as the rarest of all.
        frequencies = sorted(self._words.frequencies[term] for term in self._terms)
        whole = sum(self._words.idf(frequency or 1) for frequency in frequencies)
        into.bm25.extend(bm25.tolist())
        into.coverage.extend((matched / whole if whole > 0 else matched).tolist())
        unique = self._names.idf(1) if names.terms else K1
        into.names.extend(np.minimum(names.scores(positions)[1] / unique, 2).tolist())
        into.lengths.extend(
            (view(index.text.lengths)[positions] / self._words.mean_length).tolist()
        )

    @staticmethod
    def _describe_turns(
        index: Index,
        positions: Positions,
        turns: Turns,
        spoken: Mask | None,
        current: Mask,
        into: st.CandidatesResponse,
    ) -> None:
        columns, traits = index.table.columns, view(index.conversations.traits)[positions]
        if spoken is not None:
            traits[(traits > 0) & ~spoken[positions]] += st.TRAIT_OTHER_SPEAKER
        traits[~current[positions]] += st.TRAIT_ENDED
        sessions = view(columns.session)[positions].astype(np.int64)
        sessions[sessions > 0] += (index.shard << 21 ^ index.collection.number) << 32
        into.times.extend(view(columns.true_from)[positions].tolist())
        into.sessions.extend(sessions.tolist())
        into.turns.extend(turns.numbers(positions).tolist())
        into.traits.extend(traits.tolist())


def _without_the_speaker(question: Floats, space: VectorSpace, spoken: Mask) -> Floats:
    """A name pulls a question towards all that its owner says. This leaves what it asks about."""
    theirs = np.flatnonzero(spoken)
    typical = unit(space.total(theirs[:: len(theirs) // SPEAKER_SAMPLE + 1]))
    return unit(question - (question @ typical) * typical)
