"""What a newer statement does to an older one. Pure: two texts and their cosine in, a verdict out.

Rules decide what is certain enough to act on. Whatever else looks like a contradiction to a small
logistic model is left to a person. `python -m bench.curation.fit` fits its weights.
"""

import re
from difflib import SequenceMatcher
from enum import Enum
from math import exp, isnan

from loredb_query.language import cues
from loredb_query.language.certainty import named_as_replaced, other_kind, says_it_replaces
from loredb_query.language.statements import Statement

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
    if says_it_replaces(older, newer):
        return Verdict.REPLACES, 1
    shared = len(set(older.words) & set(newer.words))
    # Long statements touch on more, and so are alike by chance more often.
    wordy = max(len(older.text), len(newer.text)) > WORDY_CHARS
    least = MIN_COSINE + 0.1 * (shared < 2) + 0.15 * wordy
    related = shared >= 2 + 2 * wordy if isnan(cosine) else cosine >= least
    named = named_as_replaced(older, newer) and not cosine < MIN_COSINE / 2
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
    ends, moves, keeps_end = (
        newer.has(cues.ENDS),
        newer.has(cues.MOVES),
        bool(new & set(older.words[-1:])),
    )
    return {
        "bias": 1,
        "likeness": 4 * (min(likeness, 0.8) - 0.6),
        "names the old": bool(named_as_replaced(older, newer)),
        "ends": ends and not older.has(cues.ENDS),
        "moves": moves and not older.has(cues.MOVES),
        "moves its value": (moves or ends) and (keeps_end or bool(values & new)),
        "now": newer.has(cues.NOW),
        "adds": newer.has(cues.ADDS),
        "depends": newer.has(cues.DEPENDS) and not older.has(cues.DEPENDS),
        "excludes": newer.has(cues.EXCLUDES) and not older.has(cues.EXCLUDES),
        "advises": bool(cues.ADVISES.match(newer.text)) and not cues.ADVISES.match(older.text),
        "denies": (older.has(cues.DENIES) != newer.has(cues.DENIES)) * shared,
        "only denies": older.has(cues.DENIES) != newer.has(cues.DENIES) and len(old ^ new) <= 1,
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
        "other kind": other_kind(older, newer),
    }
