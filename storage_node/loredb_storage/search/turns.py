"""The sessions that a query's candidates belong to."""

import numpy as np

from loredb_storage.index.arrays import NO_POSITIONS, Mask, Positions, Scores, view
from loredb_storage.index.index import Index
from loredb_storage.index.postings import COUNT_BITS, COUNT_MASK
from loredb_storage.index.text import K1, TextQuery

NEIGHBOURS = np.array([-2, -1, 1, 2])
WITH_NEIGHBOURS = 20  # of each stream's best
SEQUEL = np.arange(1, 41)  # as far as an episode is followed
WITH_SEQUEL = 2
WITH_FACTS, FACTS = 3, 24
SESSION_TERMS = 12
COMMON_POSTINGS = 20_000  # such a word is in most sessions, and tells them apart too little
SESSION_B = 0.75


class Turns:
    def __init__(self, index: Index, candidates: Positions, mask: Mask) -> None:
        self._ordered = self._sessions = self._by_position = NO_POSITIONS
        if index.conversations:
            sessions, ids = view(index.table.columns.session), view(index.table.columns.id)
            wanted = np.unique(sessions[candidates]).tolist()
            self._ordered = index.conversations.in_order(sessions, ids, wanted, mask)
            self._sessions, self._by_position = sessions[self._ordered], self._ordered.argsort()

    def around(self, best_first: Positions) -> Positions:
        near = self._step(best_first[:WITH_NEIGHBOURS], NEIGHBOURS)
        return np.concatenate((near, self._step(best_first[:WITH_SEQUEL], SEQUEL)))

    def numbers(self, positions: Positions) -> Positions:
        """Each one's place in its session, from 1. Zero for one that is not a turn here."""
        numbers, (places, known) = np.zeros(len(positions), np.int64), self._places(positions)
        numbers[known] = places - self._sessions.searchsorted(self._sessions[places]) + 1
        return numbers

    def _step(self, positions: Positions, offsets: Positions) -> Positions:
        places = self._places(positions)[0][:, None]
        reached = (places + offsets).clip(0, max(len(self._ordered) - 1, 0))
        same_session: Positions = reached[self._sessions[reached] == self._sessions[places]]
        return self._ordered[same_session]

    def _places(self, positions: Positions) -> tuple[Positions, Mask]:
        if not len(self._ordered):
            return NO_POSITIONS, np.zeros(len(positions), np.bool_)
        nearest = self._ordered.searchsorted(positions, sorter=self._by_position)
        places = self._by_position.take(nearest, mode="clip")
        known = self._ordered[places] == positions
        return places[known], known


def facts_beside(index: Index, best_first: Positions, mask: Mask) -> Positions:
    """For each of the best, the facts of its session that were written nearest to it."""
    sessions, ids, found = (
        view(index.table.columns.session),
        view(index.table.columns.id),
        [NO_POSITIONS],
    )
    for position in best_first[:WITH_FACTS].tolist():
        if postings := index.conversations.facts.lists.get(str(sessions[position])):
            facts = view(postings) >> COUNT_BITS
            facts = facts[mask[facts]]
            found.append(facts[abs(ids[facts] - ids[position]).argsort()[:FACTS]])
    return np.concatenate(found)


def session_bm25(index: Index, words: TextQuery, visible: Mask, positions: Positions) -> Scores:
    """BM25 with each session as one text. Zero for a position without a session."""
    sessions = view(index.table.columns.session)
    wanted = sessions[positions]
    if not (index.conversations and words.terms and wanted.any()):
        return np.zeros(len(positions))
    count = len(index.table.summary.sessions)
    lengths = np.bincount(sessions, view(index.text.lengths) * visible, count)
    lengths[0] = 0
    documents, scores = int(np.count_nonzero(lengths)) or 1, np.zeros(len(positions))
    norms = K1 * (1 - SESSION_B + SESSION_B * lengths[wanted] * documents / max(lengths.sum(), 1))
    for _, postings in words.terms[:SESSION_TERMS]:
        if len(postings) < COMMON_POSTINGS:
            held = view(postings) >> COUNT_BITS
            counts = np.bincount(
                sessions[held], (view(postings) & COUNT_MASK) * visible[held], count
            )
            counts[0] = 0
            frequency = np.count_nonzero(counts)
            idf = np.log(1 + (documents - frequency + 0.5) / (frequency + 0.5))
            scores += idf * (K1 + 1) * counts[wanted] / (counts[wanted] + norms)
    return scores
