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
from loredb.model.notes import is_guess, is_note, needs_review
from loredb.model.weights import recall_weight, search_weight
from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, Filter, Memory, Visibility
from loredb_storage.index.arrays import Mask, size_bytes, view
from loredb_storage.index.postings import Postings
from loredb_storage.index.state_file import State

NEVER = MAX_TIME + 1
ERASED = -1  # as `known_until`: it was never there
NOT_A_NOTE, UNREVIEWED_NOTE, OTHER_NOTE = range(3)  # the values of the column `note`
SHARED = 0  # the owner of a memory that is not private


def _column(typecode: str) -> Any:
    return field(default_factory=lambda: array(typecode))


@dataclass
class Columns:
    """One entry for each position. Checkpoints hold them under these names."""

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
class Deletions:
    """One entry for each deletion, even if undone: the position that it ended, and its row."""

    position: "array[int]" = _column("q")
    row: "array[int]" = _column("q")


@dataclass
class Summary:
    """What lets a query skip whole columns."""

    max_search_weight: float = 0.0
    max_recall_weight: float = 0.0
    next_expiry: int = NEVER
    any_ended: bool = False
    all_searched: bool = True
    owners: dict[str, int] = field(default_factory=dict)  # their numbers in the columns, by name
    sessions: dict[str, int] = field(default_factory=lambda: {"": 0})  # likewise
    vouched: list[int] = field(default_factory=list)  # the ids of guesses that count as notes


class Table:
    """A collection's columns and tags, and the masks that are made from them."""

    def __init__(self) -> None:
        self.columns = Columns()
        self.deletions = Deletions()
        self.summary = Summary()
        self.tags = Postings()
        self.generation = 0  # rises whenever the live set changes

    def __len__(self) -> int:
        return len(self.columns.id)

    def position_of(self, content_row: int) -> int | None:
        """Find the position of the content in a row, if the table has it."""
        rows = self.columns.content_row
        position = bisect_left(rows, content_row)
        return position if position < len(rows) and rows[position] == content_row else None

    def append(self, row: int, memory: Memory, ended_row: int) -> int:
        """Add the content in a row, which replaces any in `ended_row`, and return its position."""
        columns = self.columns
        summary = self.summary
        position = len(self)
        updated = memory.updated
        expires = memory.expires_at or NEVER
        by_search = search_weight(memory)
        by_recall = recall_weight(memory)
        searched = bool(searched_text(memory))
        ended = memory.HasField("ended_at")
        session = summary.sessions.setdefault(memory.session_id, len(summary.sessions))
        owner = SHARED
        if memory.visibility == VISIBILITY_PRIVATE:
            owner = summary.owners.setdefault(memory.author, len(summary.owners) + 1)
        if memory.version > 1:
            self._note_latest_owner(memory.id, owner, ended_row)

        columns.content_row.append(row)
        columns.latest_row.append(row)
        columns.id.append(memory.id)
        columns.live.append(True)
        columns.type.append(memory.type)
        columns.searched.append(searched)
        columns.pinned.append(memory.pinned)
        columns.note.append(self._standing_as_a_note(memory))
        columns.owner.append(owner)
        columns.latest_owner.append(owner)
        columns.session.append(session)
        columns.importance.append(memory.importance)
        columns.search_weight.append(by_search)
        columns.recall_weight.append(by_recall)
        columns.created.append(memory.created)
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

    def _standing_as_a_note(self, memory: Memory) -> int:
        if is_note(memory) or (is_guess(memory) and memory.id in self.summary.vouched):
            return UNREVIEWED_NOTE if needs_review(memory) else OTHER_NOTE
        return NOT_A_NOTE

    def _note_latest_owner(self, memory_id: int, owner: int, ended_row: int) -> None:
        """Tell a memory's earlier positions of its next version's owner, if that may be news."""
        columns = self.columns
        before = self.position_of(ended_row)  # none after a deletion
        owner_before = SHARED if before is None else columns.owner[before]
        if owner != owner_before:
            view(columns.latest_owner)[view(columns.id) == memory_id] = owner

    def touch(self, content_row: int, row: int, updated: int) -> None:
        """Note a version that only changed an edge, and so shares the position of its content."""
        if (position := self.position_of(content_row)) is not None:
            self.columns.latest_row[position] = row
            self.columns.updated[position] = updated

    def end(self, content_row: int, time: int) -> None:
        """Note that the content in a row was replaced or deleted at a time."""
        if (position := self.position_of(content_row)) is not None:
            self.columns.live[position] = False
            self.columns.known_until[position] = min(self.columns.known_until[position], time)
            self.generation += 1

    def delete(self, content_row: int, row: int, time: int) -> None:
        """Note that the content in one row was deleted by another."""
        self.end(content_row, time)
        if (position := self.position_of(content_row)) is not None:
            self.deletions.position.append(position)
            self.deletions.row.append(row)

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
        """Mark what a user, or with None an admin, can see now or could see at `as_of`.

        The mask may be a view of a column, so it must not be modified.
        """
        columns = self.columns
        if as_of is not None:
            mask = (view(columns.known_from) <= as_of) & (view(columns.known_until) > as_of)
            return self._not_hidden(mask, viewer, in_the_past=True)
        live = np.frombuffer(columns.live, np.bool_)
        if self.summary.next_expiry <= now:
            until = view(columns.known_until)
            live[until <= now] = False  # in the column itself
            self.summary.next_expiry = int(until[live].min(initial=NEVER))
            self.generation += 1
        return self._not_hidden(live, viewer, in_the_past=False)

    def ever_visible(self, viewer: str | None) -> Mask:
        """Mark every version that a user can see, deleted and replaced ones too."""
        return self._not_hidden(view(self.columns.known_until) != ERASED, viewer, in_the_past=True)

    def last_versions(self, viewer: str | None) -> Mask:
        """Mark the last position of each memory that a user can see, live or not."""
        _, from_the_end = np.unique(view(self.columns.id)[::-1], return_index=True)
        mask = np.zeros(len(self), np.bool_)
        mask[len(self) - 1 - from_the_end] = True
        return mask & self.ever_visible(viewer)

    def _not_hidden(self, mask: Mask, viewer: str | None, in_the_past: bool) -> Mask:
        """Take others' private memories out of a mask, and in the past, those private since."""
        if viewer is None or not self.summary.owners:
            return mask
        own = self.summary.owners.get(viewer, SHARED)
        owner = view(self.columns.owner)
        shown: Mask = mask & ((owner == SHARED) | (owner == own))
        if in_the_past:
            owner = view(self.columns.latest_owner)
            shown &= (owner == SHARED) | (owner == own)
        return shown

    def matching(self, mask: Mask, where: Filter) -> Mask:
        """Narrow a mask by a filter, but for its metadata and key prefix, which Fields has."""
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
                    mask = mask & (view(columns.note) != NOT_A_NOTE)
                case "unreviewed":
                    mask = mask & (view(columns.note) == UNREVIEWED_NOTE)
                case "valid_at":
                    mask = mask & (view(columns.true_from) <= value)
                    mask = self.not_ended(mask, value)
        return mask

    def with_visibility(self, mask: Mask, visibility: Visibility) -> Mask:
        """Narrow a mask to the private memories, or to the shared ones."""
        is_shared: Mask = view(self.columns.owner) == SHARED
        return mask & (~is_shared if visibility == VISIBILITY_PRIVATE else is_shared)

    def last_of_sessions(self, mask: Mask, owner: str) -> Mask:
        """Keep, for each session, the last written of this owner's private memories."""
        sessions = view(self.columns.session)
        is_own = view(self.columns.owner) == self.summary.owners.get(owner, -1)
        positions = np.flatnonzero(mask & is_own & (sessions > 0))
        latest_first = positions[np.argsort(-view(self.columns.id)[positions])]
        _, first_of_each = np.unique(sessions[latest_first], return_index=True)
        last = np.zeros(len(self), np.bool_)
        last[latest_first[first_of_each]] = True
        return last

    def not_ended(self, mask: Mask, time: int) -> Mask:
        """Narrow a mask to what had not stopped being true by a time."""
        return mask & (view(self.columns.true_until) > time) if self.summary.any_ended else mask

    def _tagged(self, tags: set[str], any_will_do: bool) -> Mask:
        """Mark the positions that have all of these tags, or any."""
        hits = np.zeros(len(self), np.int8)
        for number, tag in enumerate(tags):
            if number == 0 or any_will_do:
                hits[self.tags.positions(tag)] = 1
            else:
                hits[self.tags.positions(tag)] += 1
        if any_will_do or len(tags) == 1:
            return hits.view(np.bool_)
        return np.equal(hits, len(tags))

    def size_bytes(self) -> int:
        columns = (*vars(self.columns).values(), *vars(self.deletions).values())
        return sum(map(size_bytes, columns))

    def dump(self) -> State:
        return {
            "columns": vars(self.columns),
            "deletions": vars(self.deletions),
            "summary": vars(self.summary),
            "tags": self.tags.dump(),
        }

    def restore(self, state: State) -> Iterator[None]:
        """Take over what `dump` gave, pausing after each tag."""
        self.columns = Columns(**state["columns"])
        self.deletions = Deletions(**state["deletions"])
        self.summary = Summary(**state["summary"])
        yield from self.tags.restore(state["tags"])
