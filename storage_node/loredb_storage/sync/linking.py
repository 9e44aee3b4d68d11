"""Joining a memory's edges with those that it has on another server. The later change wins."""

from typing import NamedTuple

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.edge_kinds import MERGED, SUPERSEDES
from loredb.rpc.messages import altered
from loredb.v1.record_pb2 import Edge
from loredb_storage.disk.format_pb2 import SyncRecord
from loredb_storage.ledger import retraction, supersession
from loredb_storage.ledger.merge import END
from loredb_storage.ledger.view import Version
from loredb_storage.sync import crossings, storing
from loredb_storage.sync.offering import is_carried
from loredb_storage.sync.parts import DELETION
from loredb_storage.sync.people import Courier
from loredb_storage.sync.tracking import Tracker, link_number


class Linked(NamedTuple):
    """What joining a memory's edges has found."""

    lacks_target: bool
    is_ahead: bool


def join_links(tracker: Tracker, record: SyncRecord, there: SyncState, courier: Courier) -> Linked:
    """Take in the edges that the other server changed later, if the memory is live here."""
    transaction = tracker.transaction
    lacks_target = False
    wins_here = False
    times_there = {}
    for link in there.links:
        target_id = tracker.id_of(link.target)
        target = transaction.latest(target_id)
        if target is None or not is_carried(target, courier):
            is_removed = target is None and tracker.find(link.target) is not None
            lacks_target |= not is_removed
            continue
        edge = altered(link.edge, from_id=record.id, to_id=target_id)
        times_there[link_number(edge)] = link.time
        if target_id != record.id:
            if not there.memory.deleted:
                _settle_opposite(tracker, record, edge, link.time, courier.caller)
            _join_edge(tracker, record, edge, link.time, courier)
            wins_here |= _outranks(tracker, record, edge, link.time)
    tracker.refresh(record)
    tracker.save(record)
    has_later = any(stamp.time > times_there.get(each, 0) for each, stamp in record.links.items())
    return Linked(lacks_target, is_ahead=has_later or wins_here)


def _join_edge(
    tracker: Tracker, record: SyncRecord, edge: Edge, time: int, courier: Courier
) -> None:
    transaction = tracker.transaction
    source = tracker.latest(record)
    if source is None or source.row.memory.deleted:
        return
    here = transaction.last_change(source, edge.to_id, edge.kind)
    if here is None and edge.removed:
        return
    if here and _rank(here, record.links[link_number(edge)].time) >= _rank(edge, time):
        return
    edge.by_teammate |= not courier.caller.controls(source.content.author)
    is_same = here is not None and _rank(here, time) == _rank(edge, time)
    if not is_same:
        if source.row.edges >= limits.MAX_EDGES:
            return
        transaction.link(source, edge)
        _retract_replaced(tracker, source, edge)
    tracker.adopt_link(record, edge, time)


def _outranks(tracker: Tracker, record: SyncRecord, edge: Edge, time: int) -> bool:
    """Say whether this server's last change to an edge wins over another server's."""
    source = tracker.latest(record)
    stamp = record.links.get(link_number(edge))
    if source is None or stamp is None:
        return False
    here = tracker.transaction.last_change(source, edge.to_id, edge.kind)
    return here is not None and _rank(here, stamp.time) > _rank(edge, time)


def _rank(edge: Edge, time: int) -> tuple[int, bool, bytes]:
    """Order the changes to one edge, in the same way on every server."""
    if edge.removed:
        return time, True, b""
    return time, False, altered(edge, from_id=0, to_id=0, by_teammate=False).SerializeToString()


def _retract_replaced(tracker: Tracker, source: Version, edge: Edge) -> None:
    """End the turns behind a note that was replaced elsewhere, where some of them are unknown."""
    if edge.kind != SUPERSEDES or edge.removed or edge.rewords:
        return
    old = tracker.transaction.latest(edge.to_id)
    if old and supersession.may_end(source.content, old.content):
        retraction.retract(tracker.transaction, old)


def _settle_opposite(
    tracker: Tracker, record: SyncRecord, edge: Edge, time: int, caller: Caller
) -> None:
    """If each of two memories has replaced the other somewhere, let the later decision hold.

    Joined part by part, both would go.
    """
    transaction = tracker.transaction
    if edge.removed or edge.kind not in (SUPERSEDES, MERGED):
        return
    other = tracker.record_of(edge.to_id)
    version = transaction.latest(edge.to_id)
    known = record.links.get(link_number(edge))
    if other is None or version is None or (known and known.time >= time):
        return
    if not transaction.has_edge(version, record.id, edge.kind):
        return
    opposite_time = other.links[link_number(Edge(to_id=record.id, kind=edge.kind))].time
    now = max(transaction.now, time + 1, opposite_time + 1)
    if (time, record.uid) > (opposite_time, other.uid):
        _keep_standing(tracker, record, edge.kind, now, caller)
        if not version.row.memory.deleted:
            transaction.unlink(version, record.id, edge.kind)
    else:
        _keep_standing(tracker, other, edge.kind, now, caller)
        _join_removal(tracker, record, edge, now)


def _keep_standing(
    tracker: Tracker, record: SyncRecord, kind: str, time: int, caller: Caller
) -> None:
    """Take back a memory's retirement or archiving, also one that has yet to come here."""
    tracker.refresh(record)
    state = tracker.state_of(record)
    if kind == SUPERSEDES:
        state.memory.ClearField("ended_at")
    elif state.memory.archived:
        state.memory.deleted = False
    record.level_with = 0
    rival = storing.store(tracker, record, state)
    latest = tracker.latest(record)
    assert latest is not None
    retraction.reinstate(tracker.transaction, latest)
    tracker.date_part(record, END if kind == SUPERSEDES else DELETION, time)
    if rival:
        crossings.settle_rivals(tracker, record, rival, caller)


def _join_removal(tracker: Tracker, record: SyncRecord, edge: Edge, time: int) -> None:
    """Store the removal of an edge that has only just come, so that the removal travels back."""
    source = tracker.latest(record)
    if source and not source.row.memory.deleted and source.row.edges < limits.MAX_EDGES:
        removal = Edge(from_id=edge.from_id, to_id=edge.to_id, kind=edge.kind, removed=True)
        tracker.transaction.link(source, removal)
        tracker.adopt_link(record, removal, time)
