"""Reading the text after a label: where each value starts and ends, in any script."""

import re
from itertools import takewhile

from loredb_agent.redaction.spans import Span

MAX_DISTANCE_CHARS = 160  # from a label to the start of its value
FIRST_UNSPACED = "\u2e80"  # from here on come scripts that put no space around a value
VALUE = (
    r"""(?P<quote>\\?["'`])(?P<quoted>(?:\\.|[^\\\n]){0,500}?)(?P=quote)"""
    r"""|["'`]?(?P<bare>[^\s"'`]{1,500})"""
)

_MAX_VALUE_CHARS = 500  # as in the pattern
_NEXT_SETTING = r"(?P<next>[;&][A-Za-z_]{2,40}=)"  # of a URL or a connection string
_PLAIN_PUNCTUATION = str.maketrans("：＝“”„«»「」『』", ":=" + '"' * 9)


def plain(text: str) -> str:
    """Give a text of the same length with ASCII's quotes and colons."""
    return text if text.isascii() else text.translate(_PLAIN_PUNCTUATION)


def stretch_after(text: str, position: int) -> str:
    """Give as much of a text as may hold the value of a label that ends at a position."""
    return text[position : position + MAX_DISTANCE_CHARS + _MAX_VALUE_CHARS]


def extent(found: re.Match[str]) -> Span:
    """Give where a value lies, without its quotes or the punctuation around it."""
    if found["quoted"] is not None:
        return found.span("quoted")
    value = found["bare"]
    if not value.isascii():
        value = _spaced_start(value)
    if "=" in value and (next_setting := re.search(_NEXT_SETTING, value)):
        value = value[: next_setting.start()]
    kept = value.rstrip(".,;:?)}]\\")
    if kept.count("(") > kept.count(")") and value.startswith(")", len(kept)) and kept[0] != "(":
        kept += ")"
    return found.start("bare"), found.start("bare") + len(kept)


def spaced(text: str, reach: int) -> str:
    """Blank out Chinese, Japanese and Korean, so that the values among them stand apart.

    Beyond `reach`, only what may finish a value is given.
    """
    head = "".join(each if each < FIRST_UNSPACED else " " for each in text[:reach])
    return head + _spaced_start(text[reach:])


def _spaced_start(text: str) -> str:
    """Give what comes before the first character of a script that has no spaces."""
    return "".join(takewhile(FIRST_UNSPACED.__gt__, text))
