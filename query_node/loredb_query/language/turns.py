"""What is kept of a session's turns: enough to search them, and to distil them later."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from loredb_query.language.own_words import shortened
from loredb_query.language.prose import paragraphs, without_long_code
from loredb_query.language.stated import Stated, stated_in
from loredb_query.language.words import count_subjects, on_one_line

Kind = Literal["user", "answer", "refusal", "assistant", "plan", "failed", "command", "edit"]
BY_THE_PERSON = ("user", "answer", "refusal")

MAX_CHARS: dict[Kind, int] = {
    "user": 4000,
    "answer": 2000,
    "refusal": 2000,
    "assistant": 2000,
    "plan": 4000,
    "failed": 200,
    "command": 200,
}
MAX_ABOUT_CHARS = 400
MAX_CODE_CHARS = 200
# What a person chose is likelier to answer a later question than an account of the work done.
IMPORTANCE: dict[Kind, float] = {"plan": 0.65, "answer": 0.55, "refusal": 0.55}
USUAL_IMPORTANCE = 0.4
FINDING_GAIN = 0.05
MAX_FINDINGS = 4

_NARRATES = re.compile(
    r"(?i)\W*(?:(?:ok|okay|good|great|perfect|now|first|next|then|so)\W+){0,3}"
    r"(?:let me|let's|i'll|i will|i need to|i'm going to|now|next|checking|running|reading)\b"
)
# How the assistant sounds when something has surprised it. It only orders turns.
_FINDING = re.compile(
    r"\b(?:root cause|the (?:real |actual )?(?:issue|problem|bug|cause|reason)\b|turns out|because"
    r"|actually|instead|does(?:n't| not)|can(?:'t|not)|won't|isn't|silently|requires?|must|only"
    r"|workaround|pre-existing|ignored|blocked|reject\w*|revert\w*|deprecated)\b|原因|問題|问题",
    re.IGNORECASE,
)
# These exit with an error to say "no", so their failure teaches nothing.
_PROBES = re.compile(r"(?:cd \S+ && )?(?:grep|rg|ls|cat|find|test|diff|which|head|tail|wc)\b")


@dataclass(frozen=True, slots=True)
class Turn:
    """One turn of a session, as a hook sent it."""

    kind: Kind
    text: str
    about: str = ""  # the question that it answers, or the action that it refuses


@dataclass(frozen=True, slots=True)
class KeptTurn:
    """A turn as it is to be stored."""

    position: int  # among the turns given
    text: str
    start: int  # where the speaker's words begin in `text`
    searchable: bool
    importance: float
    stated: tuple[Stated, ...]


def turns_to_keep(turns: Sequence[Turn], earlier: Sequence[Turn]) -> list[KeptTurn]:
    """Choose the turns to store, and find what the person laid down in each."""
    kept = []
    failures = {turn.text for turn in earlier if turn.kind == "failed"}
    for position, turn in enumerate(turns):
        if not _is_worth_storing(turn, failures):
            continue
        lead = _lead(turn)
        stated = stated_in(turn.text) if turn.kind in ("user", "refusal") else []
        searchable = bool(stated) or _is_worth_finding(turn)
        text = lead + _trimmed(turn)
        importance = IMPORTANCE.get(turn.kind, USUAL_IMPORTANCE)
        if turn.kind == "assistant":
            importance += FINDING_GAIN * count_findings(text)
        kept.append(KeptTurn(position, text, len(lead), searchable, importance, tuple(stated)))
    return kept


def count_findings(text: str) -> int:
    """Count the different signs, up to a few, that the assistant has found something out."""
    return min(len({each.lower() for each in _FINDING.findall(text)}), MAX_FINDINGS)


def _is_worth_storing(turn: Turn, failures: set[str]) -> bool:
    """Judge one turn, and keep `failures` to the commands for which no way round is known yet."""
    if turn.kind in BY_THE_PERSON:
        # Even a bare "OK" may settle something.
        return bool(turn.text.strip() or turn.about)
    if turn.kind == "failed":
        is_new = turn.text not in failures and not _PROBES.match(turn.text)
        if is_new:
            failures.add(turn.text)
        return is_new
    if turn.kind == "command":
        mended = {failure for failure in failures if _is_variant(turn.text, failure)}
        failures -= mended
        return bool(mended - {turn.text})
    return turn.kind != "edit" and not _only_narrates(turn.text)


def _is_variant(command: str, other: str) -> bool:
    """Say whether two commands share at least half of their words."""
    words = set(command.split())
    others = set(other.split())
    return 2 * len(words & others) >= len(words | others)


def _only_narrates(text: str) -> bool:
    """Say whether the assistant tells next to nothing but what it is about to do."""
    if text.rstrip().endswith(("?", "？")):
        return False  # the person's next turn answers it
    sentences = (sentence for line in paragraphs(text[:2000]) for sentence in line)
    narrates = all(_NARRATES.match(each) or not count_subjects(each) for each in sentences)
    return count_subjects(text) < (8 if narrates else 2)


def _is_worth_finding(turn: Turn) -> bool:
    if turn.kind in ("failed", "command"):
        return False
    if turn.kind == "answer":
        return True
    return count_subjects(turn.text) > 0


def _lead(turn: Turn) -> str:
    """Give the words that go before a turn's text, and say who spoke and on what occasion."""
    about = shortened(on_one_line(turn.about), MAX_ABOUT_CHARS)
    leads = {
        "answer": f'user, asked "{about}": ',
        "refusal": f"user, refusing {about or 'an action'}: ",
        "plan": "plan that the user approved: ",
        "failed": "failed: ",
        "command": "passed: ",
    }
    return leads.get(turn.kind, f"{turn.kind}: ")


def _trimmed(turn: Turn) -> str:
    text = turn.text
    if turn.kind not in BY_THE_PERSON:  # in theirs, a fence may reach across a mark of pasting
        text = without_long_code(text, MAX_CODE_CHARS)
    text = re.sub(r"\n\s*\n", "\n", text).strip()
    return shortened(text, MAX_CHARS[turn.kind])
