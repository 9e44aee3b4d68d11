"""Filling the budget: whole memories, best first, and nothing twice."""

import re

from loredb.model.limits import MAX_BUDGET_TOKENS
from loredb.v1.agent_pb2 import BriefingRequest
from loredb.v1.memory_pb2 import LeftOut, RecallRequest
from loredb.v1.record_pb2 import Memory
from loredb_query.language.tokens import estimate_tokens, fewest_tokens
from loredb_query.language.words import is_subsequence, without_idle_case, word_set
from loredb_query.recall.context import line_of

_WORD = re.compile(r"\w+(?:[.'’+#-]+\w+)*[+#]*")
_ROLE = re.compile(r"(?i)^(?:user: )?(?:assistant: )?")
_FILLER = word_set("a an the is are our we that just please also")
_TURNS_THE_SENSE = re.compile(r"not?|never|without|unless|except|only|instead|cannot|\w+n['’]t")
MIN_OVERLAP = 0.8  # the share of a memory's words that a repeat of it must have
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
        words = _telling_words(memory.data)
        distinct = set(words)
        if not self._keeps_repeats:
            for earlier, its_distinct in self._packed:
                if distinct <= its_distinct and _repeats(words, earlier, its_distinct - distinct):
                    return LeftOut.REASON_DUPLICATE
        self._packed.append((words, distinct))
        self.lines.append(line)
        self.tokens += cost
        return None


def _telling_words(text: str) -> list[str]:
    """List a text's words, without its speaker and filler. A text with none is its own word."""
    words = without_idle_case(_WORD.findall(_ROLE.sub("", text)))
    return [word for word in words if word not in _FILLER] or [text]


def _repeats(words: list[str], earlier: list[str], omitted: set[str]) -> bool:
    """Say whether these are the earlier words in order, but for a few that do not turn the sense.

    A memory that differs in a number, a name or a "not" is never a repeat.
    """
    if len(words) < MIN_OVERLAP * len(earlier):
        return False
    if any(_TURNS_THE_SENSE.fullmatch(word.casefold()) for word in omitted):
        return False
    return is_subsequence(words, earlier)
