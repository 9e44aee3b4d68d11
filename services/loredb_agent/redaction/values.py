"""Judging whether a value could be a secret, or is a word, a name or a piece of code."""

import re

from loredb_agent.redaction import vocabulary

_PLACEHOLDER_STARTS = ("<", "*", "…", "...", "{{", "${", "$(", "%(", "[redacted", "xxx", "your")
_PATH_STARTS = ("/", "./", "../", "~/", "http://", "https://")
_VARIABLE = r"(?P<variable>\$(?:[A-Z_]+|[a-z_]+|env:\w+)\d?|\$\d|\{\w*\}|%\w+%|%[sv])"
_CODE = (
    r"(?P<code>[&!]?[a-z_][A-Za-z_.?:]*[(\[<]|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+)+!?\Z|[\[{(])"
)
_WORD = r"(?P<word>[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+)"
_FILE_NAME = r"(?P<file>[\w./@\\-]*\.[a-z]{1,5}(?::\d+(?:[-:]\d+)?)?)"
_TICKET = r"(?P<ticket>[A-Z][A-Z0-9]{1,9}-\d{1,7})"
_SYMBOLS = frozenset("!@#$%^&*+?~")


def words_of(name: str) -> list[str]:
    """Split a name such as dbPassword2 or DB_PASSWORD into its words and numbers."""
    return re.findall(_WORD, name)


def could_be_password(value: str) -> bool:
    """Tell whether a value that is given as a password is one, and does not stand in for one."""
    lowered = value.lower()
    return not (
        lowered.startswith(_PLACEHOLDER_STARTS)
        or lowered in vocabulary.COMMON_WORDS
        or not any(map(str.isalnum, value))
        or (value[0] in "${%" and re.fullmatch(_VARIABLE, value))
    )


def could_be_bare_password(value: str) -> bool:
    """Tell the same of a value with no quotes, which may also be code or the rest of a sentence."""
    return could_be_password(value) and not (
        len(value) < 3
        or value.startswith(_PATH_STARTS)
        or (value.isalpha() and value.lower().endswith(vocabulary.ADJECTIVE_ENDINGS))
        or re.match(_CODE, value)
        or _names_a_secret(value)
        or _is_term(value)
    )


def is_chosen(value: str) -> bool:
    """Tell whether a value has letters and also digits or symbols, as people's passwords do."""
    has_symbol = not _SYMBOLS.isdisjoint(value.strip("!?*@#"))
    return (
        len(value) >= 6
        and any(map(str.isalpha, value))
        and (has_symbol or any(map(str.isdigit, value)))
        and could_be_bare_password(value)
        and not re.fullmatch(_FILE_NAME, value)
    )


def stands_out(value: str) -> bool:
    """Tell whether a value is so like a password that the word "password" nearby is enough."""
    if not is_chosen(value) or re.fullmatch(_TICKET, value) or "=" in value or "/" in value:
        return False
    if value.isalnum() and value.islower():  # as a host's name or a commit's may be
        words = words_of(value)
        return len(words) == 2 and len(words[0]) >= 4 and len(words[1]) >= 3
    return not _is_identifier(value)


def could_be_key(value: str) -> bool:
    """Tell whether a value looks the part of a token or a key, words that have other uses too."""
    return (
        len(value) >= 7
        and any(map(str.isdigit, value))
        and is_chosen(value)
        and not any(map(str.isspace, value))
        and not re.fullmatch(_TICKET, value)
        and not _is_identifier(value)
    ) or (len(value) >= 20 and value.isascii() and value.isalpha() and _changes_often(value))


def is_random(value: str) -> bool:
    """Tell whether a long word is a random mix of capitals, small letters and digits."""
    is_mixed = value not in (value.lower(), value.upper()) and any(map(str.isdigit, value))
    return is_mixed and _changes_often(value)


def _changes_often(value: str) -> bool:
    """Tell whether its runs of one kind of character are shorter than those of names and paths."""
    return len(words_of(value)) >= 0.36 * len(value)


def _is_identifier(value: str) -> bool:
    """Tell whether a value is whole words with a small number or two, as `user_id2` is."""
    words = words_of(value)
    numbers = [word for word in words if word.isdigit()]
    return (
        _SYMBOLS.isdisjoint(value)
        and len(numbers) <= 2
        and all(len(number) <= 2 for number in numbers)
        and sum(len(word) == 1 and word.isalpha() for word in words) <= 1
        and sum(map(len, words)) >= 2.5 * len(words)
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
    words = [word.lower() for word in words_of(value)]
    names = [word for word in words if not word.isdigit()]
    return (
        any(len(name) > 1 for name in names)
        and _SYMBOLS.isdisjoint(value)
        and all(name in vocabulary.TECHNICAL_TERMS for name in names)
        and all(len(word) <= 3 or word in vocabulary.TECHNICAL_TERMS for word in words)
    )
