"""Filling the budget: whole memories, best first, and nothing twice."""

from loredb.model.limits import MAX_BUDGET_TOKENS
from loredb.v1.agent_pb2 import BriefingRequest
from loredb.v1.memory_pb2 import LeftOut, RecallRequest
from loredb.v1.record_pb2 import Memory
from loredb_query.language.repeats import repeats, telling_words
from loredb_query.language.tokens import estimate_tokens, fewest_tokens
from loredb_query.recall.context import line_of

DEFAULT_BUDGET_TOKENS = 2000


def budget_of(request: RecallRequest | BriefingRequest) -> int:
    """Give the number of tokens that the answer's context may cost."""
    if not request.HasField("budget_tokens"):
        return DEFAULT_BUDGET_TOKENS
    return min(request.budget_tokens, MAX_BUDGET_TOKENS)


class Packer:
    """Collects the lines of a context. `reader` is the user for whom `line_of` writes them."""

    def __init__(
        self, budget_tokens: int, *, keeps_repeats: bool = False, reader: str | None = None
    ) -> None:
        self.lines: list[str] = []
        self.tokens = 0
        self._budget_tokens = budget_tokens
        self._keeps_repeats = keeps_repeats
        self._reader = reader
        self._packed: list[tuple[list[str], set[str]]] = []  # each one's words, and their set

    def add(self, memory: Memory) -> LeftOut.Reason | None:
        """Add a memory's line and give None, or else give the reason for leaving it out."""
        room = self._budget_tokens - self.tokens
        if fewest_tokens(memory.data) > room:  # much quicker than the estimate
            return LeftOut.REASON_BUDGET
        line = line_of(memory, self._reader)
        cost = estimate_tokens(line)
        if cost > room:
            return LeftOut.REASON_BUDGET
        words = telling_words(memory.data)
        distinct = set(words)
        if not self._keeps_repeats:
            for earlier, its_distinct in self._packed:
                if distinct <= its_distinct and repeats(words, earlier, its_distinct - distinct):
                    return LeftOut.REASON_DUPLICATE
        self._packed.append((words, distinct))
        self.lines.append(line)
        self.tokens += cost
        return None
