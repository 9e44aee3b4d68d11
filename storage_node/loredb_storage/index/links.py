"""The little that an index keeps of edges. The edges themselves are read from RocksDB."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from loredb.model.edge_kinds import AMENDS, CONFLICTS, REVERTS, SUPERSEDES
from loredb.model.limits import MAX_TIME
from loredb.v1.record_pb2 import Edge

_KINDS = (SUPERSEDES, AMENDS, REVERTS, CONFLICTS)


@dataclass
class Links:
    count: int = 0
    # By the id that they lead to, as text for JSON: the source, target and kind, and from and
    # until when the server had the edge. A conflict is also under its source.
    by_id: dict[str, list[list[Any]]] = field(default_factory=dict)
    superseded: list[int] = field(default_factory=list)
    # For some ids, a memory far along the chain of what supersedes it today. It is not saved.
    _shortcuts: dict[int, int] = field(default_factory=dict)

    def add(self, edge: Edge, time: int) -> None:
        self.count += 1
        if edge.kind not in _KINDS:
            return
        if edge.removed and edge.kind == SUPERSEDES:
            self._shortcuts.clear()
        named = [edge.from_id, edge.to_id, edge.kind]
        for memory_id in (edge.to_id, edge.from_id)[: 1 + (edge.kind == CONFLICTS)]:
            known = self.by_id.setdefault(str(memory_id), [])
            for each in known:
                each[4] = min(each[4], time) if each[:3] == named else each[4]
            known += [] if edge.removed else [[*named, time, MAX_TIME + 1]]
        self.superseded += [edge.to_id] * (edge.kind == SUPERSEDES)

    def around(self, memory_id: int, as_of: int) -> list[tuple[int, int, str]]:
        """Each edge's source, target and kind."""
        known = self.by_id.get(str(memory_id), ())
        return [
            (new, old, kind) for new, old, kind, since, until in known if since <= as_of < until
        ]

    def end_of_chain(self, memory_id: int, as_of: int, shortcuts: dict[int, int]) -> int:
        """Follow what supersedes a memory as far as it goes.

        Each step is taken once for all callers, or for a time in the past, once for all that
        share `shortcuts`.
        """
        if as_of == MAX_TIME:
            shortcuts = self._shortcuts
        passed = set()
        while memory_id not in passed:
            passed.add(memory_id)
            memory_id = shortcuts.get(memory_id) or self._successor(memory_id, as_of)
        shortcuts.update(dict.fromkeys(passed - {memory_id}, memory_id))
        return memory_id

    def _successor(self, memory_id: int, as_of: int) -> int:
        """Give the latest memory to supersede this one, or else the same."""
        for new, _, kind, since, until in reversed(self.by_id.get(str(memory_id), ())):
            if kind == SUPERSEDES and since <= as_of < until:
                return int(new)
        return memory_id

    def dump(self) -> dict[str, Any]:
        return {"count": self.count, "by_id": self.by_id, "superseded": self.superseded}

    def conflicts(self, as_of: int) -> Iterator[tuple[int, int]]:
        for memory_id in map(int, list(self.by_id)):
            for newer, older, kind in self.around(memory_id, as_of):
                if kind == CONFLICTS and older == memory_id:
                    yield newer, older
