"""The sessions that a query's candidates belong to."""

import numpy as np

from loredb_storage.index.arrays import NO_POSITIONS, Mask, Positions, Scores, view
from loredb_storage.index.index import Index
from loredb_storage.index.postings import COUNT_BITS, COUNT_MASK
from loredb_storage.index.text import K1, TextQuery

NEIGHBOURS = np.array([-2, -1, 1, 2])  # offsets from a turn
SEQUEL = np.arange(1, 41)  # as far as an episode is followed
FACTS = 24  # for each candidate
# How many of each stream's best bring each of those along.
WITH_NEIGHBOURS = 20
WITH_SEQUEL = 2
WITH_FACTS = 3

SESSION_TERMS = 12  # of a query's terms, the rarest so many score sessions
COMMON_POSTINGS = 20_000  # such a word is in most sessions, and tells them apart too little
SESSION_B = 0.75  # BM25's length normalisation


class TurnOrder:
    """The turns of the candidates' sessions, in order. A *place* is an index into that order."""

    def __init__(self, index: Index, candidates: Positions, mask: Mask) -> None:
        self._positions = NO_POSITIONS  # by place
        self._sessions = NO_POSITIONS  # by place
        self._by_position = NO_POSITIONS  # the places, sorted by their positions
        if index.conversations:
            sessions = view(index.table.columns.session)
            ids = view(index.table.columns.id)
            wanted = np.unique(sessions[candidates]).tolist()
            self._positions = index.conversations.in_order(sessions, ids, wanted, mask)
            self._sessions = sessions[self._positions]
            self._by_position = self._positions.argsort()

    def around(self, best_first: Positions) -> Positions:
        """Return the neighbours of a stream's best, and the turns that follow its very best."""
        neighbours = self._step(best_first[:WITH_NEIGHBOURS], NEIGHBOURS)
        sequels = self._step(best_first[:WITH_SEQUEL], SEQUEL)
        return np.concatenate((neighbours, sequels))

    def numbers(self, positions: Positions) -> Positions:
        """Count each position's place in its session, from 1. One that is no turn gets zero."""
        places, is_turn = self._places(positions)
        session_starts = self._sessions.searchsorted(self._sessions[places])
        numbers = np.zeros(len(positions), np.int64)
        numbers[is_turn] = places - session_starts + 1
        return numbers

    def _step(self, positions: Positions, offsets: Positions) -> Positions:
        """Return the turns at each offset from each position, within its own session."""
        places, _ = self._places(positions)
        origins = places[:, None]
        reached = (origins + offsets).clip(0, max(len(self._positions) - 1, 0))
        same_session: Positions = reached[self._sessions[reached] == self._sessions[origins]]
        return self._positions[same_session]

    def _places(self, positions: Positions) -> tuple[Positions, Mask]:
        """Return the places of those positions that are turns here, and which ones they are."""
        if not len(self._positions):
            return NO_POSITIONS, np.zeros(len(positions), np.bool_)
        nearest = self._positions.searchsorted(positions, sorter=self._by_position)
        places = self._by_position.take(nearest, mode="clip")
        is_turn = self._positions[places] == positions
        return places[is_turn], is_turn


def facts_beside(index: Index, best_first: Positions, mask: Mask) -> Positions:
    """Find, for each of the best, the facts of its session that were written nearest to it."""
    sessions = view(index.table.columns.session)
    ids = view(index.table.columns.id)
    found = [NO_POSITIONS]
    for position in best_first[:WITH_FACTS].tolist():
        if postings := index.conversations.facts.lists.get(str(sessions[position])):
            facts = view(postings) >> COUNT_BITS
            facts = facts[mask[facts]]
            nearest_first = abs(ids[facts] - ids[position]).argsort()
            found.append(facts[nearest_first[:FACTS]])
    return np.concatenate(found)


def session_bm25(index: Index, words: TextQuery, visible: Mask, positions: Positions) -> Scores:
    """Score each position's session by BM25, as one text. A position without one gets zero."""
    sessions = view(index.table.columns.session)
    wanted = sessions[positions]
    scores = np.zeros(len(positions))
    if not (index.conversations and words.terms and wanted.any()):
        return scores
    session_count = len(index.table.summary.sessions)
    lengths = np.bincount(sessions, view(index.text.lengths) * visible, session_count)
    lengths[0] = 0  # which stands for no session
    documents = int(np.count_nonzero(lengths)) or 1
    norms = K1 * (1 - SESSION_B + SESSION_B * lengths[wanted] * documents / max(lengths.sum(), 1))
    for _, _, postings in words.terms[:SESSION_TERMS]:
        if len(postings) >= COMMON_POSTINGS:
            continue
        holders = view(postings) >> COUNT_BITS
        occurrences = (view(postings) & COUNT_MASK) * visible[holders]
        counts = np.bincount(sessions[holders], occurrences, session_count)
        counts[0] = 0
        frequency = np.count_nonzero(counts)
        idf = np.log(1 + (documents - frequency + 0.5) / (frequency + 0.5))
        scores += idf * (K1 + 1) * counts[wanted] / (counts[wanted] + norms)
    return scores
