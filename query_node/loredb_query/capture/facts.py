"""Which passages of a conversation are worth a teammate's knowing. Pure: turns in, passages out.

A fact is always someone's own words, whole. Each sentence collects points for and against, and
one with enough takes along the sentences beside it that have nothing against them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from loredb.v1.agent_pb2 import Turn
from loredb_query.capture import cues
from loredb_query.capture.prose import paragraphs
from loredb_query.recall.question import count_subjects

ENOUGH, VETO = 2, -9
MAX_SENTENCE_CHARS, MAX_FACT_CHARS = 900, 1000
MAX_FACTS_PER_TURN = 8
PASTED_SENTENCES = 40  # a message this long is a document, and only its ends are the user's own
OWN_SENTENCES = 4
LISTED = 6
RAMBLING_CHARS = 160  # rules are short; a long sentence has an "every" in it by chance

Kind = Literal["decision", "rejected", "gotcha", "fix", "preference", "personal"]


@dataclass(frozen=True, slots=True)
class Fact:
    text: str
    kind: Kind
    source: Turn


@dataclass(frozen=True, slots=True)
class _Setting:
    """Where in the conversation a message stands."""

    opens: bool = False  # the user's first, which usually reports a problem
    answers: bool = False  # the assistant has just asked or proposed something
    corrects: bool = False
    after_decision: bool = False  # the user's last message settled something
    after_question: bool = False


class Distiller:
    """Give it a session's turns in order."""

    def __init__(self) -> None:
        self._replies: list[Turn] = []  # since the user last spoke
        self._setting = _Setting(opens=True)

    def facts_in(self, turn: Turn) -> list[Fact]:
        if turn.kind == Turn.KIND_USER:
            return self._of_user(turn)[:MAX_FACTS_PER_TURN]
        if turn.kind != Turn.KIND_ASSISTANT:
            return []
        self._replies.append(turn)
        lines = paragraphs(turn.text)
        points = [[_assistant_points(s, self._setting) for s in line] for line in lines]
        for number, line in enumerate(lines):
            if cues.SUMS_UP.match(line[0]) and points[number][0] > VETO:
                # A label on a line of its own introduces the list below it.
                for summed in points[number : number + (LISTED if line[-1][-1] in ":*" else 1)]:
                    summed[:] = [ENOUGH if 0 <= p < ENOUGH else p for p in summed]
        return [_fact(text, turn) for text in _passages(lines, points)][:MAX_FACTS_PER_TURN]

    def _of_user(self, turn: Turn) -> list[Fact]:
        lines, last = paragraphs(turn.text), self._replies[-1] if self._replies else None
        sentences = [sentence for line in lines for sentence in line]
        if len(sentences) > PASTED_SENTENCES:
            lines = [[each] for each in sentences[:OWN_SENTENCES] + sentences[-OWN_SENTENCES:]]
        said = [s for line in paragraphs(last.text[-1500:]) for s in line] if last else []
        proposals = [s for s in said if cues.PROPOSES.search(s)]
        terse = len(turn.text) <= RAMBLING_CHARS
        asked = any(
            cues.ASKS.search(s) and (terse or cues.WANTS_CHOICE.search(s)) for s in said[-2:]
        )
        planned = asked or any(map(cues.PLANS.search, said))
        corrects = bool(planned and cues.CORRECTS.match(turn.text))
        setting = _Setting(
            opens=self._setting.opens and not last,
            answers=asked or bool(proposals),
            corrects=corrects,
        )
        points = [[_user_points(sentence, setting) for sentence in line] for line in lines]
        facts = [_fact(text, turn) for text in _passages(lines, points)]

        accepted = bool(not cues.CORRECTS.match(turn.text) and cues.ACCEPTS.search(turn.text[:120]))
        if last and accepted and not cues.FOR_NOW.search(sentences[0] if sentences else ""):
            lasting = (
                s for s in proposals if count_subjects(s) >= 4 and not cues.FOR_NOW.search(s)
            )
            facts += [
                Fact(f"Agreed to: {s}", "decision", last)
                for s in lasting
                if len(s) <= MAX_SENTENCE_CHARS
            ][-2:]
        self._replies = []
        self._setting = _Setting(
            after_decision=bool(facts)
            or (
                setting.answers
                and not cues.FOR_NOW.search(turn.text)
                and not cues.ASKS.search(turn.text)
            ),
            after_question=bool(sentences and cues.ASKS.search(sentences[-1])),
        )
        return facts


def _is_no_statement(sentence: str) -> bool:
    return len(sentence) > MAX_SENTENCE_CHARS or any(
        cue.search(sentence) for cue in (cues.ASKS, cues.HEARSAY)
    )


def _user_points(sentence: str, setting: _Setting) -> int:
    if _is_no_statement(sentence):
        return VETO

    def has(cue: re.Pattern[str]) -> bool:
        return bool(cue.search(sentence))

    subjects = count_subjects(sentence)
    if cues.ACCEPTS.match(sentence) and subjects < 3:
        return -1  # what was accepted is the fact
    if has(cues.DECIDES) or has(cues.PREFERS) or has(cues.ABOUT_SELF):
        points = 4
    else:
        points = 2 * has(cues.GENERAL) + 3 * has(cues.REJECTS) + has(cues.STATES)
        points += (setting.answers or setting.corrects) + (setting.answers and setting.corrects)
        points += has(cues.REASON) + (setting.answers and subjects >= 5)
        points -= 2 * bool(cues.TASK.match(sentence)) + 2 * (setting.opens and has(cues.TROUBLE))
        points -= (
            setting.opens
            and not has(cues.STATES)
            and not re.search("(?i)always|never|must", sentence)
        )
        points -= not (setting.answers or setting.corrects) and len(sentence) > RAMBLING_CHARS
    points -= 3 * (has(cues.FOR_NOW) + has(cues.UNSURE) + has(cues.MUSES))
    return points if subjects >= (1 if points >= 3 else 3) else min(points, 1)


def _assistant_points(sentence: str, setting: _Setting) -> int:
    """An assistant says much, so only its summing up and its warnings count."""
    if _is_no_statement(sentence) or cues.NARRATES.match(sentence) or cues.FOR_NOW.search(sentence):
        return VETO

    def has(cue: re.Pattern[str]) -> bool:
        return bool(cue.search(sentence))

    subjects = count_subjects(sentence)
    if setting.after_question and re.match(r"(?i)\W*(?:yes\W+)?(?:we|you)\b", sentence):
        return VETO  # telling what was decided before decides nothing
    if cues.SUMS_UP.match(sentence):
        return ENOUGH if subjects >= 3 else -1
    points = 2 * has(cues.WARNS) + 2 * (has(cues.REJECTS) and (has(cues.REASON) or ":" in sentence))
    points -= 2 * (has(cues.MUSES) or (has(cues.UNSURE) and not has(cues.REJECTS)))
    if setting.after_decision and not has(cues.RESULT):
        restates = bool(cues.ACKNOWLEDGES.match(sentence)) and subjects >= 6
        points += 2 * (restates or has(cues.NOW_SO) or (has(cues.GENERAL) and subjects >= 4))
    return points if subjects >= 3 else -1


def _passages(lines: Sequence[list[str]], points: Sequence[list[int]]) -> Iterator[str]:
    for line, of_line in zip(lines, points, strict=True):
        for joins, run in groupby(zip(line, of_line, strict=True), lambda pair: pair[1] >= 0):
            if joins:
                yield from _around_the_best(list(run))


def _around_the_best(run: list[tuple[str, int]]) -> Iterator[str]:
    """What follows a decision is often its reason. What precedes it needs a point of its own."""
    text, trailing = "", 0
    for position, (sentence, points) in enumerate(run):
        leads_in = points >= 1 and position + 1 < len(run) and run[position + 1][1] >= ENOUGH
        trailing = 0 if points >= ENOUGH or leads_in else trailing + 1
        follows = text and trailing == 1 and count_subjects(sentence) >= 2
        if text and (len(text) + len(sentence) > MAX_FACT_CHARS or (trailing and not follows)):
            yield text
            text = follows = ""
        if not trailing or follows:
            text = f"{text} {sentence}".lstrip()
    if text:
        yield text


def _fact(text: str, turn: Turn) -> Fact:
    kind: Kind = (
        "rejected" if cues.REJECTS.search(text) and not cues.DECIDES.search(text) else "decision"
    )
    if turn.kind == Turn.KIND_ASSISTANT:
        kind = "gotcha" if cues.WARNS.search(text) else kind
    elif cues.ABOUT_SELF.search(text) and not cues.DECIDES.search(text):
        kind = "personal"
    elif cues.PREFERS.search(text) and not cues.ABOUT_PROJECT.search(text):
        kind = "preference"
    return Fact(text, kind, turn)
