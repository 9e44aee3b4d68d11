"""Filling the budget: whole memories, best first, and nothing twice."""

import re

from loredb.model.limits import MAX_BUDGET_TOKENS
from loredb.v1.agent_pb2 import BriefingRequest
from loredb.v1.memory_pb2 import LeftOut, RecallRequest
from loredb.v1.record_pb2 import Memory
from loredb_query.language.tokens import estimate_tokens, fewest_tokens
from loredb_query.language.words import without_idle_case
from loredb_query.recall.context import line_of

_WORD = re.compile(r"\w+(?:[.'’+#-]+\w+)*[+#]*")
_ROLE = re.compile(r"(?i)^(?:user: )?(?:assistant: )?")
_FILLER = frozenset("a an the is are our we that just please also".split())  # noqa: SIM905
_TURNS_THE_SENSE = re.compile(r"not?|never|without|unless|except|only|instead|cannot|\w+n['’]t")
MIN_OVERLAP = 0.8
DEFAULT_BUDGET_TOKENS = 2000


def budget_of(request: RecallRequest | BriefingRequest) -> int:
    given = request.HasField("budget_tokens")
    return min(request.budget_tokens, MAX_BUDGET_TOKENS) if given else DEFAULT_BUDGET_TOKENS


class Packer:
    def __init__(
        self, budget_tokens: int, keeps_repeats: bool = False, reader: str | None = None
    ) -> None:
        self._reader = reader
        self._keeps_repeats = keeps_repeats
        self.tokens = 0
        self.lines: list[str] = []
        self._budget = budget_tokens
        self._said: list[tuple[list[str], set[str]]] = []

    def add(self, memory: Memory) -> LeftOut.Reason | None:
        """None if it went in."""
        room = self._budget - self.tokens
        if (
            fewest_tokens(memory.data) > room
            or (cost := estimate_tokens(line := line_of(memory, self._reader))) > room
        ):
            return LeftOut.REASON_BUDGET
        text = _ROLE.sub("", memory.data)
        words = [word for word in without_idle_case(_WORD.findall(text)) if word not in _FILLER]
        words = words or [memory.data]
        distinct = set(words)
        if not self._keeps_repeats and any(
            distinct <= theirs and _repeats(words, said, theirs - distinct)
            for said, theirs in self._said
        ):
            return LeftOut.REASON_DUPLICATE
        self._said.append((words, distinct))
        self.lines.append(line)
        self.tokens += cost
        return None


def _repeats(words: list[str], said: list[str], omitted: set[str]) -> bool:
    """The same words in the same order, but for a few that do not turn the sense round.

    A memory that differs in a number, a name or a "not" is never a repeat.
    """
    turning = (_TURNS_THE_SENSE.fullmatch(word.casefold()) for word in omitted)
    if len(words) < MIN_OVERLAP * len(said) or any(turning):
        return False
    remaining = iter(said)
    return all(word in remaining for word in words)
