"""The little that an index keeps of edges. The edges themselves are read from RocksDB."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from loredb import AMENDS, CONFLICTS, REVERTS, SUPERSEDES
from loredb.limits import MAX_TIME
from loredb.v1.record_pb2 import Edge

_KINDS = (SUPERSEDES, AMENDS, REVERTS, CONFLICTS)


@dataclass
class Links:
    count: int = 0
    # By the id that they lead to, as text for JSON: the source, target and kind, and from and
    # until when the server had the edge. A conflict is also under its source.
    by_id: dict[str, list[list[Any]]] = field(default_factory=dict)
    superseded: list[int] = field(default_factory=list)

    def add(self, edge: Edge, time: int) -> None:
        self.count += 1
        if edge.kind not in _KINDS:
            return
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

    def conflicts(self, as_of: int) -> Iterator[tuple[int, int]]:
        for memory_id in map(int, list(self.by_id)):
            for newer, older, kind in self.around(memory_id, as_of):
                if kind == CONFLICTS and older == memory_id:
                    yield newer, older
