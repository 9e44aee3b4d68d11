"""What a newer statement does to an older one, as far as their words make that certain.

Whether two statements contradict each other is not guessed at: in one project nearly every note
resembles some other, and very few of those pairs disagree.
"""

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from loredb_query.language.certainty import differ_in_substance, says_it_replaces
from loredb_query.language.choices import reverses_choice
from loredb_query.language.statements import Statement

# A note is compared with one neighbour after another, and need be read only once.
_read = lru_cache(maxsize=4)(Statement)


class Verdict(Enum):
    """What a newer statement does to an older one."""

    UNKNOWN = "unknown"
    DUPLICATE = "duplicate"
    REPLACES = "replaces"


@dataclass(frozen=True, slots=True)
class Comparison:
    """All that curation needs to know of a pair of statements."""

    verdict: Verdict
    overlap: float  # the share of the longer statement's words that the other has too
    differs_in_substance: bool  # in a number, a name or a negation
    older_gist: tuple[str, ...]


def compare(texts: tuple[str, str]) -> Comparison:
    """Compare two statements, of which the older is given first."""
    older, newer = map(_read, texts)
    return Comparison(
        verdict=_verdict(older, newer),
        overlap=_overlap(set(older.words), set(newer.words)),
        differs_in_substance=differ_in_substance(older, newer),
        older_gist=older.gist,
    )


def is_certain(texts: tuple[str, str]) -> bool:
    """Say whether `compare` would give a verdict. It takes a fraction of the time."""
    older, newer = map(_read, texts)
    return _verdict(older, newer) is not Verdict.UNKNOWN


def _verdict(older: Statement, newer: Statement) -> Verdict:
    if older.gist and older.gist == newer.gist:
        return Verdict.DUPLICATE
    if says_it_replaces(older, newer) or reverses_choice(older, newer):
        return Verdict.REPLACES
    return Verdict.UNKNOWN


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one), len(other), 1)
