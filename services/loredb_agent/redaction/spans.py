"""Stretches of text that are to go, and taking them out."""

from collections.abc import Iterable

REDACTED = "[redacted]"

# Where a stretch starts and ends, as in a slice.
Span = tuple[int, int]


def replace(text: str, spans: Iterable[Span], removed: set[str] | None) -> str:
    """Put one mark in the place of each span, or of each group of spans that overlap."""
    kept = []
    position = 0
    for start, end in _merged(spans):
        kept += [text[position:start], REDACTED]
        position = end
        if removed is not None:
            removed.add(_without_tags(text[start:end]).strip())
    return "".join(kept) + text[position:]


def lowercase(text: str) -> str:
    """Give a text in small letters, with every character where it was."""
    return text.replace("İ", "i").lower()  # the one letter that `lower` makes two of


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _without_tags(passage: str) -> str:
    """Give what a private passage holds, which is what someone may repeat later."""
    if not passage[:8].lower().startswith("<private"):
        return passage
    inner = passage.partition(">")[2]
    closing_tag = lowercase(inner).rfind("</private")
    return inner if closing_tag < 0 else inner[:closing_tag]
