"""A command that failed, and what made it pass."""

import re
from collections.abc import Sequence

from loredb.v1.agent_pb2 import Turn
from loredb_query.capture import cues
from loredb_query.capture.facts import Fact
from loredb_query.capture.prose import paragraphs
from loredb_query.recall.question import count_subjects

MAX_STEPS = 12  # over a longer stretch, nobody can say which step did it
MAX_NAMED = 3
_ONLY_LOOKS = re.compile(
    r"(?:cd \S+ && )?(?:ls|cat|head|tail|grep|rg|find|pwd|echo|which|wc|sed -n|sleep|ps|test|diff"
    r"|stat|git (?:status|diff|log|show|blame|grep)"
    r"|\w+ (?:tree|list|ls|show|get|describe|logs|--version|-v))(?:\s|$)"
)
_OUTPUT_HANDLING = re.compile(r"\s*(?:2>&1|\|\s*(?:head|tail)\b[^|]*)")


def work_done_by(turn: Turn) -> str:
    """The command, if the turn is one that passed and did more than look."""
    passed = turn.kind == Turn.KIND_COMMAND and not turn.failed
    return _plain(turn.text) if passed and not _ONLY_LOOKS.match(turn.text) else ""


def fix_ending_at(turns: Sequence[Turn], position: int) -> Fact | None:
    if not (command := work_done_by(turns[position])):
        return None
    for start in reversed(range(max(position - MAX_STEPS, 0), position)):
        earlier = turns[start]
        if earlier.kind == Turn.KIND_COMMAND and _extends(command, _plain(earlier.text)):
            return _describe(turns, start, position) if earlier.failed else None
    return None


def _describe(turns: Sequence[Turn], start: int, end: int) -> Fact | None:
    failed, passed, between = (
        _plain(turns[start].text),
        _plain(turns[end].text),
        turns[start + 1 : end],
    )
    ran = [
        f"`{turn.text}`"
        for turn in between
        if turn.kind == Turn.KIND_COMMAND and not (turn.failed or _ONLY_LOOKS.match(turn.text))
    ]
    edited = list(dict.fromkeys(turn.text for turn in between if turn.kind == Turn.KIND_EDIT))
    replies = [
        turn for turn in (*between, *turns[end + 1 : end + 2]) if turn.kind == Turn.KIND_ASSISTANT
    ]
    why, source = next(
        ((s, turn) for turn in replies if (s := _explanation(turn.text))), ("", turns[end])
    )
    # A test that passes after an unexplained edit is everyday work, and teaches nobody anything.
    if not (ran or passed != failed or (edited and why)):
        return None
    steps = [f"running {', '.join(ran[-MAX_NAMED:])}"] * bool(ran)
    steps += [f"editing {', '.join(edited[-MAX_NAMED:])}"] * bool(edited)
    outcome = "it passed" if passed == failed else f"`{passed}` passed"
    after = f" after {' and '.join(steps)}" * bool(steps)
    return Fact(f"`{failed}` failed, and {outcome}{after}. {why}".strip(), "fix", source)


def _explanation(text: str) -> str:
    for sentence in (sentence for line in paragraphs(text) for sentence in line):
        explains = cues.WARNS.search(sentence) or cues.EXPLAINS.search(sentence)
        doubtful = (
            cues.NARRATES.match(sentence)
            or cues.ASKS.search(sentence)
            or cues.HEARSAY.search(sentence)
        )
        if explains and not doubtful and count_subjects(sentence) >= 2:
            return sentence
    return ""


def _plain(command: str) -> str:
    return " ".join(_OUTPUT_HANDLING.sub("", command).split())


def _extends(command: str, earlier: str) -> bool:
    """The same, or with a flag or variable more. A further argument would be another job."""
    added = set(command.split()) - set(earlier.split())
    kept = set(earlier.split()) <= set(command.split())
    return kept and all(word.startswith("--") or "=" in word for word in added)
