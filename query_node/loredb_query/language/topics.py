"""What notes are about: where each belongs in the wiki, and what the project's notes name most."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from loredb.model.citations import COMMAND
from loredb_query.language.entities import entities_in

IN_PROFILE = 6  # names of each kind
_GOTCHA = re.compile(
    r"(?i)\b(?:gotcha|beware|careful|fails?|breaks?|flaky|leaks?|silently|workaround)\b"
)
_RULE = re.compile(r"(?i)\b(?:always|never|must|should|prefers?|avoid|convention|don't|do not)\b")


@dataclass(frozen=True, slots=True)
class Entry:
    """What the wiki reads of a note."""

    text: str
    tags: Sequence[str]
    source: str


@dataclass(frozen=True, slots=True)
class Topic:
    """What a note is about."""

    areas: list[str] = field(default_factory=list)  # the likeliest first
    entities: dict[str, str] = field(default_factory=dict)
    apparent_kind: str = "decision"  # going by its wording alone


def topic_of(note: Entry) -> Topic:
    """Read what a note is about."""
    entities = entities_in(note.text)
    return Topic(_areas(note, entities), entities, _apparent_kind(note.text))


def profile(entities_of_notes: Sequence[Mapping[str, str]]) -> str:
    """Say what the notes name most, or nothing if they name nothing twice."""
    named = defaultdict[str, Counter[str]](Counter)
    for entities in entities_of_notes:
        for name, kind in entities.items():
            named[kind][name] += 1
    sentences = []
    for kind in ("service", "tool", "file"):
        names = [name for name, count in named[kind].most_common(IN_PROFILE) if count > 1]
        if names:
            sentences.append(f"{kind.title()}s most mentioned: {', '.join(names)}.")
    return " ".join(sentences)


def _areas(note: Entry, entities: Mapping[str, str]) -> list[str]:
    """List the areas that a note could belong to, the likeliest first."""
    tags = [tag for tag in note.tags if not tag.startswith(COMMAND)]
    paths = [name for name in (*tags, *entities) if "/" in name]
    areas = []
    if note.source.endswith(".md"):
        areas.append(note.source.removesuffix(".md"))
    areas += [tag for tag in tags if "/" not in tag]
    areas += [name for name, kind in entities.items() if kind == "service"]
    areas += [_top_folders(path) for path in paths]
    areas += entities
    return [area for area in dict.fromkeys(areas) if area]


def _top_folders(path: str) -> str:
    folders = path.split("/")[:-1]
    return "/".join(folders[:2])


def _apparent_kind(text: str) -> str:
    if _GOTCHA.search(text):
        return "gotcha"
    if _RULE.search(text):
        return "rule"
    return "decision"
