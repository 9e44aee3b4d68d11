"""What a newer statement does to an older one. Pure: two texts and their cosine in, a verdict out.

Rules decide what is certain enough to act on. Whatever else looks like a contradiction to a small
logistic model is left to a person. `python -m bench.curation.fit` fits its weights.
"""

import re
from difflib import SequenceMatcher
from enum import Enum
from itertools import pairwise
from math import exp, isnan

from loredb_query.curation.replacement import mentions
from loredb_query.curation.statements import Statement, stem

WEIGHTS = {
    "bias": -0.99,
    "likeness": 0.95,
    "names the old": 1.62,
    "ends": 2.3,
    "moves": 0.31,
    "moves its value": 0.84,
    "now": -0.27,
    "adds": -1.22,
    "depends": -0.95,
    "excludes": 1.39,
    "advises": -0.89,
    "denies": -0.61,
    "only denies": 2.32,
    "other number": -0.08,
    "swapped number": 1.89,
    "old and new number": 1.63,
    "same numbers": -1.41,
    "first number": -0.4,
    "other name": 0.94,
    "keeps its start": 0.1,
    "keeps its rest": 0.32,
    "keeps its end": -0.07,
    "keeps all": -0.56,
    "says nothing new": -1.99,
    "longer": -0.64,
    "one change": -0.24,
    "other subject": -2.8,
    "only a number": 1.25,
    "other kind": -0.39,
}
WORTH_LISTING = 0.18
MIN_COSINE, WORDY_CHARS = 0.37, 130
BARELY_RELATED = 0.15  # this near to the least cosine, a pair needs a higher chance
MIN_SCOPE = 0.66  # of what the replacement is about, the older must be about this much
MAX_UNSAID = 3  # with more words of its own, the older may hold a second fact


def _cue(words: str, others: str = "") -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b" + f"|{others}" * bool(others), re.IGNORECASE)


_ADDS = _cue(
    r"also|(?<!, )too(?=[.,;]|$)|as well|additionally|in addition|besides|alongside|still|except"
    r"|both|another"
    "|auch|zusätzlich|aussi|également|también|además",
    "也|还|另外",
)
_DEPENDS = _cue("if|when|whenever|unless|once|before|after|while|wenn|falls|si|lorsque|cuando")
_ENDS = _cue(
    r"no (?:longer|more)|any ?(?:more|longer)|used to|previously|formerly|earlier|old|obsolete"
    r"|outdated"
    r"|going forward|from (?:now|here|today)|as of|these days|nowadays|again|back to|correction"
    r"|actually|wrong"
    r"|in favou?r of|in place of|g[ai]ve\w* (?:up|way)|done away|got rid|handed|t[oa]k\w+ over"
    r"|took over"
    r"|is (?:out|gone|over|history|dead)|turned off|scrap\w*|ditch\w*|forget|disregard|ignore"
    r"|abandon\w*"
    r"|retired|cancel+ed|lifted|ended|stopped|revert\w*|deprecat\w+|supersed\w+|sunset\w*|decommission\w*"
    r"|revoked|removed|discontinued|uninstalled|done with|as before|after all|of the past"
    r"|nicht mehr|statt|ab sofort|ne \w+ plus|désormais|au lieu|remplac\w+|ya no|en lugar"
    r"|reemplaz\w+",
    "→|->|不再|改|换",
)
_MOVES = _cue(
    r"(?:switch|mov|migrat|replac|renam|upgrad|downgrad|bump|dropp|chang|rais|lower|doubl|halv|swapp|remov"
    r"|shorten|extend|increas|reduc|port|pass)(?:ed|ing)|cut|drop|stop|instead|rather than"
    r"|rewr\w+|was|were"
    r"|from \S+(?: \S+){0,3} to"
)
_NOW = _cue("now|jetzt|nun|maintenant|ahora", "现在")
_DENIES = _cue(
    "not|no|never|cannot|without|stop|avoid|disabled|off|optional|forbidden|banned|nicht|keine?n?|pas",
    "n['’]t\\b|不",
)
_EXCLUDES = _cue(
    "only|sole|solely|all|every|everyone|always|the one|single|exclusively|purely|entirely|nowhere"
)
_ADVISES = re.compile(
    r"(?i)(?:don['’]t|do not|never|always|keep|run|put|use|add|remember|make|set|pass|ask|check"
    r"|each)\b"
)
_UNDECIDED = _cue(
    r"if|when|unless|once|might|may|maybe|could|would|will|should we|consider\w*|plan\w*"
    r"|propos\w+|tried"
    r"|try|rejected|against|except|some|partly|temporar\w+|for now|new|but|still|"
    r"(?:is|are|be|gets?) \w+ed from|(?:move|push|cut|change|extend|rename)s? .* from|"
    r"(?:not|never|\w+n['’]t) (?:\w+ )?(?:drop|replac|switch|mov|migrat|chang|ditch|renam|swap)\w*",
    r"\?",
)
_SEVERAL = _cue("and|or|but|und|et|y", r";|[.!] +\w")
_COMPARES = _cue("prefer\\w*|than|versus|vs|better|worse|slower|faster")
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
_VERB = re.compile(r"(?i)is|are|was|must|may|can|should|has|have|[a-z]{2,}(?:[^s']s|ed)")


class Verdict(Enum):
    APART = "apart"
    DUPLICATE = "duplicate"
    REPLACES = "replaces"
    SUSPECT = "suspect"


def judge(older: Statement, newer: Statement, cosine: float) -> tuple[Verdict, float]:
    """With the chance that the newer makes the older untrue. The cosine may be NaN."""
    if older.gist == newer.gist and older.gist:
        return Verdict.DUPLICATE, 0
    if _says_it_replaces(older, newer):
        return Verdict.REPLACES, 1
    shared = len(set(older.words) & set(newer.words))
    # Long statements touch on more, and so are alike by chance more often.
    wordy = max(len(older.text), len(newer.text)) > WORDY_CHARS
    least = MIN_COSINE + 0.1 * (shared < 2) + 0.15 * wordy
    related = shared >= 2 + 2 * wordy if isnan(cosine) else cosine >= least
    named = _named(older, newer) and not cosine < MIN_COSINE / 2
    if not (related or named):
        return Verdict.APART, 0
    found = features(older, newer, cosine)
    chance = 1 / (1 + exp(-sum(WEIGHTS[name] * value for name, value in found.items())))
    if found["one change"] or found["only a number"] or found["only denies"]:
        chance = max(chance, WORTH_LISTING * (not found["adds"]))
    doubt = 0 if named or isnan(cosine) else max(least + BARELY_RELATED - cosine, 0)
    return Verdict.SUSPECT if chance >= WORTH_LISTING + doubt else Verdict.APART, chance


def features(older: Statement, newer: Statement, cosine: float) -> dict[str, float]:
    old, new = set(older.words), set(newer.words)
    shared = len(old & new) / max(min(len(old), len(new)), 1)
    edits = [
        op for op in SequenceMatcher(None, older.gist, newer.gist).get_opcodes() if op[0] != "equal"
    ]
    same_frame = sum(end - start for _, start, end, *_ in edits) <= 0.5 * len(older.gist) and all(
        op[0] == "replace" for op in edits
    )
    verb = next((n for n, token in enumerate(older.gist) if n and _VERB.fullmatch(token)), 2)
    likeness = 0.35 + 0.55 * shared if isnan(cosine) else cosine
    values, middle = older.names | older.numbers, len(older.words) // 2
    ends, moves, keeps_end = newer.has(_ENDS), newer.has(_MOVES), bool(new & set(older.words[-1:]))
    return {
        "bias": 1,
        "likeness": 4 * (min(likeness, 0.8) - 0.6),
        "names the old": bool(_named(older, newer)),
        "ends": ends and not older.has(_ENDS),
        "moves": moves and not older.has(_MOVES),
        "moves its value": (moves or ends) and (keeps_end or bool(values & new)),
        "now": newer.has(_NOW),
        "adds": newer.has(_ADDS),
        "depends": newer.has(_DEPENDS) and not older.has(_DEPENDS),
        "excludes": newer.has(_EXCLUDES) and not older.has(_EXCLUDES),
        "advises": bool(_ADVISES.match(newer.text)) and not _ADVISES.match(older.text),
        "denies": (older.has(_DENIES) != newer.has(_DENIES)) * shared,
        "only denies": older.has(_DENIES) != newer.has(_DENIES) and len(old ^ new) <= 1,
        "other number": bool(older.numbers - new and newer.numbers - old),
        "swapped number": bool(older.numbers - new and newer.numbers - old)
        and shared >= 0.5
        and not same_frame,
        "old and new number": bool(older.numbers & new and newer.numbers - old),
        "same numbers": bool(older.numbers) and older.numbers == newer.numbers,
        "first number": bool(newer.numbers and not older.numbers),
        "other name": bool(older.names - new and newer.names - old),
        "keeps its start": len(new & set(older.words[:middle])) / max(middle, 1),
        "keeps its rest": len(new & set(older.words[middle:])) / max(len(older.words) - middle, 1),
        "keeps its end": keeps_end and not (ends or moves),
        "keeps all": old <= new,
        "says nothing new": len(new - old) <= 1 and not same_frame,
        "longer": min(len(newer.text) / max(len(older.text), 1), 2) - 1,
        "one change": same_frame and len(edits) == 1 and edits[0][1] >= verb,
        "other subject": same_frame and bool(edits) and (len(edits) > 1 or edits[0][1] < verb),
        "only a number": same_frame
        and len(edits) == 1
        and bool(older.numbers - new)
        and edits[0][1] > 1,
        "other kind": _other_kind(older, newer),
    }


def _named(older: Statement, newer: Statement) -> set[str]:
    return {name for name in newer.replaces - older.replaces if mentions(older.text, name)}


def _says_it_replaces(older: Statement, newer: Statement) -> bool:
    if not (named := _named(older, newer)) or newer.has(_UNDECIDED) or newer.has(_ADDS):
        return False
    if older.has(_COMPARES) or any(
        stem(w.casefold()) in older.words for w in _CHOSEN.findall(newer.text)
    ):
        return False  # the older may have made the same choice
    if (
        older.has(_DENIES)
        or older.has(_ENDS)
        or older.has(_MOVES)
        or older.has(_SEVERAL)
        or _other_kind(older, newer)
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


def _other_kind(older: Statement, newer: Statement) -> bool:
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
    return one.has(_DENIES) != other.has(_DENIES) or not stated <= set(one.words) & set(other.words)
