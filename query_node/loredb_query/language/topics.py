"""What notes are about: where each belongs in the wiki, and what the project's notes name most."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from loredb.model.citations import COMMAND
from loredb_query.language.entities import entities_in
from loredb_query.language.words import is_chatter, word_set

IN_PROFILE = 6  # names of each kind
MAX_TERMS = 12
MAX_AREA_CHARS = 40
# Words that notes on any subject use, and so name none.
_NO_TERMS = word_set(
    """add added always avoid before between called calls cannot case cases default defaults
    dropped during either every existing fails field fields first following given goes holds inside
    itself keeps kept lives local makes missing must name named names needs none numbers only
    otherwise pass passes per prefer project rather read reads real removed return returns running
    runs same sets shared shown since single skip takes tool tools under unknown unless until used
    user users uses using value values via wants were without write writes written"""
)
_CODE = re.compile(r"`[^`]*`")
_WORD = re.compile(r"(?<![\w./-])[^\W\d_][^\W_]{2,23}(?![\w/]|\.\w)")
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
    area: str = ""  # as its writer has named it


@dataclass(frozen=True, slots=True)
class Topic:
    """What a note is about."""

    areas: list[str] = field(default_factory=list)  # the likeliest first
    terms: list[str] = field(default_factory=list)  # words that may serve as areas, likewise
    entities: dict[str, str] = field(default_factory=dict)
    apparent_kind: str = "decision"  # going by its wording alone


def topic_of(note: Entry) -> Topic:
    """Read what a note is about."""
    entities = entities_in(note.text)
    return Topic(_areas(note, entities), _terms(note.text), entities, _apparent_kind(note.text))


def area_named(given: object) -> str:
    """Give the name of an area as someone has written it, or nothing if it is unfit for one."""
    is_fit = isinstance(given, str) and len(given) <= MAX_AREA_CHARS and given.isprintable()
    return str(given).strip() if is_fit else ""


def area_key(name: str) -> str:
    """Give what the spellings of one area have in common, such as "Hook" and "hooks"."""
    return name.casefold().removesuffix("s")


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
    areas = [note.area]
    if note.source.endswith(".md"):
        areas.append(note.source.removesuffix(".md"))
    areas += [tag for tag in tags if "/" not in tag]
    areas += [name for name, kind in entities.items() if kind == "service"]
    areas += [_top_folders(path) for path in paths]
    return [area for area in dict.fromkeys(areas) if area]


def _terms(text: str) -> list[str]:
    """List the words of a text's prose that could name its subject, the most used first."""
    words = _WORD.findall(_CODE.sub(" ", text))
    terms = [word for word in words if _could_be_a_term(word.lower())]
    uses = Counter(map(area_key, terms))
    in_order = sorted(dict.fromkeys(terms), key=lambda term: -uses[area_key(term)])
    return [term[0].upper() + term[1:] for term in in_order[:MAX_TERMS]]


def _could_be_a_term(word: str) -> bool:
    return not (word in _NO_TERMS or is_chatter(word) or word.endswith(("ed", "ly")))


def _top_folders(path: str) -> str:
    folders = path.split("/")[:-1]
    return "/".join(folders[:2])


def _apparent_kind(text: str) -> str:
    if _GOTCHA.search(text):
        return "gotcha"
    if _RULE.search(text):
        return "rule"
    return "decision"
