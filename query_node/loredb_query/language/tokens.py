"""What a text costs in a prompt, without a tokenizer."""

import re

# Roughly where a byte-pair tokenizer would split ASCII, rounded towards more tokens.
_PIECES = re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|\d{1,2}| {2,4}|[^ \x80-\U0010ffff]")


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens, erring high.

    Outside ASCII it allows a token for each byte after a character's first.
    """
    beyond_ascii = len(text.encode()) - len(text)
    return max(len(_PIECES.findall(text)) + beyond_ascii, fewest_tokens(text))


def fewest_tokens(text: str) -> int:
    """Give the least that a text of this length is taken to cost: a token for four characters."""
    return (len(text) + 3) // 4
