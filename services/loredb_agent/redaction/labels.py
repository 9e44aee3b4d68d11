"""Finding secrets by their labels: `DB_PASSWORD=…`, `--token …` and "the password is …".

Labels are found without a pattern, and only a bounded stretch after each is read.
"""

import re
from collections.abc import Iterator
from typing import Literal

from loredb_agent.redaction import values, vocabulary
from loredb_agent.redaction.spans import Span, lowercase

# What a label says of its value:
#   password  It is one, even if it is a plain word in a sentence.
#   secret    It is one if it is assigned. In a sentence it has to look the part.
#   key       It has to look the part.
Kind = Literal["password", "secret", "key"]

_CUES = (*vocabulary.PASSWORD_WORDS, *vocabulary.SHORT_PASSWORD_WORDS, *vocabulary.KEY_WORDS)
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_-"
_MAX_NAME_CHARS = 60
_MAX_SENTENCE_CHARS = 160  # from a label to the start of its value
_MAX_VALUE_CHARS = 500
_FIRST_UNSPACED = "\u2e80"  # from here on come scripts that put no space around a value

_VALUE = (
    r"""(?P<quote>\\?["'`])(?P<quoted>(?:\\.|[^\\\n]){0,500}?)(?P=quote)"""
    r"""|["'`]?(?P<bare>[^\s"'`]{1,500})"""
)
_ASSIGNMENT = r"""[\\"'`*\]]{0,3}[ \t]{0,16}(?P<sign>=>|:=|=(?!=)|:(?!:))\*{0,2}[ \t]{0,16}"""
_ELEMENT = r">(?P<content>[^<>\n]{1,500})</"
_NEXT_VALUE = r"""(?P<pair>["']?,?\s{1,40}value ?[:=] ?)"""
_PHRASE = r"(?P<phrase>\w{1,40}(?: \w{1,40}){1,7})(?:\r?\n|\Z)"
_PLAIN_PUNCTUATION = str.maketrans("：＝“”„«»‘「」『』", ':="""""\'""""')


def find(text: str) -> Iterator[Span]:
    """Find the values of the labels in a text."""
    lowered = lowercase(text)
    for start, end in _names(lowered):
        before = lowered[max(start - 40, 0) : start]
        if kind := _kind_of(text[start:end], before):
            after = _plain(text[end : end + _MAX_SENTENCE_CHARS + _MAX_VALUE_CHARS])
            for first, last in _values(kind, before, text[start:end], after):
                yield end + first, end + last


def gives_away(name: str, value: str) -> bool:
    """Tell whether a field's name shows that its whole value is a secret."""
    lowered = name.lower()
    if "/" in name or len(name) > _MAX_NAME_CHARS or not any(cue in lowered for cue in _CUES):
        return False
    kind = _kind_of(name.removesuffix("s"), before="")
    return kind is not None and _is_assigned_secret(kind, value, is_quoted=True)


def names_an_id(name: str) -> bool:
    """Tell whether a field is called something like "id", "user_id" or "parentId"."""
    lowered = name.lower()
    is_id = lowered == "id" or lowered.endswith(("_id", " id", "uuid")) or name.endswith("Id")
    return is_id and "secret" not in lowered


def _names(lowered: str) -> set[Span]:
    """Find each name or word that has a cue in it."""
    names = set()
    for cue in _CUES:
        position = lowered.find(cue)
        while position >= 0:
            start = position
            end = position + len(cue)
            if cue[0] < _FIRST_UNSPACED:
                before = lowered[max(start - _MAX_NAME_CHARS, 0) : start]
                after = lowered[end : end + _MAX_NAME_CHARS]
                start -= len(before) - len(before.rstrip(_NAME_CHARACTERS))
                end += len(after) - len(after.lstrip(_NAME_CHARACTERS))
            if end - start <= _MAX_NAME_CHARS:
                names.add((start, end))
            position = lowered.find(cue, end)
    return names


def _kind_of(name: str, before: str) -> Kind | None:
    """Tell what a name says of its value, given the small-letter text that leads up to it."""
    if name.lower().endswith(vocabulary.PASSWORD_WORDS):
        return "password"
    words = [word.lower() for word in values.words_of(name) if not word.isdigit()]
    while len(words) > 1 and words[-1] in vocabulary.NAME_ENDINGS:
        words.pop()
    if not words:
        return None
    last = words[-1]
    qualifier = words[-2] if len(words) > 1 else before.rstrip().rpartition(" ")[2]
    if last.endswith(vocabulary.PASSWORD_WORDS):
        return "password"
    if qualifier in vocabulary.HARMLESS_KINDS:
        return None
    if last in vocabulary.SHORT_PASSWORD_WORDS:
        return "secret" if len(words) > 1 or last == "pwd" else "key"
    if "".join(words).endswith(vocabulary.SECRET_NAMES):
        return "secret"
    if last.removesuffix("s").endswith(vocabulary.KEY_WORDS):
        return "key"
    if any(word in ("password", "secret") for word in words):
        return "key"
    return None


def _plain(text: str) -> str:
    """Give a text of the same length with ASCII's quotes and colons."""
    return text if text.isascii() else text.translate(_PLAIN_PUNCTUATION)


def _values(kind: Kind, before: str, name: str, after: str) -> Iterator[Span]:
    """Find the secrets in the text after a label."""
    if sign := re.match(_ASSIGNMENT, after):
        starts_line = not before.rpartition("\n")[2].strip(" \t-*>#")
        phrase = kind == "password" and starts_line and _phrase(after, sign)
        if span := phrase or _assigned(kind, after, sign.end(), is_prose=sign["sign"] == ":"):
            yield span
            return
    elif after.startswith(">"):
        element = re.match(_ELEMENT, after)
        if element and _is_assigned_secret(kind, element["content"], is_quoted=True):
            yield element.span("content")
        return
    elif name.startswith("--"):
        yield from _flag_value(kind, name, after)
        return
    elif "value" in after[:50] and (pair := re.match(_NEXT_VALUE, after)):
        if span := _assigned(kind, after, pair.end(), is_prose=False):
            yield span
        return
    yield from _in_sentence(kind, before, after)


def _phrase(after: str, sign: re.Match[str]) -> Span | None:
    """Find a password of several words that has a line to itself."""
    phrase = sign["sign"] == ":" and re.compile(_PHRASE).match(after, sign.end())
    if not phrase:
        return None
    words = phrase["phrase"].lower().split()
    common = sum(word in vocabulary.COMMON_WORDS for word in words)
    is_sentence = 3 * common > len(words) or any(map(values.is_chosen, words))
    return None if is_sentence else phrase.span("phrase")


def _flag_value(kind: Kind, name: str, after: str) -> Iterator[Span]:
    if name.endswith("token"):
        kind = "secret"
    if after.startswith(" ") and (span := _assigned(kind, after, 1, is_prose=False)):
        value = after[slice(*span)]
        is_usage = value.isupper() and value.replace("_", "").isalpha()  # --token SECRET
        if not (value.startswith("-") or is_usage):
            yield span


def _assigned(kind: Kind, after: str, position: int, *, is_prose: bool) -> Span | None:
    """Give the value at a position, if it is a secret. After a colon, it may be a sentence."""
    found = re.compile(_VALUE).match(after, position)
    if not found:
        return None
    start, end = _extent(found)
    value = after[start:end]
    is_quoted = found["quoted"] is not None
    goes_on = after[end : end + 1] == " " and after[end + 1 : end + 2].isalpha()
    if kind == "secret" and is_prose and goes_on and not is_quoted:
        kind = "key"
    return (start, end) if _is_assigned_secret(kind, value, is_quoted=is_quoted) else None


def _is_assigned_secret(kind: Kind, value: str, *, is_quoted: bool) -> bool:
    if kind == "key":
        return values.could_be_key(value)
    if is_quoted:
        return values.could_be_password(value)
    return values.could_be_bare_password(value)


def _extent(found: re.Match[str]) -> Span:
    """Give where a value lies, without its quotes or the punctuation around it."""
    if found["quoted"] is not None:
        return found.span("quoted")
    value = found["bare"]
    if not value.isascii():
        value = _spaced(value).partition(" ")[0]
    return found.start("bare"), found.start("bare") + len(value.rstrip(".,;:?)}]\\"))


def _spaced(text: str) -> str:
    """Blank out Chinese, Japanese and Korean, so that the values among them stand apart."""
    return "".join(each if each < _FIRST_UNSPACED else " " for each in text)


def _in_sentence(kind: Kind, before: str, after: str) -> Iterator[Span]:
    """Find the secrets in the rest of a label's sentence.

    The less a value looks like a secret, the more closely the sentence has to tie it to the label.
    """
    between: list[str] = []
    for start, end, is_quoted in _sentence_words(after):
        word = after[start:end]
        lead = after[:start].rstrip(" \"'`:")
        tie = _tie(before, between, lead)
        if _is_spoken_secret(kind, word, tie, is_quoted):
            yield start, end
        if word and word.lower() not in vocabulary.FILLERS:
            between.append(word.lower())


def _sentence_words(after: str) -> Iterator[tuple[int, int, bool]]:
    """Give where each word up to the sentence's end lies, and whether it is in quotes."""
    if not after.isascii():
        after = _spaced(after.partition("。")[0])
    skipped = len(after) - len(after.lstrip("\"'`*"))  # what closes a quoted label
    position = 0
    for found in re.compile(_VALUE).finditer(after, skipped):
        is_announced = after[:position].endswith(":")
        if found.start() > _MAX_SENTENCE_CHARS:
            return
        if "\n" in after[position : found.start()] and not is_announced:
            return
        start, end = _extent(found)
        if after.startswith("(", start):
            start += 1
        yield start, end, found["quoted"] is not None
        if found[0].endswith((".", "?")) or (found[0].endswith("!") and found[0][:-1].isalpha()):
            return
        position = found.end()


# How a sentence ties a word to a label:
#   stated    "the password is X", "the password for staging is X"
#   adjacent  "password X"
#   linked    "the password that we use is X"
#   loose     "the password was changed yesterday, use X"
Tie = Literal["stated", "adjacent", "linked", "loose"]


def _tie(before: str, between: list[str], lead: str) -> Tie:
    if lead[-1:] >= _FIRST_UNSPACED:
        return "stated" if lead.strip() in ("是", "为", "為", "は", "는", "은") else "linked"
    if not between:
        return "adjacent"
    *subject, link = between
    if link == "to" and any(verb in before + lead for verb in vocabulary.CHANGE_VERBS):
        return "linked" if subject else "stated"
    if link not in vocabulary.COPULAS:
        return "loose"
    is_simple = not subject or (subject[0] in vocabulary.PREPOSITIONS and len(subject) <= 5)
    is_verb = link.isalpha() and vocabulary.COPULAS.isdisjoint(subject)
    return "stated" if is_simple and is_verb else "linked"


def _is_spoken_secret(kind: Kind, word: str, tie: Tie, is_quoted: bool) -> bool:
    if kind != "password":
        return tie != "loose" and values.could_be_key(word)
    if tie == "loose":
        return values.stands_out(word)
    if is_quoted and tie != "linked":
        return values.could_be_password(word)
    if word.isdigit():
        return len(word) >= 4 and tie != "adjacent"
    if tie == "stated":
        return values.could_be_bare_password(word)
    return values.is_chosen(word)
