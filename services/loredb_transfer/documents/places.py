"""Numbering a document's sections in their order, so that few need a new number after an edit."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise


def places_for(earlier: Sequence[float | None]) -> list[float]:
    """Give rising numbers, keeping as many as will do of those that the sections had before."""
    in_order = sorted({place for place in earlier if place is not None})
    matcher = SequenceMatcher(None, earlier, in_order, autojunk=False)
    kept = [
        (block.a + step, in_order[block.b + step])
        for block in matcher.get_matching_blocks()
        for step in range(block.size)
    ]
    afresh = [float(index) for index in range(len(earlier))]
    if not kept:
        return afresh

    # Before the first that is kept, and after the last, the numbers go in steps of one.
    first_index, first_place = kept[0]
    last_index, last_place = kept[-1]
    places = [first_place - first_index + index for index in range(first_index)]
    for (start, low), (end, high) in pairwise(kept):
        places += [low + (high - low) * step / (end - start) for step in range(end - start)]
    places += [last_place + step for step in range(len(earlier) - last_index)]
    is_rising = all(low < high for low, high in pairwise(places))
    return places if is_rising else afresh  # a gap can be halved only so often
