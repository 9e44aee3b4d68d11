"""What is certain of two statements from their words alone. Pure."""

import re
from itertools import pairwise

from loredb_query.language import cues
from loredb_query.language.replacement import mentions
from loredb_query.language.statements import Statement, stem

MIN_SCOPE = 0.66  # of what the replacement is about, the older must be about this much
MAX_UNSAID = 3  # with more words of its own, the older may hold a second fact

_CHOSEN = re.compile(r"(?i)(\w+)`?,? (?:instead of|rather than|in place of)")
_REASON = re.compile(r"(?i)\b(?:because|since|so|as)\b.*|[;.] .*|^following [^,]*,")
_OF_CHANGE = frozenset(
    map(
        stem,
        """drop ditch scrap instead replace supersede switch move migrate change port raise lower
        bump cut shorten extend increase reduce upgrade downgrade push back went rename swap took
        over stop longer rather place previously formerly gone out off favour favor got going
        forward decided let lets""".split(),  # noqa: SIM905
    )
)


def named_as_replaced(older: Statement, newer: Statement) -> set[str]:
    return {name for name in newer.replaces - older.replaces if mentions(older.text, name)}


def says_it_replaces(older: Statement, newer: Statement) -> bool:
    if (
        not (named := named_as_replaced(older, newer))
        or newer.has(cues.UNDECIDED)
        or newer.has(cues.ADDS)
    ):
        return False
    if older.has(cues.COMPARES) or any(
        stem(w.casefold()) in older.words for w in _CHOSEN.findall(newer.text)
    ):
        return False  # the older may have made the same choice
    if (
        older.has(cues.DENIES)
        or older.has(cues.ENDS)
        or older.has(cues.MOVES)
        or older.has(cues.SEVERAL)
        or other_kind(older, newer)
    ):
        return False
    if any(
        len(re.findall(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", newer.text)) > 1 for name in named
    ):
        return False  # from Qt 5 to Qt 6: it is still Qt
    if any(
        re.search(rf"(?i){re.escape(name)} v?\d", newer.text) for name in named if name.isalpha()
    ):
        return False
    old, gone = set(older.words), set(Statement(" ".join(named)).words)
    claim = Statement(_REASON.sub("", newer.text))
    scope = set(claim.words) - gone - _OF_CHANGE
    own = scope - old
    if any(re.search(rf"(?i){re.escape(name)}`?['’]s", newer.text) for name in named):
        return False  # a part of the thing is replaced, not the thing
    if successor := own & (claim.names | claim.numbers) or set(claim.words[-1:]) & own:
        scope.remove(min(successor))
    elif own:
        scope.remove(min(own))
    is_value = all(name[0].isdigit() for name in named)  # too common to be a subject
    about = len(scope & old) / len(scope) if scope else not is_value
    # If each has words of its own, they may be about two things.
    return about >= MIN_SCOPE and len(old - set(newer.words)) <= (MAX_UNSAID if about == 1 else 1)


def other_kind(older: Statement, newer: Statement) -> bool:
    """As in "staging limit" and "production limit"."""
    old, new = set(older.words), set(newer.words)
    qualified = {
        noun for word, noun in pairwise(older.words[:3]) if word not in new and word.isalpha()
    }
    return any(
        word not in old | _OF_CHANGE and word.isalpha() and noun in qualified
        for word, noun in pairwise(newer.words)
    )


def differ_in_substance(one: Statement, other: Statement) -> bool:
    """In a number, a name or a negation. Nothing and nobody may merge such a pair."""
    stated = one.numbers | one.names | other.numbers | other.names
    return one.has(cues.DENIES) != other.has(cues.DENIES) or not stated <= set(one.words) & set(
        other.words
    )
