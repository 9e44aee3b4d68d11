"""A short walk along edges from a query's best candidates."""

from itertools import islice

import numpy as np

from loredb.model.edge_kinds import COEXISTS, CONFLICTS, MENTIONS, SUPERSEDES
from loredb.model.ids import FIRST_INTERNAL_ID
from loredb.model.memories import is_true_at
from loredb.v1.record_pb2 import DIRECTION_BOTH
from loredb.v1.storage_pb2 import CandidatesResponse
from loredb_storage.index.arrays import Mask, Positions, view
from loredb_storage.index.index import Index
from loredb_storage.ledger.view import Version, View
from loredb_storage.search.traversal import edges_of

HOPS = 2
MAX_EDGES = 8  # from each memory: a hub's edges say little about any one question
MAX_MENTIONS = 4  # and so does sharing an entity with many
MAX_STEPS = 32
MAX_CORRECTIONS = 4  # in a row, each of the one before


class Walk:
    def __init__(
        self,
        ledger: View,
        index: Index,
        as_of: int,
        valid_at: int | None,
        standing: Mask,
        notes: Mask,
        mask: Mask,
    ) -> None:
        """A memory in `standing` can supersede another, even if the filter's `mask` lacks it.

        A conflict holds only while both of its memories are among the current `notes`.
        """
        self._ledger, self._index, self._as_of = ledger, index, as_of
        self._valid_at = valid_at
        self._standing, self._mask = standing, mask
        self._notes = notes
        self._reached: dict[int, int] = {}  # positions, by id

    def run(self, seeds: Positions, candidates: Positions, into: CandidatesResponse) -> Positions:
        """Record the links, and return the positions that they lead to."""
        ids = view(self._index.table.columns.id)
        level = list(dict.fromkeys(ids[seeds].tolist()))
        expanded, steps = set(level), 0
        for _ in range(HOPS):
            following = []
            for origin in level:
                for other, kind in self._neighbours(origin) if steps < MAX_STEPS else ():
                    steps += 1
                    if self._admit(other, self._mask):
                        into.links.add(origin=origin, reached=other, kind=kind)
                        following += [other] * (not kind)
            level = [other for other in dict.fromkeys(following) if other not in expanded]
            expanded.update(level)

        self._add_corrections([*ids[candidates].tolist(), *self._reached], into)
        return np.array([p for p in self._reached.values() if self._mask[p]], np.int64)

    def _add_corrections(self, ids: list[int], into: CandidatesResponse) -> None:
        """Make a candidate of whatever replaces, amends or contradicts one.

        A long chain of replacements is followed for a few steps, and then leapt to its end.
        """
        level = list(dict.fromkeys(ids))
        checked = set(level)
        noted: set[tuple[int, int, str]] = set()
        for _ in range(MAX_CORRECTIONS):
            following = []
            for origin in level:
                following += self._corrections_of(origin, noted, into)
            level = [other for other in dict.fromkeys(following) if other not in checked]
            checked.update(level)
        if not level:
            return
        for origin in level:  # so that those are known to be replaced in their turn
            self._corrections_of(origin, noted, into)
        shortcuts: dict[int, int] = {}
        newest_by_end: dict[int, int | None] = {}
        for origin in sorted(
            {each for link in noted if link[2] == SUPERSEDES for each in link[:2]}
        ):
            end = self._index.links.end_of_chain(origin, self._as_of, shortcuts)
            if end not in newest_by_end:
                newest_by_end[end] = self._last_standing(end)
            newest = newest_by_end[end]
            if newest not in (None, origin) and (newest, origin, SUPERSEDES) not in noted:
                into.links.add(origin=origin, reached=newest, kind=SUPERSEDES)

    def _corrections_of(
        self, origin: int, noted: set[tuple[int, int, str]], into: CandidatesResponse
    ) -> list[int]:
        """Record the links that are not yet `noted` around a memory, and give their other ends."""
        others = []
        for link in self._index.links.around(origin, self._as_of)[-MAX_EDGES:]:
            newer, older, kind = link
            other = newer if older == origin else older
            if kind == CONFLICTS and not (self._is_note(newer) and self._is_note(older)):
                continue
            if link not in noted and self._admit(other, self._standing):
                into.links.add(origin=older, reached=newer, kind=kind)
                others.append(other)
                noted.add(link)
        return others

    def _last_standing(self, memory_id: int) -> int | None:
        """Step back from the end of a chain, past what is deleted or hidden."""
        for _ in range(MAX_STEPS):
            if self._admit(memory_id, self._standing):
                return memory_id
            version = self._version(memory_id)
            edges = self._ledger.edges(version) if version else []
            replaced = [edge.to_id for edge in edges if edge.kind == SUPERSEDES]
            if not replaced:
                break
            memory_id = replaced[-1]
        return None

    def _neighbours(self, memory_id: int) -> list[tuple[int, str]]:
        """Each with MENTIONS if all that the two share is an entity."""
        others: dict[int, str] = {}
        version = self._version(memory_id)
        edges = (
            edges_of(self._ledger, version, DIRECTION_BOTH, self._as_of, True) if version else ()
        )
        for other, edge, _ in islice(edges, MAX_EDGES):
            if other < FIRST_INTERNAL_ID:
                holds = self._valid_at is None or is_true_at(edge, self._valid_at)
                if holds and edge.kind not in (COEXISTS, CONFLICTS):
                    others[other] = ""
            elif (entity := self._version(other)) and entity.row.edges <= MAX_MENTIONS:
                others = {each.to_id: MENTIONS for each in self._ledger.edges(entity)} | others
        return [each for each in others.items() if each[0] != memory_id][:MAX_EDGES]

    def _version(self, memory_id: int) -> Version | None:
        latest = self._ledger.latest(memory_id)
        return self._ledger.as_of(latest, self._as_of) if latest else None

    def _position(self, memory_id: int) -> int | None:
        version = self._version(memory_id)
        return self._index.table.position_of(version.row.content_row) if version else None

    def _is_note(self, memory_id: int) -> bool:
        position = self._position(memory_id)
        return position is not None and bool(self._notes[position])

    def _admit(self, memory_id: int, allowed: Mask) -> bool:
        position = self._position(memory_id)
        if position is None or not allowed[position]:
            return False
        self._reached[memory_id] = position
        return True
