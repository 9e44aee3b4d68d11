"""Judging whether a value could be a secret, or is a word, a name or a piece of code."""

import re

from loredb_agent.redaction import vocabulary

_PLACEHOLDER_STARTS = ("…", "...", "{{", "${", "$(", "%(", "[redacted", "xxx", "your")
_PATH_STARTS = ("/", "./", "../", "~/", "http://", "https://")
_VARIABLE = r"(?P<variable>\$(?:[A-Z_]+|[a-z_]+|env:\w+)\d?|\$\d|\{\w*\}|%\w+%|%[sv]|<.*>|<\D*)"
_CODE = (
    r"(?P<code>[&!]?[a-z_][A-Za-z_.?:]*[(\[<]|[A-Z][A-Za-z]+[\[<][A-Za-z]|[\[{(]"
    r"|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+)+!?\Z)"
)
_WORD = r"(?P<word>[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+)"
# A file, a version or a measure, and a reference such as PR#12.
_NUMBERED = (
    r"(?P<name>[\w./@\\-]*\.[a-z]{1,5}(?::\d+(?:[-:]\d+)?)?|v?\d+(?:\.\d+)+[a-z]{0,2}"
    r"|(?:[A-Z]{2}#|issue#|RFC|ISO)\d+)"
)
_TICKET = r"(?P<ticket>[A-Z][A-Z0-9]{1,9}-\d{1,7})"
_KEY = r"(?P<key>[A-Za-z0-9_.+/|!-]+={0,2})"
_SEPARATORS = str.maketrans("-_/+", "    ")
_NEUTRAL = "0123456789abcdefTZ"  # what hashes, UUIDs and times are made of
_UNPRONOUNCEABLE = r"(?P<odd>\A[^aeiouy]+\Z|[^aeiouy]{5}|q[^u]|[jvz][^aeiouy])"
_SYMBOLS = frozenset("!@#$%^&*+?~")


def words_of(name: str) -> list[str]:
    """Split a name such as dbPassword2 or DB_PASSWORD into its words and numbers."""
    return re.findall(_WORD, name)


def could_be_password(value: str) -> bool:
    """Tell whether a value that is given as a password is one, and does not stand in for one."""
    lowered = value.lower()
    return not (
        lowered.startswith(_PLACEHOLDER_STARTS)
        or lowered in vocabulary.STAND_INS
        or not any(map(str.isalnum, value))
        or (value[0] in "${%<" and re.fullmatch(_VARIABLE, value))
    )


def could_be_bare_password(value: str) -> bool:
    """Tell the same of a value with no quotes, which may also be a piece of code."""
    if len(value) >= 20 and re.fullmatch(_KEY, value) and is_random(value):
        return True  # however it happens to start or end
    return could_be_password(value) and not (
        len(value) < 3
        or value.startswith(_PATH_STARTS)
        or re.match(_CODE, value)
        or _names_a_secret(value)
        or _is_term(value)
    )


def is_ordinary_word(value: str) -> bool:
    """Tell whether a word is likelier to describe a password than to be one."""
    lowered = value.lower()
    is_adjective = value.isalpha() and lowered.endswith(vocabulary.ADJECTIVE_ENDINGS)
    return is_adjective or lowered in vocabulary.COMMON_WORDS


def is_chosen(value: str) -> bool:
    """Tell whether a value has letters and also digits or symbols, as people's passwords do."""
    has_symbol = not _SYMBOLS.isdisjoint(value.strip("!?*@#"))
    return (
        len(value) >= 6
        and any(map(str.isalpha, value))
        and (has_symbol or any(map(str.isdigit, value)))
        and could_be_bare_password(value)
        and not re.fullmatch(_NUMBERED, value)
    )


def stands_out(value: str) -> bool:
    """Tell whether a value is so like a password that the word "password" nearby is enough."""
    if not is_chosen(value) or re.fullmatch(_TICKET, value) or "=" in value or "/" in value:
        return False
    if value.islower() and _SYMBOLS.isdisjoint(value):  # as a host, a branch or a commit is
        words = words_of(value)
        return value.isalnum() and len(words) <= 3 and len(words[0]) >= 4 and len(words[1]) >= 3
    return not _is_identifier(value)


def could_be_key(value: str) -> bool:
    """Tell whether a value looks the part of a token or a key, words that have other uses too."""
    if len(value) < 7 or not re.fullmatch(_KEY, value):
        return False
    if len(value) >= 16 and value.isalpha() and not value.isupper():
        return _count_odd_pieces(value) >= 2
    if len(value) >= 16 and (value.isalnum() or is_random(value)):
        return not (value.isdigit() or value.isalpha() or _is_term(value))
    return (
        any(map(str.isdigit, value))
        and is_chosen(value)
        and not re.fullmatch(_TICKET, value)
        and not _is_identifier(value)
    )


def is_random(value: str) -> bool:
    """Tell whether a long word is a random mix of capitals and small letters.

    Names and paths break into pieces that can be pronounced, and random text does not. Dates,
    hashes and UUIDs in it are passed over, as they are in the names of many files.
    """
    parts = [part for part in value.translate(_SEPARATORS).split() if part.strip(_NEUTRAL)]
    mixed = [part for part in parts if part not in (part.lower(), part.upper())]
    if not mixed:
        return False
    odd_pieces = sum(map(_count_odd_pieces, parts))
    return odd_pieces >= max(4, len(value) / 7) and sum(map(len, mixed)) >= len(value) / 3


def _count_odd_pieces(part: str) -> int:
    """Count the pieces that are no words. A long one that cannot be pronounced counts for more."""
    count = 0
    for word in words_of(part):
        is_capitals = word.isupper() and not part.isupper()
        if len(word) == 1 or word.isdigit():
            count += 1
        elif is_capitals or re.search(_UNPRONOUNCEABLE, word.lower()):
            count += 1 + len(word) // 5
    return count


def _is_identifier(value: str) -> bool:
    """Tell whether a value is words and small numbers, as `user_id2` and `release-2024` are."""
    numbers = [word for word in words_of(value) if word.isdigit()]
    max_digits = 4 if value.islower() and not value.isalnum() else 2
    return (
        _SYMBOLS.isdisjoint(value)
        and all(len(number) <= max_digits for number in numbers)
        and _count_odd_pieces(value) <= (2 if len(value) < 12 else 3)
    )


def _names_a_secret(value: str) -> bool:
    """Tell whether a value is the name of a variable such as newPassword or API_KEY."""
    words = [word.lower() for word in words_of(value)]
    return (
        len(words) > 1
        and all(map(str.isalpha, words))
        and words[-1] in ("password", "secret", "token", "key", "hash")
    )


def _is_term(value: str) -> bool:
    """Tell whether a value is the name of an algorithm, a format or a size, as AES-256-GCM is."""
    words = words_of(value.lower())
    names = [word for word in words if not word.isdigit()]
    return (
        any(len(name) > 1 for name in names)
        and _SYMBOLS.isdisjoint(value.replace("+", ""))
        and all(name in vocabulary.TECHNICAL_TERMS for name in names)
        and all(len(word) <= 3 or word in vocabulary.TECHNICAL_TERMS for word in words)
    )
