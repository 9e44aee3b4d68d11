"""Telling which of a document's sections is which of those that it had before."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple


class Outline(NamedTuple):
    """What a section is known by: its headings and its body, or digests of them."""

    title: str
    body: str


# In this order: the same section, one under new headings, and one with a new text.
_LIKENESSES: tuple[Callable[[Outline], Hashable], ...] = (
    lambda section: section,
    lambda section: section.body,
    lambda section: section.title,
)


def match(sections: Sequence[Outline], earlier: Sequence[Outline]) -> dict[int, int]:
    """Give the index of each section's earlier self. Those that are equally alike go in order."""
    matches: dict[int, int] = {}
    for likeness in _LIKENESSES:
        taken = set(matches.values())
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, section in enumerate(earlier):
            if index not in taken:
                free[likeness(section)].append(index)
        for index, section in enumerate(sections):
            if index not in matches and free[likeness(section)]:
                matches[index] = free[likeness(section)].popleft()
    return matches
