"""What one caller is given of a memory, to take to another server."""

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model.memories import owner_of
from loredb.rpc.messages import altered
from loredb_storage.disk.format_pb2 import SyncRecord
from loredb_storage.ledger.merge import VISIBILITY
from loredb_storage.ledger.view import Version
from loredb_storage.sync.parts import number_of
from loredb_storage.sync.people import Courier
from loredb_storage.sync.tracking import Tracker, link_number


def is_carried(version: Version | None, courier: Courier) -> bool:
    """Say whether a memory's content travels. What curation derives, each server makes itself."""
    if version is None or version.content.derived_by:
        return False
    return courier.carries(version.content.author, owner_of(version.content) is not None)


def offer(tracker: Tracker, record: SyncRecord, courier: Courier) -> SyncState | None:
    """Give a memory's state, or None if the courier is not to know of it."""
    is_open = courier.carries(record.author, record.is_private) and not record.is_withdrawn
    if not (is_open or record.was_shared):
        return None
    if record.is_erased:
        return SyncState(
            fate=SyncState.FATE_ERASED, was_shared=record.was_shared, was_chosen=record.was_chosen
        )
    if not is_open:
        number = number_of(VISIBILITY)
        hidden = record.parts.get(number, SyncRecord.Stamp())
        text = SyncState.Text(clock=record.text.clock)
        return SyncState(fate=SyncState.FATE_WITHDRAWN, text=text, times={number: hidden.time})
    state = tracker.state_of(record)
    latest = tracker.latest(record)
    if latest is None:
        return state
    if not is_carried(latest, courier):
        return None
    for edge in tracker.last_edge_changes(latest):
        if is_carried(tracker.transaction.latest(edge.to_id), courier):
            state.links.add(
                target=tracker.uid_of(edge.to_id),
                edge=altered(edge, from_id=0, to_id=0),
                time=record.links[link_number(edge)].time,
            )
    return state
