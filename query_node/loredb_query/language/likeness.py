"""Whether two notes make the same claim, going by their words.

Meaning is no guide here: by a model's vectors, opposite claims are as close as equal ones.
"""

from collections.abc import Mapping
from typing import TypeVar

from loredb_query.language import cues
from loredb_query.language.certainty import differ_in_substance
from loredb_query.language.statements import Statement
from loredb_query.language.words import is_subsequence

Key = TypeVar("Key")

REPEAT_SHARE = 0.7  # of the longer one's words
ECHO_SHARE = 0.6  # of the shorter one's words
_EMPHASIS = set(Statement("always anything everything every first new").words)


def repeats(text: str, others: Mapping[Key, str]) -> list[Key]:
    """List the others that say just what the text says: the same words in order, but for a few."""
    one = Statement(text)
    found = []
    for key, other_text in others.items():
        other = Statement(other_text)
        fewer, more = sorted((_telling(one), _telling(other)), key=len)
        is_within = len(fewer) > 1 and is_subsequence(fewer, more)
        is_close = is_within and len(fewer) >= REPEAT_SHARE * len(more)
        if is_close and not differ_in_substance(one, other):
            found.append(key)
    return found


def echoes(text: str, others: Mapping[Key, str]) -> list[Key]:
    """List the others of which the text may be a rewording. It is looser than `repeats`."""
    one = Statement(text)
    words = set(one.words)
    found = []
    for key, other_text in others.items():
        other = Statement(other_text)
        theirs = set(other.words)
        is_close = len(words & theirs) >= ECHO_SHARE * min(len(words), len(theirs)) > 0
        # Each naming something that the other does not is how a different choice looks.
        is_rival = (one.names | one.numbers) - theirs and (other.names | other.numbers) - words
        if is_close and not is_rival and one.has(cues.DENIES) == other.has(cues.DENIES):
            found.append(key)
    return found


def _telling(statement: Statement) -> list[str]:
    return [word for word in statement.words if word not in _EMPHASIS]
