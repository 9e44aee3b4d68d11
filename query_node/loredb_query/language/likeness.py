"""Whether two notes make the same claim, going by their words."""

from collections.abc import Mapping
from typing import TypeVar

from loredb_query.language.certainty import differ_in_substance
from loredb_query.language.statements import Statement

Key = TypeVar("Key")

REPEAT_OVERLAP = 0.7  # of the words that either has
ECHO_OVERLAP = 0.6  # of the shorter one's words
_EMPHASIS = set(Statement("always anything everything every first new").words)


def repeats(text: str, others: Mapping[Key, str]) -> list[Key]:
    """List the others that say just what the text says."""
    one = Statement(text)
    words = set(one.words)
    found = []
    for key, other in zip(others, map(Statement, others.values()), strict=True):
        shared = words & set(other.words)
        is_close = len(shared) >= REPEAT_OVERLAP * len(words | set(other.words)) > 0
        if is_close and not differ_in_substance(one, other):
            found.append(key)
    return found


def echoes(text: str, others: Mapping[Key, str]) -> list[Key]:
    """List the others of which the text may be a rewording. It is looser than `repeats`."""
    one = Statement(text)
    words = set(one.words)
    found = []
    for key, other in zip(others, map(Statement, others.values()), strict=True):
        theirs = set(other.words)
        is_close = len(words & theirs) >= ECHO_OVERLAP * min(len(words), len(theirs)) > 0
        # Each naming something that the other does not is how a different choice looks.
        is_rival = (one.names | one.numbers) - theirs and (other.names | other.numbers) - words
        if is_close and not is_rival:
            found.append(key)
    return found


def agreeing(text: str, others: Mapping[Key, str]) -> list[Key]:
    """List the others that say all that the text says, or the reverse, and not much besides.

    Meaning is no guide here: by a model's vectors, opposite habits are as close as the same ones.
    """
    one = Statement(text)
    words = set(one.words) - _EMPHASIS
    found = []
    for key, other in zip(others, map(Statement, others.values()), strict=True):
        fewer, more = sorted((words, set(other.words) - _EMPHASIS), key=len)
        is_within = len(fewer) > 1 and fewer <= more and 2 * len(fewer) >= len(more)
        if is_within and not differ_in_substance(one, other):
            found.append(key)
    return found
