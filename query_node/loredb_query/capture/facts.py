"""Which passages of a conversation are worth a teammate's knowing. Pure: turns in, passages out.

A fact is always someone's own words, in whole sentences. Rules decide the plain cases, in any of
the cues' languages, and a small model the rest.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from loredb.v1.agent_pb2 import Turn
from loredb_query.capture import cues
from loredb_query.capture.worth import Message, Sentence
from loredb_query.curation.statements import Statement
from loredb_query.recall.question import count_subjects

WORTH_KEEPING = 0.4
WORTH_ADDING = 0.2  # next to a sentence that is kept, as its reason or its rest
WORDY_CHARS = 260
MAX_FACT_CHARS = 1000
MAX_FACTS_PER_TURN = 8
ROLES = {Turn.KIND_USER: "user", Turn.KIND_ASSISTANT: "assistant"}

Kind = Literal["summary", "decision", "rejected", "gotcha", "fix", "preference", "personal"]
PERSONAL = ("preference", "personal")

_BINDS = re.compile(r"(?i)\b(?:always|(?<!, )never|must)\b")  # "by date, never by size" contrasts
# Opens as the rest of a thought, or has a pronoun that only the sentence before can explain.
_LEANS_BACK = re.compile(
    r"(?i)^\W*(?:but|so|then|instead|otherwise|because|since|except|unless|that|this)\b"
    r"|^\W*and (?!always|never|we )"
    r"|\b(?:it|its|they|them|their|these|those|there)\b|\b(?:that|this)\W*$"
)
_OF_THE_SPEAKER = re.compile(r"(?i)\b(?:i|me|my)\b")


@dataclass(frozen=True, slots=True)
class Fact:
    text: str
    kind: Kind
    source: Turn


def messages(turns: Iterable[Turn]) -> Iterator[tuple[Turn, Message]]:
    last: dict[str, Message] = {}
    after_tool = False
    for turn in turns:
        if role := ROLES.get(turn.kind):
            other = last.get("assistant" if role == "user" else "user")
            last[role] = Message.of(role, turn.text, other, not last, after_tool)
            yield turn, last[role]
        after_tool = not role


def accepts(message: Message) -> bool:
    said = {cue for sentence in message.sentences[:2] for cue in sentence.cues}
    return message.role == "user" and "accepts" in said and "corrects" not in said


def facts_in(turn: Turn, message: Message) -> list[Fact]:
    chances = [_chance(message, position) for position in range(len(message.sentences))]
    return _passages(turn, message, chances, "")


def facts_agreed_to(turn: Turn, message: Message) -> list[Fact]:
    """What the assistant only proposed, and the user has now accepted."""
    chances = [
        _chance(message, position, accepted=True) * (_chance(message, position) < WORTH_KEEPING)
        for position in range(len(message.sentences))
    ]
    return _passages(turn, message, chances, "Agreed to: ")


def _chance(message: Message, position: int, accepted: bool = False) -> float:
    sentence = message.sentences[position]
    said, subjects = sentence.cues, count_subjects(sentence.text)
    if not subjects or "hearsay" in said:
        return 0
    if any("hearsay" in s.cues and s.text.endswith(":") for s in message.sentences[:position]):
        return 0  # the rest of the message may be that file's words
    if accepted and "proposes" in said and "for_now" not in said:
        return 1 if subjects >= 4 and len(sentence.text) <= WORDY_CHARS else 0
    if said & {"asks", "muses", "unsure"} and "rejects" not in said:
        return 0
    verdict = (_of_user if message.role == "user" else _of_assistant)(message, said, subjects)
    return message.chance(position, accepted) if verdict is None else verdict


def _of_user(message: Message, said: frozenset[str], subjects: int) -> bool | None:
    """None leaves it to the model."""
    if said & {"decides", "lays_down", "prefers", "about_self"} and not said & {
        "accepts",
        "for_now",
        "asks",
    }:
        return True
    # Whoever chats at length says many things that sound like rules, and are not.
    answers = message.heard & {"wants_choice", "proposes", "plans"} and not message.has("asks")
    return (
        None if message.length <= WORDY_CHARS or answers or said & {"general", "rejects"} else False
    )


def _of_assistant(message: Message, said: frozenset[str], subjects: int) -> bool | None:
    if said & {"narrates", "asks"} or ("asks" in message.heard and "retells" in said):
        return False  # telling what was decided before decides nothing
    if "sums_up" in said and subjects >= 3 and "for_now" not in said:
        return True
    # With no work behind it, a long answer is general knowledge or guesswork.
    restates = not message.heard & {"asks", "muses", "unsure"} and said & {
        "acknowledges",
        "general",
        "now_so",
    }
    return None if message.after_tool or message.length <= WORDY_CHARS or restates else False


def _passages(turn: Turn, message: Message, chances: list[float], prefix: str) -> list[Fact]:
    sentences, kept = message.sentences, [chance >= WORTH_KEEPING for chance in chances]
    passages: list[list[Sentence]] = []
    for position, sentence in enumerate(sentences):
        goes_on = bool(passages) and passages[-1][-1] is sentences[position - 1]
        goes_on = goes_on and sentences[position - 1].line == sentence.line
        goes_on = goes_on and not _stands_apart(sentence, passages[-1], message.role)
        adds = goes_on and kept[position - 1] and chances[position] >= WORTH_ADDING
        if (
            goes_on
            and (kept[position] or adds)
            and len(_text([*passages[-1], sentence])) <= MAX_FACT_CHARS
        ):
            passages[-1].append(sentence)
        elif kept[position]:
            passages.append([sentence])
    return [
        Fact(prefix + _text(each), _kind(each, message.role), turn)
        for each in passages[:MAX_FACTS_PER_TURN]
    ]


def _stands_apart(sentence: Sentence, passage: list[Sentence], role: str) -> bool:
    """A fact is shared, and retired, as a whole: so it must be for one audience, on one matter."""
    if role != "user":
        return False  # the assistant sums up one matter at a time
    if (kind := _kind([sentence], role)) in PERSONAL:
        return kind != _kind(passage, role)
    follows_personal = _kind(passage, role) in PERSONAL
    if follows_personal and sentence.cues >= {"decides", "about_project"}:
        return True
    if follows_personal and _OF_THE_SPEAKER.search(sentence.text):
        return False
    claim = cues.REASON.split(sentence.text)[0]
    is_rule = sentence.cues & {"decides", "lays_down"} or _BINDS.search(claim)
    if not (is_rule and claim) or _LEANS_BACK.search(claim):
        return False
    earlier = _subjects(_text(passage))  # none, if it only announced a rule
    return bool(earlier) and earlier.isdisjoint(_subjects(sentence.text))


def _subjects(text: str) -> set[str]:
    return set(Statement(_BINDS.sub("", cues.DECIDES.sub("", text))).words)


def _text(passage: list[Sentence]) -> str:
    return " ".join(sentence.text for sentence in passage)


def _kind(passage: list[Sentence], role: str) -> Kind:
    said = {cue for sentence in passage for cue in sentence.cues}
    first = passage[0].cues  # the reason for a preference does not make it the team's
    if role == "user" and "about_self" in first and "decides" not in first:
        return "personal"
    if role == "user" and "prefers" in first and "about_project" not in first:
        return "preference"
    if role == "assistant" and "sums_up" in said:
        return "summary"
    if "rejects" in said and "decides" not in said:
        return "rejected"
    settles = role == "user" or said & {"proposes", "now_so", "acknowledges"}
    return "decision" if settles else "gotcha"
