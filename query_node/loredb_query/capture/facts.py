"""Which passages of a conversation are worth a teammate's knowing. Pure: turns in, passages out.

A fact is always someone's own words, in whole sentences. Rules decide the plain cases, in any of
the cues' languages, and a small model the rest.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from loredb.v1.agent_pb2 import Turn
from loredb_query.capture.worth import Message, Sentence
from loredb_query.recall.question import count_subjects

WORTH_KEEPING = 0.5
WORTH_ADDING = 0.2  # next to a sentence that is kept, as its reason or its rest
MAX_FACT_CHARS = 1000
MAX_FACTS_PER_TURN = 8
ROLES = {Turn.KIND_USER: "user", Turn.KIND_ASSISTANT: "assistant"}

Kind = Literal["decision", "rejected", "gotcha", "fix", "preference", "personal"]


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
    proposal = accepted and "proposes" in said
    if not subjects or "hearsay" in said or ("asks" in said and not proposal):
        return 0
    if message.role == "user":
        declares = (
            said & {"decides", "lays_down", "prefers", "about_self"} and "accepts" not in said
        )
    elif ("narrates" in said and not accepted) or ("asks" in message.heard and "retells" in said):
        return 0  # telling what was decided before decides nothing
    else:
        declares = ("sums_up" in said and subjects >= 3) or (proposal and subjects >= 4)
        said -= {"unsure"} if proposal else set()
    return (
        1
        if declares and not said & {"for_now", "unsure", "muses"}
        else message.chance(position, accepted)
    )


def _passages(turn: Turn, message: Message, chances: list[float], prefix: str) -> list[Fact]:
    sentences, kept = message.sentences, [chance >= WORTH_KEEPING for chance in chances]
    passages: list[list[Sentence]] = []
    for position, sentence in enumerate(sentences):
        goes_on = bool(passages) and passages[-1][-1] is sentences[position - 1]
        goes_on = goes_on and sentences[position - 1].line == sentence.line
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


def _text(passage: list[Sentence]) -> str:
    return " ".join(sentence.text for sentence in passage)


def _kind(passage: list[Sentence], role: str) -> Kind:
    said = {cue for sentence in passage for cue in sentence.cues}
    if role == "user" and "about_self" in said and "decides" not in said:
        return "personal"
    if role == "user" and "prefers" in said and "about_project" not in said:
        return "preference"
    if "rejects" in said and "decides" not in said:
        return "rejected"
    settles = role == "user" or said & {"sums_up", "proposes", "now_so", "acknowledges"}
    return "decision" if settles else "gotcha"
