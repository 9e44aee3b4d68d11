"""Finding the secret in a sentence such as "the password for staging is …"."""

import re
from collections.abc import Iterator
from typing import Literal

from loredb_agent.redaction import scanning, values, vocabulary
from loredb_agent.redaction.spans import Span
from loredb_agent.redaction.vocabulary import Kind

# How a sentence ties a word to a label:
#   stated    "the password is X", "the password for staging is X"
#   adjacent  "password X"
#   linked    "the password that we use is X"
#   loose     "the password was changed yesterday, use X"
Tie = Literal["stated", "adjacent", "linked", "loose"]


def find(kind: Kind, before: str, after: str, reach: int) -> Iterator[Span]:
    """Find the secrets in the rest of a label's sentence.

    The less a value looks like a secret, the more closely the sentence has to tie it to the label.
    """
    between: list[str] = []
    for start, end, is_quoted in _sentence_words(kind, after, reach):
        word = after[start:end]
        lead = after[:start].rstrip(" \"'`")
        tie = _tie(before, between, lead)
        if _is_spoken_secret(kind, word, tie, is_quoted):
            yield start, end
        if word and word.lower() not in vocabulary.FILLERS:
            between.append(word.lower())


def _sentence_words(kind: Kind, after: str, reach: int) -> Iterator[tuple[int, int, bool]]:
    """Give where each word up to the sentence's end lies, and whether it is in quotes."""
    if not after.isascii():
        after = scanning.spaced(after.partition("。")[0], reach)
    skipped = len(after) - len(after.lstrip("\"'`*"))  # what closes a quoted label
    position = 0
    for found in re.compile(scanning.VALUE).finditer(after, skipped):
        is_announced = after[:position].endswith(":")
        if found.start() > reach:
            return
        if "\n" in after[position : found.start()] and not is_announced:
            return
        start, end = scanning.extent(found)
        if after.startswith("(", start) and kind == "password":
            start += 1
        yield start, end, found["quoted"] is not None
        if found[0].endswith((".", "?")) or (found[0].endswith("!") and found[0][:-1].isalpha()):
            return
        position = found.end()


def _tie(before: str, between: list[str], lead: str) -> Tie:
    """Tell how the words between a label and a value, which `lead` has as written, tie the two."""
    has_colon = lead.endswith(":")
    lead = lead.removesuffix(":")
    if lead[-1:] >= scanning.FIRST_UNSPACED:
        return "stated" if lead.strip() in ("是", "为", "為", "は", "는", "은") else "linked"
    if not between:
        return "adjacent"
    *subject, link = between
    if link == "to" and any(verb in before + lead for verb in vocabulary.CHANGE_VERBS):
        return "linked" if subject else "stated"
    if link in vocabulary.DESTINATIONS:
        return "linked"
    if link not in vocabulary.COPULAS:
        is_heading = has_colon and len(between) <= 4 and all(map(str.isalpha, between))
        return "linked" if is_heading else "loose"
    is_simple = not subject or (subject[0] in vocabulary.PREPOSITIONS and len(subject) <= 5)
    is_verb = link.isalpha() and vocabulary.COPULAS.isdisjoint(subject)
    return "stated" if is_simple and is_verb else "linked"


def _is_spoken_secret(kind: Kind, word: str, tie: Tie, is_quoted: bool) -> bool:
    if kind != "password":
        is_password = kind == "secret" and tie == "stated" and values.stands_out(word)
        return is_password or (tie != "loose" and values.could_be_key(word))
    if tie == "loose":
        return values.stands_out(word)
    if is_quoted and tie != "linked":
        return values.could_be_password(word)
    if word.isdigit():
        return len(word) >= 4 and tie != "adjacent"
    if tie == "stated":
        return values.could_be_bare_password(word) and not values.is_ordinary_word(word)
    return values.is_chosen(word)
