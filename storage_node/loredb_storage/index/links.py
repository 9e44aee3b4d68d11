"""The little that an index keeps of edges. The edges themselves are read from RocksDB."""

from dataclasses import dataclass, field

from loredb import SUPERSEDES
from loredb.v1.record_pb2 import Edge


@dataclass
class Links:
    count: int = 0
    successors: dict[str, list[int]] = field(default_factory=dict)  # ids as text, for JSON

    def add(self, edge: Edge) -> None:
        self.count += 1
        if edge.kind == SUPERSEDES:
            self.successors.setdefault(str(edge.to_id), []).append(edge.from_id)
