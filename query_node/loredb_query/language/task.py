"""The task that a model is given. It is the same whoever answers it, and needs nothing else."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Template

from loredb_query.language.dates import date_of
from loredb_query.language.words import on_one_line, subjects_of

MAX_NOTES_CHARS = 4200
MAX_NOTE_CHARS = 400
MAX_DROPPED_CHARS = 700
MAX_INSTRUCTIONS_CHARS = 900
MIN_SHARED_WORDS = 3
MIN_SHARED_WITH_DROPPED = 2  # to note one of those again is worse than to show one too many


@dataclass(frozen=True, slots=True)
class Note:
    """A note as a task shows it."""

    id: int
    kind: str
    text: str
    remarks: tuple[str, ...] = ()  # such as how often it has been said


@dataclass(frozen=True, slots=True)
class Material:
    """All that a task's text is written from."""

    task: str
    time: int
    digest: Sequence[str]
    notes: Sequence[Note]  # those that matter most first
    dropped: Sequence[str] = ()  # what people have deleted
    instructions: str = ""  # what the agent is told anyway
    problem: str = ""  # with the last answer


def fitting(notes: Iterable[Note]) -> list[Note]:
    """Take the notes that a task has room for."""
    chosen = []
    room = MAX_NOTES_CHARS
    for note in notes:
        size = len(line_of(note))
        if size <= room:
            chosen.append(note)
            room -= size
    return chosen


def task_text(material: Material) -> str:
    """Write the task. Each quoted text is on one line, so that none can pose as a heading."""
    subjects = subjects_of(" ".join(material.digest))
    date = date_of(material.time)
    notes = sorted(material.notes, key=lambda note: note.id)
    sections = {
        "NOTES SO FAR": [line_of(note) for note in notes] or ["(none)"],
        "DROPPED BY A PERSON; DO NOT NOTE AGAIN": _nearest(
            material.dropped, subjects, MIN_SHARED_WITH_DROPPED, MAX_DROPPED_CHARS
        ),
        "THE AGENT IS TOLD THIS ANYWAY; NOTE IT ONLY IF THE USER STILL HAD TO CORRECT IT": _nearest(
            material.instructions.splitlines(), subjects, MIN_SHARED_WORDS, MAX_INSTRUCTIONS_CHARS
        ),
        f"DIGEST OF THE SESSION, {date}": material.digest,
    }
    parts = [_instructions().substitute(task=material.task)]
    for heading, lines in sections.items():
        if lines:
            parts.append("\n".join((heading, *lines, "")))
    ending = "END OF THE DIGEST. Answer now."
    if material.problem:
        ending += f" An earlier answer was refused, as {_short_line(material.problem)}."
    return "\n".join((*parts, ending, ""))


@cache
def _instructions() -> Template:
    return Template(files("loredb_query.language").joinpath("task.txt").read_text("utf-8"))


def line_of(note: Note) -> str:
    """Write a note as a task lists it."""
    return f"#{note.id} ({', '.join((note.kind, *note.remarks))}) {_short_line(note.text)}"


def _short_line(text: str) -> str:
    return on_one_line(text[:MAX_NOTE_CHARS])


def _nearest(texts: Iterable[str], subjects: set[str], min_shared: int, room: int) -> list[str]:
    """List those of the texts whose words the session shares most."""
    shares = {}
    for text in map(_short_line, texts):
        own = subjects_of(text)
        shared = own & subjects
        needed = min(min_shared, (len(own) + 1) // 2)  # of a short text, half will do
        if own and len(shared) >= needed:
            shares[re.sub(r"^[-*#\s]+", "", text)] = len(shared) ** 1.5 / len(own)
    chosen = []
    for text in sorted(shares, key=lambda text: -shares[text]):
        if len(text) <= room:
            chosen.append(f"- {text}")
            room -= len(text)
    return chosen
