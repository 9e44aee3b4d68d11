"""Reading a model's answer. It is untrusted: whatever it claims must stand in the session."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from loredb_query.language.digest import Episode
from loredb_query.language.own_words import own_words
from loredb_query.language.phrases import fault_of, folded, stands_in
from loredb_query.language.quotations import Quotation, invented_in, locate
from loredb_query.language.task import Note
from loredb_query.language.topics import area_named
from loredb_query.language.words import is_printable, on_one_line

ACTIONS = ("add", "support", "rewrite", "retire", "define")
MAX_CHANGES = 16
MAX_TEXT_CHARS = 400
MAX_WHEN_CHARS = 240
MAX_QUOTES = 5
MAX_QUOTE_CHARS = 1000
MAX_COMMANDS = 4
MAX_OBJECTS_TRIED = 200
_LAID_DOWN = ("rule", "decision")  # only a person can change what a person has settled


class BadAnswerError(Exception):
    """Says what is wrong, in words for the model's next attempt and for `loredb status`."""


@dataclass(frozen=True, slots=True)
class Change:
    """One thing that an answer does to the notes or the vocabulary, and what it quotes for it."""

    action: str
    quotations: tuple[Quotation, ...]
    note: int = 0  # the id of the note that it concerns, unless it adds one
    kind: str = ""
    text: str = ""
    when: str = ""  # the tasks in which it matters; it is searched, but never shown to an agent
    area: str = ""  # its page of the wiki
    general: bool = False
    personal: bool = False
    reverses: bool = False
    commands: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()  # of a definition: the term, and what it means

    @property
    def is_the_persons(self) -> bool:
        """Whether it quotes the person's own words."""
        return any(quotation.is_own for quotation in self.quotations)

    @property
    def time(self) -> int:
        """The time of the latest turn that it quotes."""
        return max(quotation.episode.time for quotation in self.quotations)


def object_in(answer: str, listing: str) -> dict[str, Any]:
    """Find the JSON object with a list of this name. Models often put a remark around it."""
    decoder = json.JSONDecoder(strict=False)
    for opening in list(re.finditer(r'\{\s*"', answer))[:MAX_OBJECTS_TRIED]:
        try:
            found: dict[str, Any] = decoder.raw_decode(answer, opening.start())[0]
        except (ValueError, RecursionError):
            continue
        if isinstance(found.get(listing), list):
            return found
    raise BadAnswerError(f'it holds no JSON object with a list of "{listing}"')


def task_named_in(answer: str) -> str:
    """Give the task's id, even from an answer that is not well formed."""
    named = re.search(r'"task"\s*:\s*"([\w-]{1,64})"', answer)
    return named[1] if named else ""


def changes_in(
    answer: str, episodes: Sequence[Episode], notes: Sequence[Note], kinds: Sequence[str]
) -> list[Change]:
    """Check the whole answer, and give its changes. One fault refuses them all."""
    listed = object_in(answer, "changes")["changes"]
    if len(listed) > MAX_CHANGES:
        raise BadAnswerError(f"it has {len(listed)} changes, and the most is {MAX_CHANGES}")
    checker = _Checker(episodes, notes, kinds)
    changes = []
    faults = []
    for number, given in enumerate(listed, 1):
        try:
            changes.append(checker.change(given))
        except BadAnswerError as fault:
            faults.append(f"change {number} {fault}")
    concerned = [change.note for change in changes if change.note]
    if len(set(concerned)) < len(concerned):
        faults.append("two changes concern one note")
    if faults:
        raise BadAnswerError("; ".join(faults[:3]))
    return changes


class _Checker:
    """Checks an answer's changes against the turns and notes that its task showed."""

    def __init__(
        self, episodes: Sequence[Episode], notes: Sequence[Note], kinds: Sequence[str]
    ) -> None:
        self._episodes = episodes
        self._notes = {note.id: note for note in notes}
        self._kinds = kinds

    def change(self, given: object) -> Change:
        """Read one change, or raise a BadAnswerError that says what it lacks."""
        if not isinstance(given, dict) or given.get("do") not in ACTIONS:
            raise BadAnswerError(f'needs "do", which is one of {", ".join(ACTIONS)}')
        change = Change(given["do"], self._quotations(given.get("quotes")))
        if change.action == "define":
            return _with_phrases(change, given)
        if change.action != "add":
            change = replace(change, note=self._target(given.get("note"), change).id)
        if change.action in ("add", "rewrite"):
            change = self._with_text(change, given)
        return change

    def _quotations(self, quotes: object) -> tuple[Quotation, ...]:
        quotes = _texts(quotes)
        if not 0 < len(quotes) <= MAX_QUOTES or max(map(len, quotes)) > MAX_QUOTE_CHARS:
            raise BadAnswerError('needs "quotes": one to three short passages')
        quotations = []
        for number, quote in enumerate(quotes, 1):
            quotation = locate(quote, self._episodes)
            if quotation is None:
                raise BadAnswerError(f"has a quotation (number {number}) that the session lacks")
            quotations.append(quotation)
        if all(quotation.is_pasted for quotation in quotations):
            raise BadAnswerError("quotes only pasted text")
        return tuple(quotations)

    def _target(self, named: object, change: Change) -> Note:
        """Find the note that a change concerns, if the change may do that to it."""
        digits = str(named).removeprefix("#")
        note = self._notes.get(int(digits)) if re.fullmatch("[0-9]{1,16}", digits) else None
        if note is None:
            raise BadAnswerError('needs "note": the number of one of the notes so far')
        is_approved = any(quotation.episode.kind == "plan" for quotation in change.quotations)
        may_change = change.is_the_persons or (is_approved and note.kind != "rule")
        if change.action != "support" and note.kind in _LAID_DOWN and not may_change:
            raise BadAnswerError(f"alters a {note.kind} without quoting the user's own words")
        return note

    def _with_text(self, change: Change, given: dict[str, Any]) -> Change:
        """Add to a change the note that it would write."""
        kind = str(given.get("kind")).replace(" ", "_").replace("-", "_")
        if kind not in self._kinds:
            raise BadAnswerError(f'needs "kind", which is one of {", ".join(self._kinds)}')
        text = on_one_line(given["text"]) if isinstance(given.get("text"), str) else ""
        if not 0 < len(text) <= MAX_TEXT_CHARS:
            raise BadAnswerError(f'needs "text", of at most {MAX_TEXT_CHARS} characters')
        if not is_printable(text):
            raise BadAnswerError("has control characters in its text")
        if kind == "rule" and any(quotation.is_pasted for quotation in change.quotations):
            raise BadAnswerError("is a rule, and quotes pasted text")
        if kind == "rule" and not change.is_the_persons:
            raise BadAnswerError("is a rule, and does not quote the user's own words")
        if invented := invented_in(text, self._known(kind)):
            raise BadAnswerError(f"names {', '.join(invented[:3])[:80]}, which the session lacks")
        return replace(
            change,
            kind=kind,
            text=text,
            when=on_one_line("; ".join(_texts(given.get("when"))))[:MAX_WHEN_CHARS],
            area=area_named(given.get("area")),
            general=given.get("general") is True,
            personal=given.get("personal") is True,
            reverses=given.get("reverses") is True,
            commands=tuple(_texts(given.get("commands"))[:MAX_COMMANDS]),
        )

    def _known(self, kind: str) -> str:
        """Join the texts from which a note may take names. A rule takes none from pasted text."""
        texts = [note.text for note in self._notes.values()]
        for episode in self._episodes:
            if kind == "rule" and episode.is_the_persons:
                texts.append(episode.text[: episode.start] + own_words(episode.words))
            else:
                texts.append(episode.text)
        return "\n".join(texts)


def _with_phrases(change: Change, given: dict[str, Any]) -> Change:
    """Add to a definition its term and meaning, each of which must stand in what it quotes."""
    if any(quotation.is_pasted for quotation in change.quotations):
        raise BadAnswerError("is a definition, and quotes pasted text")
    quoted = [each.episode.text[each.start : each.end] for each in change.quotations]
    phrases = []
    for field in ("term", "means"):
        phrase = given.get(field)
        if not isinstance(phrase, str):
            raise BadAnswerError(f'needs "{field}", a word or a few')
        phrase = on_one_line(phrase)
        if fault := fault_of(phrase):
            raise BadAnswerError(f'has a "{field}" that {fault}')
        if not any(stands_in(phrase, passage) for passage in quoted):
            raise BadAnswerError(f'has a "{field}" that its quotations lack')
        phrases.append(phrase)
    if len(set(map(folded, phrases))) == 1:
        raise BadAnswerError("defines a term as itself")
    return replace(change, phrases=tuple(phrases), personal=given.get("personal") is True)


def _texts(given: object) -> list[str]:
    """Give the strings in a value that should be a string or a list of them."""
    listed = given if isinstance(given, list) else [given]
    return [each for each in listed if isinstance(each, str)]
