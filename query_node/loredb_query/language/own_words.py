"""Telling what a person typed from what they pasted or quoted."""

import re

_PASTED = re.compile(
    r"""<pasted>.*?(?:</pasted>|\Z)      # marked by the host
    | (```|~~~).*?(?:\1|\Z)              # fenced
    | ^[ \t]*>[^\n]*                     # quoted, as in Markdown or an e-mail
    | ^(?:(?:From|To|Cc|Subject|Date|Sent):[ \t][^\n]*\n){2}.*   # an e-mail, to the very end
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def pasted_spans(text: str) -> list[tuple[int, int]]:
    """Give where each passage starts and ends that is someone else's."""
    return [match.span() for match in _PASTED.finditer(text)]


def own_words(text: str) -> str:
    """Give the text with a paragraph break in place of each such passage."""
    return _PASTED.sub("\n\n", text)


def shortened(text: str, max_chars: int) -> str:
    """Cut out a long text's middle. What was pasted goes first, and what stays of it is marked.

    The start of a message says what it is about, and its end what is wanted or what came of it.
    """
    if len(text) <= max_chars:
        return text
    text = _PASTED.sub(lambda match: _marked(_ends(match[0], max_chars // 6)), text)
    if len(text) <= max_chars:
        return text
    # A cut through a pasted passage could lose its mark, and so make its rest the person's.
    return _ends(_PASTED.sub("<pasted>…</pasted>", text), max_chars)


def _marked(passage: str) -> str:
    return f"<pasted>{re.sub('</?pasted>|```|~~~', '', passage)}</pasted>"


def _ends(text: str, max_chars: int) -> str:
    if len(text) <= max_chars:
        return text
    half = max_chars // 2
    # Whole words are better, but some scripts have no spaces to cut at.
    head = re.sub(r"\s\S{0,30}\Z", "", text[:half])
    tail = re.sub(r"\A\S{0,30}\s", "", text[-half:])
    return f"{head} … {tail}"
