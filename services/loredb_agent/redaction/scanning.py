"""Reading the text after a label: where each value starts and ends, in any script."""

import re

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


def stretch_after(text: str, position: int) -> str:
    """Give as much of a text as may hold a label's value, with ASCII's quotes and colons."""
    stretch = text[position : position + MAX_DISTANCE_CHARS + _MAX_VALUE_CHARS]
    return stretch if stretch.isascii() else stretch.translate(_PLAIN_PUNCTUATION)


def extent(found: re.Match[str]) -> Span:
    """Give where a value lies, without its quotes or the punctuation around it."""
    if found["quoted"] is not None:
        return found.span("quoted")
    value = found["bare"]
    if not value.isascii():
        value = spaced(value).partition(" ")[0]
    if "=" in value and (next_setting := re.search(_NEXT_SETTING, value)):
        value = value[: next_setting.start()]
    kept = value.rstrip(".,;:?)}]\\")
    if kept.count("(") > kept.count(")") and value.startswith(")", len(kept)) and kept[0] != "(":
        kept += ")"
    return found.start("bare"), found.start("bare") + len(kept)


def spaced(text: str) -> str:
    """Blank out Chinese, Japanese and Korean, so that the values among them stand apart."""
    return "".join(each if each < FIRST_UNSPACED else " " for each in text)
