"""A short walk along edges from a query's best candidates."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from loredb.internal.storage_pb2 import CandidatesResponse
from loredb.model.edge_kinds import COEXISTS, CONFLICTS, MENTIONS, SUPERSEDES
from loredb.model.ids import FIRST_INTERNAL_ID
from loredb.model.memories import is_true_at
from loredb.v1.record_pb2 import DIRECTION_BOTH
from loredb_storage.index.arrays import Mask, Positions, view
from loredb_storage.index.index import Index
from loredb_storage.ledger.view import Version, View
from loredb_storage.search.traversal import edges_of

HOPS = 2
MAX_EDGES = 8  # from each memory: a hub's edges say little about any one question
MAX_MENTIONS = 4  # and so does sharing an entity with many
MAX_STEPS = 32
MAX_CORRECTIONS = 4  # in a row, each of the one before


class Scope(NamedTuple):
    """The times of a walk, and the positions that it may use."""

    as_of: int
    valid_at: int | None
    allowed: Mask  # what may become a candidate
    standing: Mask  # what can supersede another, even if the filter leaves it out
    notes: Mask  # the current ones: a conflict holds only while both of its memories are


class Walk:
    """One query's walk in one index. It adds each link that it finds to the response."""

    def __init__(self, ledger: View, index: Index, scope: Scope, into: CandidatesResponse) -> None:
        self._ledger = ledger
        self._index = index
        self._scope = scope
        self._links = into.links
        self._reached: dict[int, int] = {}  # positions, by id
        self._corrections: set[tuple[int, int, str]] = set()  # newer id, older id and kind

    def run(self, seeds: Positions, candidates: Positions) -> Positions:
        """Return the positions that are near the seeds, or that correct any candidate."""
        ids = view(self._index.table.columns.id)
        self._add_neighbours(ids[seeds].tolist())
        self._add_corrections([*ids[candidates].tolist(), *self._reached])
        allowed = self._scope.allowed
        return np.array([each for each in self._reached.values() if allowed[each]], np.int64)

    def _add_neighbours(self, seed_ids: list[int]) -> None:
        """Go a few hops from the seeds, but no further from what only shares an entity."""
        level = list(dict.fromkeys(seed_ids))
        expanded = set(level)
        steps = 0
        for _ in range(HOPS):
            following = []
            for origin in level:
                if steps >= MAX_STEPS:
                    return
                for other, kind in self._neighbours(origin):
                    steps += 1
                    if self._admit(other, self._scope.allowed):
                        self._links.add(origin=origin, reached=other, kind=kind)
                        if kind != MENTIONS:
                            following.append(other)
            level = [other for other in dict.fromkeys(following) if other not in expanded]
            expanded.update(level)

    def _add_corrections(self, ids: list[int]) -> None:
        """Make a candidate of whatever replaces, amends or contradicts one.

        A long chain of replacements is followed for a few steps, and then leapt to its end.
        """
        level = list(dict.fromkeys(ids))
        checked = set(level)
        for _ in range(MAX_CORRECTIONS):
            following = []
            for origin in level:
                following += self._corrections_of(origin)
            level = [other for other in dict.fromkeys(following) if other not in checked]
            checked.update(level)
        if not level:
            return
        for origin in level:  # so that those are known to be replaced in their turn
            self._corrections_of(origin)
        self._leap_to_ends()

    def _corrections_of(self, origin: int) -> list[int]:
        """Add the corrections around a memory that are not known yet, and list their other ends."""
        others = []
        for link in self._index.links.around(origin, self._scope.as_of)[-MAX_EDGES:]:
            newer, older, kind = link
            other = newer if older == origin else older
            if kind == CONFLICTS and not (self._is_note(newer) and self._is_note(older)):
                continue
            if link not in self._corrections and self._admit(other, self._scope.standing):
                self._links.add(origin=older, reached=newer, kind=kind)
                others.append(other)
                self._corrections.add(link)
        return others

    def _leap_to_ends(self) -> None:
        """Link each memory in a chain of replacements to the newest of the chain that stands."""
        in_chains: set[int] = set()
        for newer, older, kind in self._corrections:
            if kind == SUPERSEDES:
                in_chains.update((newer, older))
        shortcuts: dict[int, int] = {}
        newest_by_end: dict[int, int | None] = {}
        for origin in sorted(in_chains):
            end = self._index.links.end_of_chain(origin, self._scope.as_of, shortcuts)
            if end not in newest_by_end:
                newest_by_end[end] = self._last_standing(end)
            newest = newest_by_end[end]
            is_known = (newest, origin, SUPERSEDES) in self._corrections
            if newest not in (None, origin) and not is_known:
                self._links.add(origin=origin, reached=newest, kind=SUPERSEDES)

    def _last_standing(self, memory_id: int) -> int | None:
        """Step back from the end of a chain, past what is deleted or hidden."""
        for _ in range(MAX_STEPS):
            if self._admit(memory_id, self._scope.standing):
                return memory_id
            version = self._version(memory_id)
            edges = self._ledger.edges(version) if version else []
            replaced = [edge.to_id for edge in edges if edge.kind == SUPERSEDES]
            if not replaced:
                break
            memory_id = replaced[-1]
        return None

    def _neighbours(self, memory_id: int) -> list[tuple[int, str]]:
        """List the ids next to a memory, each with MENTIONS if all that they share is an entity."""
        version = self._version(memory_id)
        if version is None:
            return []
        valid_at = self._scope.valid_at
        edges = edges_of(self._ledger, version, DIRECTION_BOTH, self._scope.as_of, entities=True)
        others: dict[int, str] = {}
        for other, edge, _ in islice(edges, MAX_EDGES):
            if other < FIRST_INTERNAL_ID:
                holds = valid_at is None or is_true_at(edge, valid_at)
                if holds and edge.kind not in (COEXISTS, CONFLICTS):
                    others[other] = ""
            elif (entity := self._version(other)) and entity.row.edges <= MAX_MENTIONS:
                others = {each.to_id: MENTIONS for each in self._ledger.edges(entity)} | others
        others.pop(memory_id, None)
        return list(others.items())[:MAX_EDGES]

    def _version(self, memory_id: int) -> Version | None:
        latest = self._ledger.latest(memory_id)
        return self._ledger.as_of(latest, self._scope.as_of) if latest else None

    def _position(self, memory_id: int) -> int | None:
        version = self._version(memory_id)
        return self._index.table.position_of(version.row.content_row) if version else None

    def _is_note(self, memory_id: int) -> bool:
        position = self._position(memory_id)
        return position is not None and bool(self._scope.notes[position])

    def _admit(self, memory_id: int, mask: Mask) -> bool:
        """Count a memory as reached if it is in a mask, and say whether it is."""
        position = self._position(memory_id)
        if position is None or not mask[position]:
            return False
        self._reached[memory_id] = position
        return True
