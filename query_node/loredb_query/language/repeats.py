"""Whether one text only repeats another, which recall then leaves out."""

import re

from loredb_query.language.words import is_subsequence, without_idle_case, word_set

_WORD = re.compile(r"\w+(?:[.'’+#-]+\w+)*[+#]*")
_ROLE = re.compile(r"(?i)^(?:user: )?(?:assistant: )?")
_FILLER = word_set("a an the is are our we that just please also")
_TURNS_THE_SENSE = re.compile(r"not?|never|without|unless|except|only|instead|cannot|\w+n['’]t")
MIN_OVERLAP = 0.8  # the share of a memory's words that a repeat of it must have


def telling_words(text: str) -> list[str]:
    """List a text's words, without its speaker and filler. A text with none is its own word."""
    words = without_idle_case(_WORD.findall(_ROLE.sub("", text)))
    return [word for word in words if word not in _FILLER] or [text]


def repeats(words: list[str], earlier: list[str], omitted: set[str]) -> bool:
    """Say whether these are the earlier words in order, but for a few that do not turn the sense.

    A memory that differs in a number, a name or a "not" is never a repeat.
    """
    if len(words) < MIN_OVERLAP * len(earlier):
        return False
    if any(_TURNS_THE_SENSE.fullmatch(word.casefold()) for word in omitted):
        return False
    return is_subsequence(words, earlier)
