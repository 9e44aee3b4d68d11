"""What is certain of two statements from their words alone. Pure."""

import re
from itertools import pairwise

from loredb_query.language import cues
from loredb_query.language.replacement import mentions
from loredb_query.language.statements import Statement, stem
from loredb_query.language.words import differ_in_case, word_set

MIN_SCOPE = 0.66  # of what the replacement is about, the older must be about this much
MAX_UNSAID = 3  # with more words of its own, the older may hold a second fact

_CHOSEN = re.compile(r"(?i)\b(\w+)`?,? (?:instead of|rather than|in place of)")
_REASON = re.compile(r"(?i)\b(?:because|since|so|as)\b.*|[;.] .*|^following [^,]*,")
_WORDS_OF_CHANGE = word_set(
    """drop ditch scrap instead replace supersede switch move migrate change port raise lower bump
    cut shorten extend increase reduce upgrade downgrade push back went rename swap took over stop
    longer rather place previously formerly gone out off favour favor got going forward decided let
    lets"""
)
_OF_CHANGE = frozenset(map(stem, _WORDS_OF_CHANGE))


def says_it_replaces(older: Statement, newer: Statement) -> bool:
    """Say whether the newer names what it replaces, and the older states that and little else."""
    if not newer.replaces:
        return False
    named = {name for name in newer.replaces - older.replaces if mentions(older.text, name)}
    if not named:
        return False
    if newer.has(cues.UNDECIDED) or newer.has(cues.ADDS):
        return False
    if any(map(older.has, (cues.DENIES, cues.ENDS, cues.MOVES, cues.SEVERAL, cues.COMPARES))):
        return False
    if any(stem(word.casefold()) in older.words for word in _CHOSEN.findall(newer.text)):
        return False  # the older may have made the same choice
    if any(_stays_in_use(name, newer.text) for name in named):
        return False
    return not _other_kind(older, newer) and _same_subject(older, newer, named)


def _stays_in_use(name: str, text: str) -> bool:
    """Say whether only a version or a part of the thing is replaced, as in "Qt 5 to Qt 6"."""
    escaped = re.escape(name)
    if len(re.findall(rf"(?i)(?<!\w){escaped}(?!\w)", text)) > 1:
        return True
    if name.isalpha() and re.search(rf"(?i){escaped} v?\d", text):
        return True
    return bool(re.search(rf"(?i){escaped}`?['’]s", text))


def _same_subject(older: Statement, newer: Statement, named: set[str]) -> bool:
    """Say whether both are about one thing, apart from what is replaced and its successor."""
    old = set(older.words)
    replaced = set(Statement(" ".join(named)).words)
    claim = Statement(_REASON.sub("", newer.text))
    scope = set(claim.words) - replaced - _OF_CHANGE
    own = scope - old
    # The successor is a name or a number, or else the last word, or else any that is new.
    successors = (own & (claim.names | claim.numbers)) or (own & set(claim.words[-1:])) or own
    if successors:
        scope.remove(min(successors))
    if not scope and all(name[0].isdigit() for name in named):
        return False  # a bare value is too common to be a subject
    unsaid = len(old - set(newer.words))
    if scope <= old:
        return unsaid <= MAX_UNSAID
    # If each has words of its own, they may be about two things.
    return len(scope & old) / len(scope) >= MIN_SCOPE and unsaid <= 1


def _other_kind(older: Statement, newer: Statement) -> bool:
    """Say whether they qualify one noun differently: "staging limit" and "production limit"."""
    old = set(older.words)
    new = set(newer.words)
    qualified = {
        noun for word, noun in pairwise(older.words[:3]) if word not in new and word.isalpha()
    }
    return any(
        word not in old | _OF_CHANGE and word.isalpha() and noun in qualified
        for word, noun in pairwise(newer.words)
    )


def differ_in_substance(one: Statement, other: Statement) -> bool:
    """Say whether they differ in a number, a name or a negation, and so may never be merged."""
    if one.has(cues.DENIES) != other.has(cues.DENIES) or differ_in_case(one.tokens, other.tokens):
        return True
    stated = one.numbers | one.names | other.numbers | other.names
    shared = set(one.words) & set(other.words)
    return not stated <= shared
