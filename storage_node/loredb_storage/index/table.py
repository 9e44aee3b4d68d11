"""The columns that filters read. A position is one version's content, in row order.

Versions that only add an edge share their predecessor's position. Nothing is ever taken out:
a position that has ended is masked, and still answers questions about the past.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from loredb.model.limits import MAX_TIME
from loredb.model.memories import searched_text, true_from
from loredb.model.notes import is_guess, is_note
from loredb.model.weights import recall_weight, search_weight
from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, Filter, Memory
from loredb_storage.index.arrays import Mask, size_bytes, view
from loredb_storage.index.postings import Postings
from loredb_storage.index.state_file import State

NEVER = MAX_TIME + 1
ERASED = -1  # as `known_until`: it was never there
SHARED = 0  # the owner of a memory that is not private


def _column(typecode: str) -> Any:
    return field(default_factory=lambda: array(typecode))


@dataclass
class Columns:
    content_row: "array[int]" = _column("q")
    latest_row: "array[int]" = _column("q")
    id: "array[int]" = _column("q")
    live: "array[int]" = _column("b")
    type: "array[int]" = _column("b")
    searched: "array[int]" = _column("b")  # its indexed text is not empty
    pinned: "array[int]" = _column("b")
    note: "array[int]" = _column("b")
    owner: "array[int]" = _column("i")
    latest_owner: "array[int]" = _column("i")  # a memory made private takes its past along
    session: "array[int]" = _column("i")
    importance: "array[float]" = _column("d")
    search_weight: "array[float]" = _column("d")
    recall_weight: "array[float]" = _column("d")
    created: "array[int]" = _column("q")
    updated: "array[int]" = _column("q")
    known_from: "array[int]" = _column("q")
    known_until: "array[int]" = _column("q")  # replaced, deleted or expired
    true_from: "array[int]" = _column("q")
    true_until: "array[int]" = _column("q")


@dataclass
class Summary:
    """What lets a query skip whole columns."""

    max_search_weight: float = 0.0
    max_recall_weight: float = 0.0
    next_expiry: int = NEVER
    any_ended: bool = False
    all_searched: bool = True
    owners: dict[str, int] = field(default_factory=dict)
    sessions: dict[str, int] = field(default_factory=lambda: {"": 0})
    vouched: list[int] = field(default_factory=list)  # the ids of guesses that count as notes


class Table:
    def __init__(self) -> None:
        self.columns = Columns()
        self.summary = Summary()
        self.tags = Postings()
        self.generation = 0  # rises whenever the live set changes

    def __len__(self) -> int:
        return len(self.columns.id)

    def position_of(self, content_row: int) -> int | None:
        rows = self.columns.content_row
        position = bisect_left(rows, content_row)
        return position if position < len(rows) and rows[position] == content_row else None

    def append(self, row: int, memory: Memory, ended_row: int) -> int:
        columns, summary, position = self.columns, self.summary, len(self)
        created, updated, expires = memory.created, memory.updated, memory.expires_at or NEVER
        by_search, by_recall = search_weight(memory), recall_weight(memory)
        ended = memory.HasField("ended_at")
        owner = SHARED
        if memory.visibility == VISIBILITY_PRIVATE:
            owner = summary.owners.setdefault(memory.author, len(summary.owners) + 1)
        before = self.position_of(ended_row)  # none after a deletion
        if memory.version > 1 and owner != (SHARED if before is None else columns.owner[before]):
            view(columns.latest_owner)[view(columns.id) == memory.id] = owner

        columns.content_row.append(row)
        columns.latest_row.append(row)
        columns.id.append(memory.id)
        columns.live.append(True)
        columns.type.append(memory.type)
        columns.searched.append(searched := bool(searched_text(memory)))
        columns.pinned.append(memory.pinned)
        columns.note.append(is_note(memory) or (is_guess(memory) and memory.id in summary.vouched))
        columns.owner.append(owner)
        columns.latest_owner.append(owner)
        columns.session.append(
            summary.sessions.setdefault(memory.session_id, len(summary.sessions))
        )
        columns.importance.append(memory.importance)
        columns.search_weight.append(by_search)
        columns.recall_weight.append(by_recall)
        columns.created.append(created)
        columns.updated.append(updated)
        columns.known_from.append(updated)
        columns.known_until.append(expires)
        columns.true_from.append(true_from(memory))
        columns.true_until.append(memory.ended_at if ended else NEVER)
        self.tags.add(position, dict.fromkeys(memory.tags, 1))

        summary.max_search_weight = max(summary.max_search_weight, by_search)
        summary.max_recall_weight = max(summary.max_recall_weight, by_recall)
        summary.next_expiry = min(summary.next_expiry, expires)
        summary.any_ended |= ended
        summary.all_searched &= searched
        self.generation += 1
        return position

    def touch(self, content_row: int, row: int, updated: int) -> None:
        if (position := self.position_of(content_row)) is not None:
            self.columns.latest_row[position] = row
            self.columns.updated[position] = updated

    def end(self, content_row: int, time: int) -> None:
        if (position := self.position_of(content_row)) is not None:
            self.columns.live[position] = False
            self.columns.known_until[position] = min(self.columns.known_until[position], time)
            self.generation += 1

    def end_all(self, memory_id: int, time: int) -> None:
        """End whichever of a memory's versions is live."""
        is_live = (view(self.columns.id) == memory_id) & (view(self.columns.live) > 0)
        for content_row in view(self.columns.content_row)[is_live].tolist():
            self.end(content_row, time)

    def forget(self, ids: list[int]) -> None:
        """Mask every version of these memories, for questions about the past too."""
        gone = np.isin(view(self.columns.id), ids)
        view(self.columns.live)[gone] = False
        view(self.columns.known_until)[gone] = ERASED
        self.generation += 1

    def visible(self, viewer: str | None, as_of: int | None, now: int) -> Mask:
        """What a user (None: an admin) can see now, or could then. Not to be modified."""
        columns, summary = self.columns, self.summary
        if as_of is None:
            mask = np.frombuffer(columns.live, np.bool_)
            if summary.next_expiry <= now:
                until = view(columns.known_until)
                mask &= until > now
                summary.next_expiry = int(until[mask].min(initial=NEVER))
                self.generation += 1
        else:
            mask = (view(columns.known_from) <= as_of) & (view(columns.known_until) > as_of)
        return self._not_hidden(mask, viewer, in_the_past=as_of is not None)

    def ever_visible(self, viewer: str | None) -> Mask:
        return self._not_hidden(view(self.columns.known_until) != ERASED, viewer, in_the_past=True)

    def last_versions(self, viewer: str | None) -> Mask:
        """One position for each memory, live or not."""
        mask = np.zeros(len(self), np.bool_)
        mask[len(self) - 1 - np.unique(view(self.columns.id)[::-1], return_index=True)[1]] = True
        return mask & self.ever_visible(viewer)

    def _not_hidden(self, mask: Mask, viewer: str | None, in_the_past: bool) -> Mask:
        if (owners := self.summary.owners) and viewer is not None:
            for column in [self.columns.owner, self.columns.latest_owner][: 1 + in_the_past]:
                owner = view(column)
                mask = mask & ((owner == SHARED) | (owner == owners.get(viewer, SHARED)))
        return mask

    def matching(self, mask: Mask, where: Filter) -> Mask:
        columns = self.columns
        for condition, value in where.ListFields():
            match condition.name:
                case "type":
                    mask = mask & (view(columns.type) == value)
                case "tags":
                    mask = mask & self._tagged(set(value), where.match == Filter.MATCH_ANY)
                case "start_time":
                    mask = mask & (view(columns.created) >= value)
                case "end_time":
                    mask = mask & (view(columns.created) <= value)
                case "max_importance":
                    mask = mask & (view(columns.importance) <= value)
                case "session_id":
                    mask = mask & (view(columns.session) == self.summary.sessions.get(value, -1))
                case "notes":
                    mask = mask & (view(columns.note) > 0)
                case "valid_at":
                    mask = mask & (view(columns.true_from) <= value)
                    mask = self.not_ended(mask, value)
        return mask

    def last_of_sessions(self, mask: Mask, owner: str) -> Mask:
        """Keep, for each session, the last written of this owner's private memories."""
        sessions = view(self.columns.session)
        is_own = view(self.columns.owner) == self.summary.owners.get(owner, -1)
        positions = np.flatnonzero(mask & is_own & (sessions > 0))
        latest_first = positions[np.argsort(-view(self.columns.id)[positions])]
        last = np.zeros(len(self), np.bool_)
        last[latest_first[np.unique(sessions[latest_first], return_index=True)[1]]] = True
        return last

    def not_ended(self, mask: Mask, time: int) -> Mask:
        return mask & (view(self.columns.true_until) > time) if self.summary.any_ended else mask

    def _tagged(self, tags: set[str], any_will_do: bool) -> Mask:
        hits = np.zeros(len(self), np.int8)
        for number, tag in enumerate(tags):
            if number == 0 or any_will_do:
                hits[self.tags.positions(tag)] = 1
            else:
                hits[self.tags.positions(tag)] += 1
        return np.equal(hits, 1 if any_will_do else len(tags))

    def size_bytes(self) -> int:
        return sum(map(size_bytes, vars(self.columns).values()))

    def dump(self) -> State:
        return {
            "columns": vars(self.columns),
            "summary": vars(self.summary),
            "tags": self.tags.dump(),
        }

    def restore(self, state: State) -> Iterator[None]:
        self.columns, self.summary = Columns(**state["columns"]), Summary(**state["summary"])
        return self.tags.restore(state["tags"])
