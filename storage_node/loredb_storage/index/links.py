"""The little that an index keeps of edges. The edges themselves are read from RocksDB."""

from dataclasses import dataclass, field

from loredb import AMENDS, REVERTS, SUPERSEDES
from loredb.v1.record_pb2 import Edge


@dataclass
class Links:
    count: int = 0
    # By id, as text for JSON: the memories that supersede or amend it, each with the time of its
    # edge and whether it replaces the whole.
    superseded: dict[str, list[list[int]]] = field(default_factory=dict)

    def add(self, edge: Edge, time: int) -> None:
        self.count += 1
        if edge.kind in (SUPERSEDES, AMENDS, REVERTS):
            successor = [edge.from_id, time, edge.kind == SUPERSEDES]
            self.superseded.setdefault(str(edge.to_id), []).append(successor)

    def successors(self, memory_id: int, as_of: int) -> list[tuple[int, bool]]:
        """Of two memories that supersede each other, the one that did so last stands."""

        def edges(to_id: int) -> list[list[int]]:
            return [edge for edge in self.superseded.get(str(to_id), ()) if edge[1] <= as_of]

        return [
            (successor, bool(whole))
            for successor, time, whole in edges(memory_id)
            if not any(other == memory_id and later > time for other, later, _ in edges(successor))
        ]
