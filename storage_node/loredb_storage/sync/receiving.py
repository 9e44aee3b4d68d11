"""Taking in another server's states, under the rules that hold for any write of the caller's."""

from collections.abc import Callable
from copy import copy
from datetime import UTC, datetime
from functools import cache, partial
from itertools import islice

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model.edge_kinds import MERGED, SUPERSEDES
from loredb.model.errors import Code, LoreError, refused
from loredb.model.limits import MAX_WRITE_GROWTH_BYTES
from loredb.model.memories import owner_of
from loredb.model.vectors import check_width
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, VISIBILITY_PRIVATE, Memory
from loredb.v1.sync_pb2 import SyncWriteRequest, SyncWriteResponse
from loredb_storage.disk.format_pb2 import SyncRecord
from loredb_storage.ledger import revision, sync_records
from loredb_storage.ledger.catalog import require_public
from loredb_storage.ledger.erased_sessions import last_purge
from loredb_storage.ledger.merge import VISIBILITY
from loredb_storage.ledger.quotas import check_history_quota, check_quotas
from loredb_storage.ledger.replay import FIXED_IN_AN_EPISODE
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version, is_visible
from loredb_storage.sync import crossings, joining, storing
from loredb_storage.sync.joining import time_of
from loredb_storage.sync.linking import join_links
from loredb_storage.sync.offering import is_carried
from loredb_storage.sync.parts import DELETION, number_of, parts_of
from loredb_storage.sync.people import Courier
from loredb_storage.sync.tracking import MAX_VERSIONS_READ, Tracker

TOMBSTONE_BYTES = 64  # what the erasure of a memory that was never here counts for in quotas
_KEY = ("key", "")
_RESERVED = (VISIBILITY, _KEY, ("type", ""))

Result = SyncWriteResponse.Result


class PurgedError(LoreError):
    """A memory is from before the namespace was purged, which refuses the whole call."""


async def receive(
    transaction: Transaction, request: SyncWriteRequest, courier: Courier
) -> list[Result]:
    """Stage every item within the limits of a write, and give their results in order."""
    purged_at = cache(partial(last_purge, transaction, request.namespace))
    trackers: dict[str, Tracker] = {}
    arrivals = []
    for item in request.items:
        if item.collection not in trackers:
            require_public(item.collection)
            collection = transaction.open_collection(request.namespace, item.collection)
            if collection.number in transaction.created:
                transaction.state(collection)  # so that it is stored, even if it gets no row
            trackers[item.collection] = Tracker(transaction, collection)
        uid = bytes.fromhex(item.uid)
        state = SyncState.FromString(item.state)
        purge = None if request.refill else purged_at
        arrivals.append(_Arrival(trackers[item.collection], uid, state, courier, purge))
    pacer = Pacer()
    most_bytes = MAX_WRITE_GROWTH_BYTES + request.ByteSize()
    # Those that let a key go come before those that may take it, and edges come after both ends.
    for arrival in sorted(arrivals, key=lambda each: each.may_take_a_key):
        arrival.stage_content()
        if transaction.content_bytes > most_bytes and len(arrivals) > 1:
            rule = f"a write may store {MAX_WRITE_GROWTH_BYTES} bytes more than it sends"
            raise LoreError(Code.PAYLOAD_TOO_LARGE, f"{rule}: split it")
        await pacer.yield_if_due()
    for arrival in arrivals:
        arrival.stage_links()
        await pacer.yield_if_due()
    check_quotas(transaction, courier.caller)
    if not all(arrival.only_withdraws for arrival in arrivals):
        check_history_quota(transaction, courier.caller)
    return [arrival.result for arrival in arrivals]


class _Arrival:
    """One memory's state on its way in. What refuses it does so before anything is staged."""

    def __init__(
        self,
        tracker: Tracker,
        uid: bytes,
        there: SyncState,
        courier: Courier,
        purged_at: Callable[[], int] | None,
    ) -> None:
        self._tracker = tracker
        self._transaction = tracker.transaction
        self._uid = uid
        self._there = there
        self._courier = courier
        self._caller = courier.caller
        self._purged_at = purged_at
        self._joined: SyncRecord | None = None  # once its content has been joined
        self.result = Result(outcome="unchanged")
        self.only_withdraws = True  # it has staged nothing but hiding and deleting

    @property
    def may_take_a_key(self) -> bool:
        return bool(self._there.memory.key) and not self._there.memory.deleted

    def stage_content(self) -> None:
        """Join all but the edges."""
        try:
            self._stage(self._tracker.find(self._uid))
        except LoreError as error:
            if error.code is Code.INTERNAL or isinstance(error, PurgedError):
                raise
            self.result.outcome = "refused"
            self.result.reason = error.message
        finally:
            self._transaction.editor = self._caller.user

    def stage_links(self) -> None:
        """Join the edges, and find out whether the sender now has all that this server has."""
        record = self._joined
        if record is None:
            return
        tracker = self._tracker
        result = self.result
        tracker.refresh(record)
        row = record.row
        self._transaction.editor = self._there.memory.editor
        linked = join_links(tracker, record, self._there, self._courier)
        self._transaction.editor = self._caller.user
        if record.row != row:
            self.only_withdraws = False
            if result.outcome == "unchanged":
                result.outcome = "changed"
        result.lacks_target = linked.lacks_target
        result.is_ahead = linked.is_ahead or joining.has_more(tracker.state_of(record), self._there)
        record.level_with = 0 if result.is_ahead else self._courier.link
        tracker.save(record)

    def _stage(self, record: SyncRecord | None) -> None:
        there = self._there
        if record is None or self._is_hearsay(record):
            self._stage_unknown(record)
            return
        latest = self._transaction.latest_or_archived(record.id)
        is_hidden = record.is_private and not self._caller.controls(record.author)
        if record.is_erased or is_hidden:
            is_known_there = there.fate in (SyncState.FATE_ERASED, SyncState.FATE_WITHDRAWN)
            self.result.is_ahead = record.was_shared or not is_hidden
            self.result.is_ahead &= not is_known_there
            return
        self.result.id = record.id if latest else 0
        is_private_there = owner_of(there.memory) is not None
        may_be_private = self._courier.carries(record.author, is_private=True)
        if there.fate == SyncState.FATE_ERASED:
            self._erase(record, latest)
        elif there.fate == SyncState.FATE_WITHDRAWN or (is_private_there and not may_be_private):
            self._withdraw(record)
        elif there.fate == SyncState.FATE_GONE:
            self._delete(record)
        elif record.is_private and not may_be_private and not self._is_later(record):
            self.result.is_ahead = record.was_shared
        else:
            self._join(record)

    def _is_hearsay(self, record: SyncRecord) -> bool:
        """Say whether a memory is erased only by the word of a user whose it may not be."""
        if not record.is_erased or record.id or record.was_shared:
            return False
        return record.author != self._courier.author_of(self._there)

    def _stage_unknown(self, hearsay: SyncRecord | None) -> None:
        """Stage a memory that this server has never had."""
        there = self._there
        original = self._tracker.find(there.original) if there.original else None
        if original and self._is_hearsay(original):
            original = None
        if there.fate == SyncState.FATE_ERASED or (original and original.is_erased):
            if hearsay and not self._caller.admin:
                return  # the first word stands
            self._remember_erasure(there.was_shared or bool(original and original.was_shared))
            self.result.is_ahead = there.fate != SyncState.FATE_ERASED
            return
        if there.fate != SyncState.FATE_WHOLE:
            return
        self._require_after_purge()
        self._vouch(None)
        memory = there.memory
        if owner_of(memory) is not None:
            if not self._courier.is_one_person:
                raise refused(Code.FORBIDDEN, "visibility", "is private to another user")
            memory.author = self._caller.user
        if original and not self._attribute_to(original):
            original = None
        record = SyncRecord(
            uid=self._uid, created=memory.created, author=memory.author, original=there.original
        )
        self._store(record, there)
        if original:
            crossings.tie(self._tracker, original, record)
        stored = self._tracker.latest(record)
        if stored and not stored.row.memory.deleted:
            self.result.outcome = "added"

    def _join(self, record: SyncRecord) -> None:
        tracker = self._tracker
        latest = tracker.latest(record)
        here = tracker.state_of(record)
        self._vouch(latest)
        if latest is None:
            self._revive(record, here)
            return
        if record.is_withdrawn:
            # Its owner has shared it again. What was written here was written while it was shared.
            here.memory.visibility = self._there.memory.visibility
        if not self._caller.controls(record.author):
            self._keep_reserved_times(here)
        joined = joining.join(here, self._there, tracker.own_copy)
        memory = joined.state.memory
        memory.author = record.author
        self._require_rights(latest, memory)
        if joined.displaced and self._is_anothers_episode(joined.displaced.memory, record):
            raise refused(Code.IMMUTABLE, "data", "an episodic memory cannot be edited")
        self._store(record, joined.state, joined.displaced)
        now_latest = self._transaction.current(latest)
        if now_latest.row.memory.deleted and not latest.row.memory.deleted:
            self.result.outcome = "deleted"
        elif now_latest.row_number != latest.row_number:
            self.result.outcome = "changed"

    def _keep_reserved_times(self, here: SyncState) -> None:
        """Let no teammate date anew a part that is the author's, and so outweigh their change."""
        ours = parts_of(here.memory)
        theirs = parts_of(self._there.memory)
        for name in _RESERVED:
            if ours.get(name) == theirs.get(name):
                self._there.times.pop(number_of(name), None)

    def _revive(self, record: SyncRecord, gone: SyncState) -> None:
        """Bring back what retention has removed, if it has been edited or restored since."""
        there = self._there
        if there.memory.deleted:
            return
        if not record.is_withdrawn and not joining.outlives(there, gone):
            self.result.is_ahead = True
            return
        state = copy(there)
        state.memory.author = record.author
        if not self._caller.controls(record.author):  # nothing is left to compare these with
            if state.memory.type == MEMORY_TYPE_EPISODIC:
                raise refused(Code.FORBIDDEN, "type", "only its author may bring an episode back")
            state.times.pop(number_of(VISIBILITY), None)
            if state.memory.key:
                state.memory.ClearField("key")
                state.times[number_of(_KEY)] += 1
        if not record.is_withdrawn:
            latest_time = max(time_of(there, DELETION), time_of(gone, DELETION) + 1)
            state.times[number_of(DELETION)] = latest_time
        self._store(record, state)
        self.result.outcome = "added"

    def _store(
        self, record: SyncRecord, state: SyncState, displaced: SyncState | None = None
    ) -> None:
        tracker = self._tracker
        self._transaction.editor = self._there.memory.editor
        self.only_withdraws &= not displaced and storing.only_withdraws(tracker, record, state)
        rival = storing.store(tracker, record, state)
        self._joined = record
        self.result.id = record.id
        if displaced:
            self.result.conflict_id = crossings.keep_apart(tracker, record, displaced)
        if rival and (conflict_id := crossings.settle_rivals(tracker, record, rival, self._caller)):
            self.result.conflict_id = conflict_id

    def _delete(self, record: SyncRecord) -> None:
        """Follow a deletion that retention has since removed from the other server."""
        tracker = self._tracker
        latest = tracker.latest(record)
        if latest is None or latest.row.memory.deleted:
            return
        if joining.outlives(tracker.state_of(record), self._there):
            self.result.is_ahead = True
            return
        storing.remove(self._transaction, latest)
        tracker.refresh(record)
        self.result.outcome = "deleted"

    def _withdraw(self, record: SyncRecord) -> None:
        """Hide a memory that its author has made private elsewhere."""
        tracker = self._tracker
        latest = tracker.latest(record)
        if latest is None or record.is_private:
            return
        if not self._is_later(record):
            self.result.is_ahead = True
            return
        state = tracker.state_of(record)
        state.memory.visibility = VISIBILITY_PRIVATE
        state.times[number_of(VISIBILITY)] = time_of(self._there, VISIBILITY)
        revision.require_rights(self._caller, latest.content, state.memory)
        logged = self._transaction.entry.changes
        logged_before = len(logged)
        self._store(record, state)
        self._joined = None
        record.level_with = 0
        tracker.save(record)
        self.result.outcome = "withdrawn"
        has_tokens_off = not self._caller.user
        if has_tokens_off and record.author:
            for memory_id in {change.id for change in logged[logged_before:]}:
                self._put_away(memory_id, record.author)

    def _put_away(self, memory_id: int, owner: str) -> None:
        """Delete a memory if it has just been hidden for its owner, alone or along with another.

        With tokens off everyone is an admin, and would still find it.
        """
        tracker = self._tracker
        version = self._transaction.latest(memory_id)
        if version is None or version.content.derived_by or owner_of(version.content) != owner:
            return
        record = tracker.record_of(memory_id)
        if record is None:
            return
        # Dated now, this would outweigh its owner's having shared it again.
        record.parts[number_of(VISIBILITY)].time = time_of(self._there, VISIBILITY)
        record.is_withdrawn = True
        tracker.save(record)
        if version.row.memory.deleted:
            return
        is_unsent = not joining.has_seen(self._there.text.clock, record.text.clock)
        if is_unsent and record.text.writer == self._caller.user:
            self.result.kept_id = crossings.keep_for_writer(tracker, record)
        self._transaction.delete(version)

    def _erase(self, record: SyncRecord, latest: Version | None) -> None:
        """Delete a memory that was erased elsewhere. Erasing it is SyncErase's, if that may."""
        is_callers = self._caller.controls(record.author)
        if is_callers and self._there.was_chosen:  # no teammate's word widens a later erasure
            record.was_chosen = True
            self._tracker.save(record)
        if latest is None:
            if is_callers:
                sync_records.mark_erased(record)
                self._tracker.save(record)
            return
        self.result.outcome = "erasing"
        if record.is_erased_elsewhere:  # someone may have undone the deletion since
            return
        record.is_erased_elsewhere = True
        self._tracker.save(record)
        if latest.collection is self._tracker.collection and not latest.row.memory.deleted:
            storing.remove(self._transaction, latest)

    def _remember_erasure(self, was_shared: bool) -> None:
        """Keep out a memory that is erased, though it has yet to come here.

        Nothing here says whose it was. So unless the caller is an admin, the record binds only
        them and is given to nobody else, who might have the right to erase it elsewhere.
        """
        was_shared &= self._caller.admin
        self.only_withdraws = False
        record = SyncRecord(
            uid=self._uid,
            author=self._caller.user,
            is_private=not was_shared,
            was_shared=was_shared,
            is_erased=True,
            was_chosen=self._there.was_chosen,
        )
        self._tracker.save(record)
        self._transaction.state(self._tracker.collection).history_bytes += TOMBSTONE_BYTES

    def _is_later(self, record: SyncRecord) -> bool:
        """Say whether the memory was shared or hidden later there than here."""
        here = record.parts.get(number_of(VISIBILITY), SyncRecord.Stamp())
        return time_of(self._there, VISIBILITY) > here.time

    def _vouch(self, latest: Version | None) -> None:
        there = self._there
        check_width(there.memory.embeddings, self._transaction.config.embedding_dim)
        replaced = (
            self._transaction.latest(self._tracker.id_of(link.target))
            for link in there.links
            if link.edge.kind in (SUPERSEDES, MERGED)
        )
        predecessors = [
            each for each in (latest, *replaced) if each and is_visible(each.content, self._caller)
        ]
        self._courier.vouch(there, predecessors)

    def _attribute_to(self, original: SyncRecord) -> bool:
        """Give a displaced text to its original's author, and say whether that could be done.

        It is a version of that memory. Its writer is the caller, unless this server knows better.
        """
        there = self._there
        latest = self._tracker.latest(original)
        may_be_theirs = owner_of(there.memory) in (None, original.author)
        if latest is None or not (is_carried(latest, self._courier) and may_be_theirs):
            return False
        if there.memory.key or (there.memory.type == MEMORY_TYPE_EPISODIC != latest.content.type):
            return False  # no edit of a teammate's could have given it these
        if self._is_anothers_episode(there.memory, original):
            return False
        there.memory.author = original.author
        for version in islice(self._transaction.back_from(latest), MAX_VERSIONS_READ):
            content = version.content
            if content.data == there.memory.data and is_visible(content, self._caller):
                there.text.writer = self._tracker.writer_of(version)
                break
        return True

    def _is_anothers_episode(self, memory: Memory, record: SyncRecord) -> bool:
        """Say whether this would be stored as an episode of someone whom the caller is not."""
        return memory.type == MEMORY_TYPE_EPISODIC and not self._caller.controls(record.author)

    def _require_rights(self, latest: Version, new: Memory) -> None:
        old = latest.content
        revision.require_rights(self._caller, old, new)
        if old.type != MEMORY_TYPE_EPISODIC:
            return
        # Its author can delete it, and write its key again.
        if old.key and self._caller.controls(old.author):
            return
        for field in FIXED_IN_AN_EPISODE:
            if getattr(new, field) != getattr(old, field):
                raise refused(Code.IMMUTABLE, field, "an episodic memory cannot be edited")

    def _require_after_purge(self) -> None:
        purged_at = self._purged_at() if self._purged_at else 0
        if self._there.memory.created < purged_at:
            date = datetime.fromtimestamp(purged_at / 1000, UTC).strftime("%Y-%m-%d %H:%M UTC")
            rule = f"the namespace was purged here on {date}, and these memories are from before"
            raise PurgedError(Code.CONFLICT, rule)
