"""Which words of a text could say what it is about."""

import re
from collections.abc import Sequence
from itertools import pairwise

MAX_UNIT_CHARS = 4
IDEOGRAPHS_PER_SUBJECT = 3


def word_set(text: str) -> frozenset[str]:
    """Make a set of the words in a list that is written with spaces between them."""
    return frozenset(text.split())


# Each is at the index of its value.
NUMBER_WORDS = (
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
STOP_WORDS = word_set(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did didn do does doesn doing don done each for from had has have having he her
    here hers him his how i if in into is isn it its just ll m many may me might much must my of on
    or our ours please re s shall she should so some such t than that the their theirs them then
    there these they this those to too us ve very was wasn we were what when where whether which
    while who whom whose why will with would you your yours"""
)
# Words for steering a conversation. A prompt made of these alone has no subject to recall.
_CHATTER = STOP_WORDS | word_set(
    """above actually add agree agreed ahead almost already alright another answer anything anyway
    apply approach awesome back bad below better bit blank briefly broke broken call carry change
    changed changes check clean clearer close code comment comments continue cool correct detail
    didnt diff different differently dont down earlier easier edit else enough even everything
    exactly example explain far few file files fine finish first fix fixed forget function get give
    go going good got great guess hang happened hello help hey hi hmm hold idea ignore instead keep
    know last leave left less let lets lgtm like line lines little long longer look looks lot made
    make makes maybe mean meant message mind minute mistake more move need never new next nice no
    nope not nothing now off oh ok okay old once one ones only oops option other out over part
    perfect point previous proceed put question quick quickly quite rather read really remove rename
    repeat reply rest revert rewrite right said same say second see seems sense short shorter show
    simple simpler simplify small something sorry sounds start step steps still stop stuff summarise
    summarize summary sure take tell thank thanks thing things think third though through tidy time
    try two typo understand undo up use variable version wait want way well work worked working
    works wrong yeah yep yes"""
)
# A word on its own, not part of a path or an identifier.
_PLAIN_WORD = re.compile(r"(?<![\w\-.:/+#])[a-zA-Z]+(?![\w\-/+#]|[.:]\w)")
_JOINERS = dict.fromkeys((0x200C, 0x200D))  # invisible, but part of ordinary words in some scripts
_SUBJECT = re.compile(r"[^\W\d][\w\-]*")
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


def on_one_line(text: str) -> str:
    """Give the text with one space in place of each run of white space."""
    return " ".join(text.split())


def is_printable(text: str) -> bool:
    """Say whether a text is free of control characters."""
    return text.translate(_JOINERS).isprintable()


def keywords_of(text: str) -> str:
    """Give the text without its stop words, unless it has nothing else."""
    keywords = _without(STOP_WORDS, text)
    return keywords if any(map(str.isalnum, keywords)) else text


def is_chatter(word: str) -> bool:
    """Say whether a word in lower case is a stop word, or only steers a conversation."""
    return word in _CHATTER


def subjects_of(text: str) -> set[str]:
    """Give the distinct words that are not just steering, and each pair of adjacent ideographs."""
    remaining = _without(_CHATTER, text).lower()
    pairs = re.findall(f"(?=({_IDEOGRAPH.pattern}{{2}}))", remaining)
    return {*_SUBJECT.findall(_IDEOGRAPH.sub(" ", remaining)), *pairs}


def count_subjects(text: str) -> int:
    """Count the words at the start of a text that could be about something."""
    subject = _without(_CHATTER, text[:4000])[:2000]
    words = set(_SUBJECT.findall(subject.lower()))
    return len(words) + len(_IDEOGRAPH.findall(subject)) // IDEOGRAPHS_PER_SUBJECT


def _without(words: frozenset[str], text: str) -> str:
    return _PLAIN_WORD.sub(lambda match: "" if match[0].lower() in words else match[0], text)


def without_idle_case(words: Sequence[str]) -> list[str]:
    """Fold the case of words, except where it is meaning: in "aBcD", and in the unit of "5 Mb"."""
    folded = []
    for before, word in pairwise(["", *words]):
        if word.islower() and word.isascii():  # as most are, and folding changes none of those
            folded.append(word)
            continue
        is_unit = before[-1:].isdigit() and len(word) <= MAX_UNIT_CHARS
        has_inner_capital = word[1:] != word[1:].lower()
        folded.append(word if is_unit or has_inner_capital else word.casefold())
    return folded


def is_subsequence(words: Sequence[str], longer: Sequence[str]) -> bool:
    """Say whether all of the words stand in the longer list, in the same order."""
    remaining = iter(longer)
    return all(word in remaining for word in words)  # each search goes on where the last stopped


def differ_in_case(one: Sequence[str], other: Sequence[str]) -> bool:
    """Say whether two lists of words spell some word differently where its case is meaning."""
    ours = set(without_idle_case(one))
    theirs = set(without_idle_case(other))
    only_ours = {word.casefold() for word in ours - theirs}
    return any(word.casefold() in only_ours for word in theirs - ours)
