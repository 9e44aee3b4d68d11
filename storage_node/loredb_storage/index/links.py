"""The little that an index keeps of edges. The edges themselves are read from RocksDB."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from loredb.model.edge_kinds import AMENDS, CONFLICTS, REVERTS, SUPERSEDES
from loredb.model.limits import MAX_TIME
from loredb.v1.record_pb2 import Edge

_KINDS = (SUPERSEDES, AMENDS, REVERTS, CONFLICTS)
_UNTIL = 4  # the place in a link of when it ended


@dataclass
class Links:
    """Counts all edges, and keeps those by which one memory corrects another."""

    count: int = 0
    # By the id that they lead to, as text for JSON: the source, target and kind, and from and
    # until when the server had the edge. A conflict is also under its source.
    by_id: dict[str, list[list[Any]]] = field(default_factory=dict)
    superseded: list[int] = field(default_factory=list)  # ids, even if the edge has been removed
    # For some ids, a memory far along the chain of what supersedes it today. It is not saved.
    _shortcuts: dict[int, int] = field(default_factory=dict)

    def add(self, edge: Edge, time: int) -> None:
        """Take in an edge that was added, changed or removed at a time."""
        self.count += 1
        if edge.kind not in _KINDS:
            return
        self._file_under(edge.to_id, edge, time)
        if edge.kind == CONFLICTS:
            self._file_under(edge.from_id, edge, time)
        if edge.kind == SUPERSEDES:
            self.superseded.append(edge.to_id)
            if edge.removed:
                self._shortcuts.clear()

    def around(self, memory_id: int, as_of: int) -> list[tuple[int, int, str]]:
        """List the source, target and kind of each edge that was filed under a memory at a time."""
        known = self.by_id.get(str(memory_id), ())
        return [
            (new, old, kind) for new, old, kind, since, until in known if since <= as_of < until
        ]

    def conflicts(self, as_of: int) -> Iterator[tuple[int, int]]:
        """Yield the ids of each pair that was in conflict at a time, newer first."""
        for memory_id in map(int, list(self.by_id)):
            for newer, older, kind in self.around(memory_id, as_of):
                if kind == CONFLICTS and older == memory_id:
                    yield newer, older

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

    def dump(self) -> dict[str, Any]:
        return {"count": self.count, "by_id": self.by_id, "superseded": self.superseded}

    def _file_under(self, memory_id: int, edge: Edge, time: int) -> None:
        """End any earlier form of an edge, and list the new one unless it is a removal."""
        identity = [edge.from_id, edge.to_id, edge.kind]
        known = self.by_id.setdefault(str(memory_id), [])
        for link in known:
            if link[: len(identity)] == identity:
                link[_UNTIL] = min(link[_UNTIL], time)
        if not edge.removed:
            known.append([*identity, time, MAX_TIME + 1])

    def _successor(self, memory_id: int, as_of: int) -> int:
        """Return the latest memory to supersede this one, or else the same."""
        for new, _, kind, since, until in reversed(self.by_id.get(str(memory_id), ())):
            if kind == SUPERSEDES and since <= as_of < until:
                return int(new)
        return memory_id
