"""Telling what a person typed from what they pasted or quoted."""

import re
from collections.abc import Callable

_MARKED = re.compile(r"<pasted>.*?(?:</pasted>|\Z)", re.DOTALL)
_QUOTED = re.compile(
    r"""(```|~~~).*?(?:\1|\Z)            # fenced
    | ^[ \t]*>[^\n]*                     # quoted, as in Markdown or an e-mail
    | ^(?:(?:From|To|Cc|Subject|Date|Sent):[ \t][^\n]*\n){2}.*   # an e-mail, to the very end
    | \0+                                # marked
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def pasted_spans(text: str) -> list[tuple[int, int]]:
    """Give where each passage starts and ends that is someone else's."""
    # What the host marked is blanked first, so that nothing in it can close a fence or a line.
    blanked = _MARKED.sub(lambda match: "\0" * len(match[0]), text)
    return [match.span() for match in _QUOTED.finditer(blanked)]


def own_words(text: str) -> str:
    """Give the text with a paragraph break in place of each such passage."""
    return _with_pasted_replaced(text, lambda _: "\n\n")


def _with_pasted_replaced(text: str, replacement: Callable[[str], str]) -> str:
    parts = []
    position = 0
    for start, end in pasted_spans(text):
        parts += [text[position:start], replacement(text[start:end])]
        position = end
    return "".join(parts) + text[position:]


def shortened(text: str, max_chars: int) -> str:
    """Cut out a long text's middle. What was pasted goes first, and what stays of it is marked.

    The start of a message says what it is about, and its end what is wanted or what came of it.
    """
    if len(text) <= max_chars:
        return text
    text = _with_pasted_replaced(text, lambda passage: _marked(_ends(passage, max_chars // 6)))
    if len(text) <= max_chars:
        return text
    # A cut through a pasted passage could lose its mark, and so make its rest the person's.
    return _ends(_with_pasted_replaced(text, lambda _: _marked("…")), max_chars)


def _marked(passage: str) -> str:
    # With a space in each one's place, the pieces around it cannot join up into a new mark.
    return f"<pasted>{re.sub('</?pasted>', ' ', passage).strip()}</pasted>"


def _ends(text: str, max_chars: int) -> str:
    """Cut a text down to its start and its end."""
    if len(text) <= max_chars:
        return text
    half = max_chars // 2
    # Whole words are better, but some scripts have no spaces to cut at.
    head = re.sub(r"\s\S{0,30}\Z", "", text[:half])
    tail = re.sub(r"\A\S{0,30}\s", "", text[-half:])
    return f"{head} … {tail}"
