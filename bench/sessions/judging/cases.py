"""What must be judged of one project in one run. `judge` asks it, and `score` counts it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.sessions import runs
from bench.sessions.corpus import recordings
from bench.sessions.judging.injections import texts_in
from bench.sessions.judging.similarity import Similarity, passages
from bench.sessions.judging.verdicts import Case, digest_of
from bench.sessions.key import read_key
from bench.sessions.plain import plain_text, shortened
from bench.sessions.runs import ProjectRun
from loredb_client.results import Json

NOTES_JUDGED_IN_FULL = 120
NOTE_SAMPLE = 50
INJECTION_SAMPLE = 40
CONFLICT_SAMPLE = 30
CANDIDATES = 6
EVIDENCE_LINES = 3
TEXT_CHARS = 2500
CONTEXT_CHARS = 700


@dataclass(frozen=True)
class Item:
    """A key item, with the texts that might convey it by each path."""

    key: Json
    noted: dict[Case, Json]  # each with its note
    found: list[Case]
    repeats: list[tuple[Json, list[Case]]]  # each with what had been shown by then


class Cases:
    """One project's records in one run, and the cases that they give rise to."""

    def __init__(self, run: ProjectRun, keys: Path, similarity: Similarity) -> None:
        self.run = run
        self.outcome = run.outcome()
        self.events = run.read(runs.EVENTS)
        self.prompts = [each for each in self.events if each["event"] == "UserPromptSubmit"]
        self.injected_prompts = [each for each in self.prompts if each["text"]]
        self._keys = keys
        self._similarity = similarity

    def all(self) -> Iterator[Case]:
        """Give every case. Of sde-bench, only the rules are judged."""
        if self.outcome.rules:
            for _, cases in self.rules:
                yield from cases
            return
        yield from (case for _, case in self.notes)
        yield from self.injections
        yield from self.conflicts
        for item in self.items:
            yield from item.noted
            yield from item.found
            for _, cases in item.repeats:
                yield from cases

    @cached_property
    def notes(self) -> list[tuple[Json, Case]]:
        """All of the notes, or a sample of them, each shown beside its evidence."""
        notes = self.outcome.notes
        if len(notes) > NOTES_JUDGED_IN_FULL:
            notes = _sample(notes, NOTE_SAMPLE, "text")
        return [(note, self._note_case(note)) for note in notes]

    @cached_property
    def injections(self) -> list[Case]:
        """A sample of the prompts that got an injection."""
        cases = []
        for event in _sample(self.injected_prompts, INJECTION_SAMPLE, "session", "line"):
            lines = [
                f"LAST REPLY: {shortened(event['reply'], CONTEXT_CHARS) or '(none)'}",
                f"PROMPT: {shortened(event['prompt'], 2 * CONTEXT_CHARS)}",
                *(f"ADDED: {shortened(text, CONTEXT_CHARS)}" for text in texts_in(event["text"])),
            ]
            cases.append(Case("injection", "\n".join(lines)))
        return cases

    @cached_property
    def conflicts(self) -> list[Case]:
        """A sample of the listed conflicts."""
        cases = []
        for pair in _sample(self.outcome.conflicts, CONFLICT_SAMPLE, "older", "newer"):
            lines = [f"{side.upper()}: {shortened(pair[side], TEXT_CHARS)}" for side in pair]
            cases.append(Case("conflict", "\n".join(lines)))
        return cases

    @cached_property
    def items(self) -> list[Item]:
        """The key's items."""
        notes = {_one_line(note["text"]): note for note in self.outcome.notes}
        searches = {
            (each["session"], each["task"]): each["found"] for each in self.run.read(runs.SEARCHES)
        }
        items = []
        for key in read_key(self._keys, self.run.project, self.outcome.developers):
            item = key["item"]
            results = searches.get((key["session"], key["task"]))
            if results is None:
                raise SystemExit(f"{self.run.folder} lacks searches for this key: run `search`")
            nearest = self._similarity.nearest(item, notes, CANDIDATES)
            noted = {self._item_case(item, text): notes[text] for text in nearest}
            found = [self._item_case(item, each["text"]) for each in results]
            repeats = []
            for repeat in key["repeats"]:
                shown = self._shown(item, repeat["session"], before_line=repeat["line"])
                repeats.append((repeat, [self._item_case(item, text) for text in shown]))
            items.append(Item(key, noted, found, repeats))
        return items

    @cached_property
    def rules(self) -> list[tuple[Json, list[Case]]]:
        """Each rule of sde-bench. What was shown is one text, as a rule may span several notes."""
        rules = []
        for rule in self.outcome.rules:
            # The teammate's session has one line, which is the prompt.
            shown = self._shown(rule["item"], rule["session"], before_line=2)
            parts = [self._similarity.excerpt(rule["item"], text, TEXT_CHARS) for text in shown]
            cases = []
            if parts:
                cases.append(Case("item", rule["item"], "\n    ".join(parts)))
            rules.append((rule, cases))
        return rules

    def _shown(self, item: str, session: str, before_line: int) -> list[str]:
        """List the texts most like an item, of those that a session had been given by a line."""
        texts = (
            text
            for event in self.events
            if event["session"] == session and event["line"] < before_line
            for text in texts_in(event["text"])
        )
        return self._similarity.nearest(item, texts, CANDIDATES)

    def _item_case(self, item: str, text: str) -> Case:
        return Case("item", item, self._similarity.excerpt(item, _one_line(text), TEXT_CHARS))

    def _note_case(self, note: Json) -> Case:
        """Take evidence from the sessions that wrote the note or that it names."""
        named = note["session_id"] + json.dumps(note["metadata"])
        sources = list(self._sessions)  # one that names no session may be derived from any
        if any(session_id in named for _, session_id in sources):
            sources = [
                (name, session_id)
                for name, session_id in sources
                if name in note["sessions"] or session_id in named
            ]
        lines = [line for source in sources for line in self._sessions[source]]
        evidence = self._similarity.nearest(note["text"], lines, EVIDENCE_LINES, shortlist=15)
        shown = [f"NOTE: {shortened(note['text'], TEXT_CHARS)}"]
        shown.extend(f"  {line}" for line in sorted(evidence, key=lines.index))
        return Case("note", "\n".join(shown))

    @cached_property
    def _sessions(self) -> dict[tuple[str, str], list[str]]:
        """What was said in each session, in passages, by the session's name and id."""
        return {
            (each.name, each.id): list(_spoken_passages(plain_text(each)))
            for each in recordings(Path(self.outcome.corpus))
            if each.name in self.outcome.developers
        }


def _spoken_passages(plain: str) -> Iterator[str]:
    """Split the lines of `plain_text`, after its heading, into passages with their speakers."""
    for line in plain.strip().split("\n")[1:]:
        speaker, _, text = line.partition("] ")[2].partition(": ")
        for passage in passages(text):
            yield f"{speaker}: {passage}"


def _sample(records: Iterable[Json], count: int, *fields: str) -> list[Json]:
    """Draw by a hash of some fields, so that similar runs draw the same and share verdicts."""
    return sorted(records, key=lambda each: digest_of(*(each[name] for name in fields)))[:count]


def _one_line(text: str) -> str:
    return " ".join(text.split())
