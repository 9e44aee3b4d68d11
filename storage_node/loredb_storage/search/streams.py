"""One query's word and vector streams, run on one index after another."""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller
from loredb.model.ids import locator_base, row_of
from loredb.model.vectors import Floats, to_array
from loredb.rpc.messages import optional
from loredb_storage.index.arrays import Mask, Positions, view
from loredb_storage.index.index import Index
from loredb_storage.index.selection import Ranking, Selection
from loredb_storage.index.tokenizer import shared_tokenizer
from loredb_storage.index.vectors import VectorSpace, unit
from loredb_storage.index.vocabulary import Wording
from loredb_storage.ledger.log import Log


def viewer_of(caller: Caller) -> str | None:
    """Name the caller as a table does, to which an admin is None."""
    return None if caller.admin else caller.user


def locators_of(index: Index, positions: Positions) -> list[int]:
    """List the locators by which the latest versions at these positions can be read."""
    base = locator_base(index.shard, index.collection.number)
    return [base | row for row in view(index.table.columns.latest_row)[positions].tolist()]


class Search:
    """One Candidates request. `plans` counts how its vector streams were run."""

    def __init__(
        self, request: st.CandidatesRequest, caller: Caller, log: Log, plans: Counter[str]
    ) -> None:
        self._request = request
        self._viewer = viewer_of(caller)
        self._user = caller.user
        self._log = log
        self._plans = plans
        self._where = request.filter
        self._as_of: int | None = optional(self._where, "as_of")
        self._tokenizer = shared_tokenizer(log.config.language.stemmer)
        self._terms = self._tokenizer.query_terms(request.text) if request.text else []
        self._vector = unit(to_array(request.vector)) if request.HasField("vector") else None

    def best_of_streams(self, index: Index, into: st.CandidatesResponse) -> None:
        """Add each stream's best in an index, with a score only in the stream that found them."""
        visible = self._visible(index)
        mask = index.matching(visible, self._where)
        if below_id := self._request.below_id:
            mask = mask & (view(index.table.columns.id) < below_id)
        selection = self._select(index, mask)
        by_words: dict[int, float] = {}
        by_vector: dict[int, float] = {}
        if self._terms:
            text, terms = self._wording(index)
            statistics = text.statistics(terms, visible, self._view_key(index))
            words = text.query(terms, statistics, self._request.bm25_b)
            by_words = words.top(selection).as_dict()
        space = self._space(index)
        vector = self._vector
        if space and self._request.similar_to:
            vector = self._stored_vector(index, space)
        if space and vector is not None:
            by_vector = self._nearest(space, vector, selection).as_dict()
            if self._request.similar_to:
                cosines = space.similarities(vector, np.array(list(by_words), np.int64))
                by_vector |= zip(by_words, cosines.tolist(), strict=True)
        found = list(by_words | by_vector)
        self._identify(index, np.array(found, np.int64), selection, into)
        into.bm25.extend([by_words.get(position, 0.0) for position in found])
        into.similarities.extend([by_vector.get(position, np.nan) for position in found])

    def _wording(self, index: Index) -> Wording:
        """Apply an index's vocabulary to the query. Others' private entries never count."""
        plain = Wording(index.text, self._terms)
        if not index.vocabulary.may_bear_on(self._terms):
            return plain
        now = self._log.now()
        visible = index.table.visible(self._user, self._as_of, now)
        current = index.table.not_ended(visible, now if self._as_of is None else self._as_of)
        return index.vocabulary.applied(self._request.text, plain, current)

    def _stored_vector(self, index: Index, space: VectorSpace) -> Floats | None:
        """Find the vector of the version that `similar_to` locates, if it has one."""
        version = self._log.view.at(index.collection, row_of(self._request.similar_to))
        position = index.table.position_of(version.row.content_row) if version else None
        if position is None:
            return None
        vector = space.total(np.array([position]))
        return vector if vector.any() else None

    def _visible(self, index: Index) -> Mask:
        return index.table.visible(self._viewer, self._as_of, self._log.now())

    def _view_key(self, index: Index) -> Hashable:
        """Return something that differs whenever `_visible` would."""
        viewer = self._viewer if index.table.summary.owners else None  # or all see the same
        return index.table.generation, self._as_of, viewer

    def _select(self, index: Index, mask: Mask, limit: int = 0) -> Selection:
        request = self._request
        now = self._log.now() if self._as_of is None else self._as_of
        limit = limit or request.limit
        return Selection(index.table, mask, limit, request.weighting, request.half_life_ms, now)

    def _space(self, index: Index) -> VectorSpace | None:
        """Choose the vectors to compare with. There are none if they are another model's."""
        model = self._request.model
        if not model:
            return index.caller_vectors
        return index.model_vectors if model == index.model else None

    def _nearest(self, space: VectorSpace, vector: Floats, selection: Selection) -> Ranking:
        request = self._request
        floor = request.min_similarity if request.HasField("min_similarity") else -np.inf
        return space.top(vector, selection, floor, self._log.config.ann_ef_search, self._plans)

    @staticmethod
    def _identify(
        index: Index, positions: Positions, selection: Selection, into: st.CandidatesResponse
    ) -> None:
        """Add the columns that every candidate has."""
        into.locators.extend(locators_of(index, positions))
        into.ids.extend(view(index.table.columns.id)[positions].tolist())
        into.weights.extend(selection.weights(positions).tolist())
