"""Storage's candidates as arrays. CandidatesResponse, in storage.proto, describes each column."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loredb.internal.storage_pb2 import CandidatesResponse
from loredb_query.models.space import Embedding

Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Where the default model puts unrelated and related texts. Other models' cosines are moved onto
# this scale, so that one set of constants serves them all.
UNRELATED = 0.034
RELATED = 0.48

NO_TURN = -1
_SESSION_STRIDE = 1 << 32  # more than any session has turns


class Pool:
    """The candidates for one question. A candidate's index is its place in every column."""

    def __init__(self, found: CandidatesResponse, question: Embedding | None) -> None:
        self.found = found
        self.ids: list[int] = found.ids[:]
        self.index_of = dict(zip(self.ids, range(len(self.ids)), strict=True))
        self.has_turns = any(found.turns[:])
        self.bm25 = self.column("bm25")
        self.cosines = self.column("similarities")  # NaN where there is no vector
        # How much the question is like prompts that only steer an agent, and that set it to work.
        self.like_steering = np.nan
        self.like_work = np.nan
        if question:
            space = question.space
            stretch = (RELATED - UNRELATED) / max(space.related - space.unrelated, 0.01)
            self.cosines = UNRELATED + (self.cosines - space.unrelated) * stretch
            self.like_steering, self.like_work = (
                UNRELATED + (cosine - space.unrelated) * stretch
                for cosine in space.likeness(question.vector)
            )

    def column(self, name: str) -> NDArray[Any]:
        """Make an array of one of the response's columns."""
        return np.asarray(getattr(self.found, name))

    def having(self, trait: int) -> Mask:
        """Say which candidates have a Trait."""
        return (self._traits & trait).astype(np.bool_)

    def links(self) -> Iterator[tuple[str, int, int]]:
        """Give each link's kind, and the indices of its origin and of what it reached.

        Links that have an end outside the pool are left out.
        """
        for link in self.found.links:
            origin = self.index_of.get(link.origin)
            reached = self.index_of.get(link.reached)
            if origin is not None and reached is not None:
                yield link.kind, origin, reached

    def turn_at(self, offset: int) -> NDArray[np.int64]:
        """Give, for each turn, the index of the one `offset` later in its session, or NO_TURN."""
        places = self._places
        order = self._order_of_places
        wanted = places + offset
        nearest = order.take(places.searchsorted(wanted, sorter=order), mode="clip")
        return np.where((places[nearest] == wanted) & (places > 0), nearest, NO_TURN)

    @cached_property
    def sessions(self) -> NDArray[np.int64]:
        """A number for each candidate's session, or zero for none."""
        return self.column("sessions")

    @cached_property
    def turns(self) -> NDArray[np.int64]:
        """Each turn's number in its session, from 1. What is no turn has zero."""
        return self.column("turns")

    @cached_property
    def _traits(self) -> NDArray[np.int64]:
        return self.column("traits")

    @cached_property
    def _places(self) -> NDArray[np.int64]:
        """Numbers that are consecutive only for consecutive turns, and negative for non-turns."""
        _, sessions = np.unique(self.sessions, return_inverse=True)
        places = (sessions + 1) * _SESSION_STRIDE + self.turns
        return np.where(self.turns > 0, places, -_SESSION_STRIDE)

    @cached_property
    def _order_of_places(self) -> NDArray[np.int64]:
        return self._places.argsort()


def relative_to_best(scores: Scores) -> Scores:
    """Scale scores so that the best is 1. If all are zero, they stay so."""
    return scores / (scores.max() or 1)
