"""Candidates for `recall`: the streams' best, what surrounds them, and the facts about each.

Storage gathers and measures. What any of it is worth is for the query node to say.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller
from loredb.model.collections import ENTITIES
from loredb.model.ids import ROW_BITS, locator_base
from loredb.model.limits import MAX_TIME
from loredb.model.vectors import Floats
from loredb.rpc.messages import optional
from loredb.v1.record_pb2 import Filter
from loredb_storage.index.arrays import NO_POSITIONS, Mask, Positions, view
from loredb_storage.index.index import Index
from loredb_storage.index.selection import Selection
from loredb_storage.index.text import K1, Statistics, TextQuery
from loredb_storage.index.vectors import VectorSpace, unit
from loredb_storage.index.vocabulary import Wording
from loredb_storage.ledger.log import Log
from loredb_storage.search.streams import Search
from loredb_storage.search.turns import TurnOrder, facts_beside, session_bm25
from loredb_storage.search.walk import Scope, Walk

MAX_TERMS = 64  # of a long prompt, the rarest are used
BY_NAMES = 20  # candidates that match by their tags, source or key
IN_SPAN = 20  # candidates from each stream that occurred in the request's span
SEEDS_OF_WALK = 3  # from each stream
SPEAKER_SAMPLE = 256  # turns that show what is typical of a speaker
_COLLECTION_BITS = 21  # what 31 bits leave beside the 10 of a shard's number
MAX_NAMES_SCORE = 2


class _Query(NamedTuple):
    """The request as it applies to one index."""

    terms: list[str]  # those of its text, whether or not any memory has them
    words: TextQuery
    names: TextQuery
    space: VectorSpace | None
    vector: Floats | None
    spoken: Mask | None  # the turns of the speakers whom it names, if it names any


class ContextSearch(Search):
    """One Candidates request that has a Context."""

    def __init__(
        self, request: st.CandidatesRequest, caller: Caller, log: Log, plans: Counter[str]
    ) -> None:
        super().__init__(request, caller, log, plans)
        self._context = request.context
        self._name_terms = self._tokenizer.query_terms(self._context.names)
        self._wordings: dict[Index, Wording] = {}  # from when each is counted until it is gathered
        # These three are pooled over the indexes.
        self._words = Statistics()
        self._names = Statistics()
        self._records = 0

    def pool_statistics(self, index: Index) -> None:
        """Count an index in. Every index comes here first, so that their scores can be compared."""
        visible = self._visible(index)
        key = self._view_key(index)
        wording = self._wordings[index] = self._wording(index)
        self._words.add(wording.text.statistics(wording.terms, visible, key))
        if index.names.postings.lists.keys() & self._name_terms:
            self._names.add(index.names.statistics(self._name_terms, visible, key))
        self._records += int(np.count_nonzero(visible))
        self._names.documents = self._records

    def gather(self, index: Index, into: st.CandidatesResponse) -> None:
        """Find an index's candidates, and add them with every column."""
        visible = self._visible(index)
        now = self._log.now() if self._as_of is None else self._as_of
        allowed, current = self._allowed(index, visible, now)
        query = self._query(index, visible)
        if self._context.words_only:
            best = query.words.top(self._select(index, allowed)).positions
            _add_word_ranking(index, best, into.best_by_words)
            return

        rankings = self._rankings(index, query, allowed)
        positions = np.unique(np.concatenate(rankings))
        turns = TurnOrder(index, positions, visible)
        if self._context.turns and index.conversations:
            around = np.concatenate([turns.around(best) for best in rankings])
            positions = np.union1d(positions, around[allowed[around]])
        if self._context.turns and index.conversations.facts.lists:
            facts = [facts_beside(index, best, allowed) for best in rankings]
            positions = np.union1d(positions, np.concatenate(facts))
        if index.links.count or index.collection.beside(ENTITIES):
            walk = Walk(self._log.view, index, self._scope(index, visible, allowed, now), into)
            positions = np.union1d(positions, walk.run(self._seeds(rankings), positions))

        self._identify(index, positions, self._select(index, allowed), into)
        self._describe_matches(index, positions, query, into)
        _describe_circumstances(index, positions, turns, query.spoken, current, into)
        into.session_bm25.extend(session_bm25(index, query.words, visible, positions).tolist())
        into.records = self._records

    def _allowed(self, index: Index, visible: Mask, now: int) -> tuple[Mask, Mask]:
        """Mark what may be a candidate, and which of that is current."""
        table = index.table
        matching = index.matching(visible, self._where)
        if not table.summary.all_searched:
            matching = matching & (view(table.columns.searched) > 0)
        if not (self._context.current_only and table.summary.any_ended):
            return matching, matching
        current = table.not_ended(matching, now)
        # What has been superseded is let in, as a question in its words should find the new one.
        ended = np.flatnonzero(matching & ~current)
        allowed = current.copy()
        allowed[ended] = np.isin(view(table.columns.id)[ended], index.links.superseded)
        return allowed, current

    def _query(self, index: Index, visible: Mask) -> _Query:
        text, terms = self._wordings.pop(index)
        words = text.query(terms, self._words, self._request.bm25_b)
        names = index.names.query(self._name_terms, self._names, b=0)
        del words.terms[MAX_TERMS:]
        del names.terms[MAX_TERMS:]
        space = self._space(index)
        vector = self._vector
        spoken = None
        if index.conversations:
            spoken = index.conversations.spoken_by_those_named(self._context.speakers, visible)
        if space and vector is not None and spoken is not None:
            vector = _without_the_speaker(vector, space, spoken)
        return _Query(terms, words, names, space, vector, spoken)

    def _rankings(self, index: Index, query: _Query, allowed: Mask) -> list[Positions]:
        """List the best by words and by vector, the same within any span, and the best by names."""
        context = self._context
        by_words = None
        if context.HasField("best_by_words"):
            by_words = _positions_in(context.best_by_words, index, allowed)
        rankings = self._streams(query, self._select(index, allowed), by_words)
        if context.HasField("span_start"):
            times = view(index.table.columns.true_from)
            in_span = allowed & (times >= context.span_start) & (times < context.span_end)
            rankings += self._streams(query, self._select(index, in_span, IN_SPAN))
        if query.names.terms:
            rankings.append(query.names.top(self._select(index, allowed, BY_NAMES)).positions)
        return rankings

    def _streams(
        self, query: _Query, selection: Selection, by_words: Positions | None = None
    ) -> list[Positions]:
        if by_words is None:
            by_words = query.words.top(selection).positions
        rankings = [by_words]
        if query.space and query.vector is not None:
            rankings.append(self._nearest(query.space, query.vector, selection).positions)
        return rankings

    def _seeds(self, rankings: list[Positions]) -> Positions:
        """Choose where the walk starts. Without `names`, it only looks for corrections."""
        if not self._context.names:
            return NO_POSITIONS
        return np.concatenate([best[:SEEDS_OF_WALK] for best in rankings])

    def _scope(self, index: Index, visible: Mask, allowed: Mask, now: int) -> Scope:
        table = index.table
        as_of = MAX_TIME if self._as_of is None else self._as_of
        valid_at = optional(self._where, "valid_at")
        standing = table.matching(visible, Filter(valid_at=valid_at))
        notes = table.matching(standing, Filter(notes=True))
        if self._context.current_only:
            notes = table.not_ended(notes, now)
        return Scope(as_of, valid_at, allowed, standing, notes)

    def _describe_matches(
        self, index: Index, positions: Positions, query: _Query, into: st.CandidatesResponse
    ) -> None:
        """Add the columns that say how well each candidate matches the request."""
        bm25, matched_idf = query.words.scores(positions)
        into.bm25.extend(bm25.tolist())

        # A word that no memory has counts against coverage, as the rarest of all.
        frequencies = sorted(self._words.frequencies[term] for term in query.terms)
        whole_idf = sum(self._words.idf(frequency or 1) for frequency in frequencies)
        coverage = matched_idf / whole_idf if whole_idf > 0 else matched_idf
        into.coverage.extend(coverage.tolist())

        _, names_idf = query.names.scores(positions)
        unique_idf = self._names.idf(1) if query.names.terms else K1
        into.names.extend(np.minimum(names_idf / unique_idf, MAX_NAMES_SCORE).tolist())

        lengths = view(index.text.lengths)[positions] / self._words.mean_length
        into.lengths.extend(lengths.tolist())

        if query.space and query.vector is not None:
            into.similarities.extend(query.space.similarities(query.vector, positions).tolist())
        else:
            into.similarities.extend([np.nan] * len(positions))


def _add_word_ranking(index: Index, best: Positions, into: st.WordRanking) -> None:
    base = locator_base(index.shard, index.collection.number)
    rows = view(index.table.columns.content_row)[best]
    into.locators.extend([base | row for row in rows.tolist()])


def _positions_in(ranking: st.WordRanking, index: Index, allowed: Mask) -> Positions:
    """Find, in order, those of a ranking that are in this index and are allowed."""
    if not len(allowed):
        return NO_POSITIONS
    locators = np.asarray(ranking.locators)
    base = locator_base(index.shard, index.collection.number)
    wanted = (locators[locators >> ROW_BITS == base >> ROW_BITS] - base).astype(np.int64)
    rows = view(index.table.columns.content_row)
    positions = np.minimum(rows.searchsorted(wanted), len(rows) - 1)
    found: Positions = positions[(rows[positions] == wanted) & allowed[positions]]
    return found


def _describe_circumstances(
    index: Index,
    positions: Positions,
    turns: TurnOrder,
    spoken: Mask | None,
    current: Mask,
    into: st.CandidatesResponse,
) -> None:
    """Add each candidate's time, session, place in that session, and traits."""
    columns = index.table.columns
    traits = view(index.conversations.traits)[positions]
    if spoken is not None:
        is_turn = (traits & st.TRAIT_TURN) > 0
        traits[is_turn & ~spoken[positions]] += st.TRAIT_OTHER_SPEAKER
    traits[~current[positions]] += st.TRAIT_ENDED
    # A session's number is its table's own, so the upper half tells tables apart.
    sessions = view(columns.session)[positions].astype(np.int64)
    table_number = (index.shard << _COLLECTION_BITS) ^ index.collection.number
    sessions[sessions > 0] += table_number << 32
    into.times.extend(view(columns.true_from)[positions].tolist())
    into.sessions.extend(sessions.tolist())
    into.turns.extend(turns.numbers(positions).tolist())
    into.traits.extend(traits.tolist())


def _without_the_speaker(question: Floats, space: VectorSpace, spoken: Mask) -> Floats:
    """Take out of a question's vector what is typical of the speakers whom it names.

    A name pulls a question towards all that its owner says. This leaves what it asks about.
    """
    theirs = np.flatnonzero(spoken)
    sample = theirs[:: len(theirs) // SPEAKER_SAMPLE + 1]
    typical = unit(space.total(sample))
    return unit(question - (question @ typical) * typical)
