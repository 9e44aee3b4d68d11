"""Finding secrets by their labels: `DB_PASSWORD=…`, `--token …` and "the password is …".

Labels are found without a pattern, and only a bounded stretch after each is read.
"""

import re
from collections.abc import Iterator

from loredb_agent.redaction import cues, scanning, sentences, values, vocabulary
from loredb_agent.redaction.spans import Span, lowercase
from loredb_agent.redaction.vocabulary import Kind

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_-"
_MAX_NAME_CHARS = 60
_MAX_LEAD_CHARS = 60  # what is read before a label

_ASSIGNMENT = r"""[\\"'`*\]]{0,3}[ \t]{0,16}(?P<sign>=>|:=|=(?!=)|:(?!:))\*{0,2}[ \t]{0,16}"""
_ELEMENT = r">(?P<content>[^<>\n]{1,500})</"
_NEXT_VALUE = r"""(?P<pair>["']?,?\s{1,40}value ?[:=] ?)"""
_VALUE_FIRST = r"""(?P<value>[^\s"'`]{6,40})["'`]? (?:is|as) (?:the|my|our|your)(?: \w{1,20})? \Z"""
_PHRASE = r"(?P<phrase>\w{1,40}(?: \w{1,40}){1,7})(?:\r?\n|\Z)"


def find(text: str) -> Iterator[Span]:
    """Find the values of the labels in a text."""
    lowered = lowercase(text)
    next_start: dict[Kind, int] = {}
    text = scanning.plain(text)
    for start, end in sorted(_names(lowered), reverse=True):
        name = text[start:end]
        before = lowered[max(start - _MAX_LEAD_CHARS, 0) : start]
        kind = _kind_of(name, before)
        if kind is None:
            continue
        # The next label of this kind reads on from there, so that no word is read many times.
        distance = max(next_start.get(kind, len(text)) - end, 0)
        reach = min(distance, scanning.MAX_DISTANCE_CHARS)
        next_start[kind] = start
        after = scanning.stretch_after(text, end)
        for first, last in _values(kind, before, name, after, reach):
            yield end + first, end + last
        if kind == "password" and (" is " in before or " as " in before):  # "X is the password"
            found = re.compile(_VALUE_FIRST).search(text, start - len(before), start)
            if found and values.stands_out(found["value"]):
                yield found.span("value")


def gives_away(name: str, value: str) -> bool:
    """Tell whether a field's name shows that its whole value is a secret."""
    lowered = name.lower()
    if "/" in name or len(name) > _MAX_NAME_CHARS or not cues.of_label(lowered):
        return False
    name = name.rpartition(".")[2]
    if not lowered.endswith("pass"):
        name = name.removesuffix("s")  # a list of them
    kind = _kind_of(name, before="")
    return kind is not None and _is_assigned_secret(kind, value, is_quoted=True)


def names_an_id(name: str) -> bool:
    """Tell whether a field is called something like "id", "user_id" or "parentId"."""
    lowered = name.lower()
    is_id = lowered == "id" or lowered.endswith(("_id", " id", "uuid")) or name.endswith("Id")
    return is_id and "secret" not in lowered


def _names(lowered: str) -> set[Span]:
    """Find each name or word that has a cue in it."""
    names = set()
    for cue in cues.LABELS:
        position = lowered.find(cue)
        while position >= 0:
            start = position
            end = position + len(cue)
            if cue[0] < scanning.FIRST_UNSPACED:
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
    if name.lower().endswith(cues.PASSWORD_WORDS):
        return "password"
    words = [word.lower() for word in values.words_of(name) if not word.isdigit()]
    while len(words) > 1 and words[-1] in vocabulary.NAME_ENDINGS:
        words.pop()
    if not words:
        return None
    last = words[-1]
    if last.endswith(cues.PASSWORD_WORDS):
        return "password"
    if _is_harmless(words, before) or name == "PASS":  # as a test does
        return None
    if words == ["pass"]:
        return "secret" if "user" in before or "login" in before else "key"
    if last in cues.SHORT_PASSWORD_WORDS or name.endswith("_TOKEN"):
        return "secret"
    if "".join(words).endswith(vocabulary.SECRET_NAMES):
        return "secret"
    if last.removesuffix("s").endswith(cues.KEY_WORDS):
        return "key"
    if "password" in words or "secret" in words:
        return "key"
    return None


def _is_harmless(words: list[str], before: str) -> bool:
    """Tell whether a name is one such as "primary key", `page_token` or "first pass"."""
    if words in (["key"], ["pass"]):
        words = before.split()[-1:] + words
    *qualifiers, last = words
    harmless = vocabulary.HARMLESS_PASSES if last == "pass" else vocabulary.HARMLESS_KINDS
    is_ambiguous = last in ("key", "token", "pass")
    return last in vocabulary.NOT_KEY_WORDS or (
        is_ambiguous and not harmless.isdisjoint(qualifiers[-1:])
    )


def _values(kind: Kind, before: str, name: str, after: str, reach: int) -> Iterator[Span]:
    """Find the secrets in the text after a label. In a sentence, they start within `reach`."""
    if sign := re.match(_ASSIGNMENT, after):
        if after.startswith("= ") and name.isupper():  # a shell leaves it empty, and runs the rest
            kind = "key"
        starts_line = not before.rpartition("\n")[2].strip(" \t-*>#")
        phrase = kind == "password" and starts_line and _phrase(after, sign)
        if span := phrase or _assigned(kind, after, sign.end(), is_prose=sign["sign"] == ":"):
            yield span
            return
        if sign["sign"] != ":":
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
    if not after.startswith(("|", "/")):  # as in a pattern or a path
        yield from sentences.find(kind, before, after, reach)


def _phrase(after: str, sign: re.Match[str]) -> Span | None:
    """Find a password of several words that has a line to itself."""
    phrase = sign["sign"] == ":" and re.compile(_PHRASE).match(after, sign.end())
    if not phrase:
        return None
    words = phrase["phrase"].lower().split()
    common = sum(word in vocabulary.COMMON_WORDS for word in words)
    if common > 1 or any(map(values.is_chosen, words)):
        return None
    return phrase.span("phrase")


def _flag_value(kind: Kind, name: str, after: str) -> Iterator[Span]:
    if name.endswith("token"):
        kind = "secret"
    if after.startswith(" ") and (span := _assigned(kind, after, 1, is_prose=False)):
        value = after[slice(*span)]
        is_usage = value.isupper() and value.replace("_", "").isalpha()  # --token SECRET
        if not (value.startswith("-") or is_usage or values.is_ordinary_word(value)):
            yield span


def _assigned(kind: Kind, after: str, position: int, *, is_prose: bool) -> Span | None:
    """Give the value at a position, if it is a secret. After a colon, it may be a sentence."""
    found = re.compile(scanning.VALUE).match(after, position)
    if not found:
        return None
    start, end = scanning.extent(found)
    value = after[start:end]
    is_quoted = found["quoted"] is not None
    goes_on = after[end : end + 1] == " " and after[end + 1 : end + 2].isalpha()
    is_in_sentence = is_prose and goes_on and not is_quoted
    if is_in_sentence and kind == "secret":
        is_secret = values.is_chosen(value) or values.could_be_key(value)
    elif is_in_sentence and values.is_ordinary_word(value):
        is_secret = False
    else:
        is_secret = _is_assigned_secret(kind, value, is_quoted=is_quoted)
    return (start, end) if is_secret else None


def _is_assigned_secret(kind: Kind, value: str, *, is_quoted: bool) -> bool:
    if kind == "key":
        return values.could_be_key(value)
    if kind == "secret" and value.isdigit() and len(value) < 6:  # a count or a limit
        return False
    if is_quoted:
        return values.could_be_password(value)
    return values.could_be_bare_password(value)
