"""Storage's candidates as arrays."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loredb.model.vectors import Floats
from loredb.v1.storage_pb2 import CandidatesResponse
from loredb_query.models.embedder import Space

Scores = NDArray[np.float64]

# Where the default model puts unrelated and related texts. Other models' cosines are moved onto
# this scale, so that one set of constants serves them all.
UNRELATED, RELATED = 0.034, 0.48


class Pool:
    def __init__(self, found: CandidatesResponse, embedded: tuple[Space, Floats] | None) -> None:
        self.found = found
        self.ids: list[int] = found.ids[:]
        self.index_of = dict(zip(self.ids, range(len(self.ids)), strict=True))
        self.bm25, self.cosines = self.column("bm25"), self.column("similarities")
        self.steering = self.work = np.nan
        if embedded:
            space, question = embedded
            stretch = (RELATED - UNRELATED) / max(space.related - space.unrelated, 0.01)
            self.cosines = UNRELATED + (self.cosines - space.unrelated) * stretch
            self.steering, self.work = (
                UNRELATED + (space.likeness(question) - space.unrelated) * stretch
            )
        self.has_turns = any(found.turns[:])

    def column(self, name: str) -> NDArray[Any]:
        return np.array(getattr(self.found, name)[:])

    def having(self, trait: int) -> NDArray[np.bool_]:
        return (self._traits & trait).astype(np.bool_)

    def turn_at(self, offset: int) -> NDArray[np.int64]:
        """For each turn, the index of the one `offset` later in its session; else -1."""
        order, places = self._turn_order
        nearest = order.take(places.searchsorted(places + offset, sorter=order), mode="clip")
        return np.where((places[nearest] == places + offset) & (places > 0), nearest, -1)

    @cached_property
    def turns(self) -> NDArray[np.int64]:
        return self.column("turns")

    @cached_property
    def _traits(self) -> NDArray[np.int64]:
        return self.column("traits")

    @cached_property
    def _turn_order(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        sessions = np.unique(self.column("sessions"), return_inverse=True)[1]
        places = np.where(self.turns > 0, (sessions + 1 << 32) + self.turns, -(1 << 32))
        return places.argsort(), places
