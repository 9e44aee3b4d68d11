"""Taking rows out of a collection for good: for retention, erasure and `trim_history`."""

from copy import copy

from loredb.model.memories import owner_of
from loredb.v1.record_pb2 import Edge
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Change, CollectionState
from loredb_storage.ledger import sync_records
from loredb_storage.ledger.transaction import Transaction, content_size, count_live
from loredb_storage.ledger.view import Version


def remove_memory(transaction: Transaction, latest: Version, kind: Change.Kind) -> None:
    """Take out a memory with its whole history."""
    number = latest.collection.number
    content = latest.content
    versions = list(transaction.back_from(latest))
    doomed = [keys.head(content.id), keys.item(number, keys.USAGE, content.id)]
    doomed += _row_keys(versions)
    doomed += _edge_keys(transaction, latest)
    # The digest of a session's key stays, so that capturing it again does not bring it back.
    if not content.session_id:
        for key, owner in {(each.content.key, owner_of(each.content)) for each in versions}:
            place = transaction.key_place(number, key, owner)
            if transaction.get(place) == keys.ID.pack(content.id):
                doomed.append(place)
    transaction.changes |= dict.fromkeys(doomed)
    if kind == Change.KIND_ERASE:
        sync_records.note_erasure(transaction, latest)

    state = transaction.state(latest.collection)
    if latest.row.memory.deleted:
        state.tombstones -= 1
        _count_removed(state, versions)
    else:
        count_live(state, latest.row, -1)
        _count_removed(state, versions, live_row=latest.row.content_row)
    state.last_removed_row = max(state.last_removed_row, latest.row_number)
    if kind == Change.KIND_RETIRE:
        state.complete_from = max(state.complete_from, latest.row.memory.updated)
    owners = {owner_of(each.content) for each in versions}
    is_trimmed = versions[-1].row.memory.version > 1
    transaction.entry.changes.add(
        kind=kind,
        collection=number,
        id=content.id,
        owner=owner_of(content),
        had_other_readers=len(owners) > 1 or is_trimmed,
    )


def trim_history(transaction: Transaction, latest: Version) -> None:
    """Take out the versions before the last committed content, which readers may be at.

    Those from a memory's first edge on stay, as indexes and restores read edges from rows.
    """
    collection = latest.collection
    versions = transaction.back_from(latest)
    oldest_kept = next(filter(_may_begin_history, versions), None)
    trimmed = list(versions)  # those that come after it, going back
    if oldest_kept is None or not trimmed:
        return
    row = copy(oldest_kept.row)
    row.previous_row = 0
    row.ended_row = 0
    transaction.changes |= dict.fromkeys(_row_keys(trimmed))
    place = keys.item(collection.number, keys.ROWS, oldest_kept.row_number)
    transaction.changes[place] = row.SerializeToString()
    _count_removed(transaction.state(collection), trimmed)
    logged = reversed(transaction.entry.changes)
    next(each for each in logged if each.id == latest.content.id).trims_history = True


def _may_begin_history(version: Version) -> bool:
    has_content = version.row.content_row == version.row_number
    is_committed = version.row_number <= version.collection.committed_rows
    return has_content and is_committed and not version.row.edges


def _row_keys(versions: list[Version]) -> list[bytes]:
    """List the keys of these versions' rows and vectors."""
    return [
        keys.item(version.collection.number, kind, version.row_number)
        for version in versions
        for kind in (keys.ROWS, keys.VECTORS, keys.MODEL_VECTORS)
    ]


def _edge_keys(transaction: Transaction, source: Version) -> list[bytes]:
    """List both keys of every change to a memory's outgoing edges, stored or staged."""
    number = source.collection.number
    from_id = source.content.id
    prefix = keys.item(number, keys.EDGES_OUT, from_id)
    changes = dict(transaction.database.scan(prefix))
    if from_id in transaction.staged_edges:
        staged = transaction.changes.items()
        changes |= {key: value for key, value in staged if value and key.startswith(prefix)}
    found = []
    for key, value in changes.items():
        to_id = Edge.FromString(value).to_id
        found += [key, keys.edge_in(number, to_id, from_id, keys.version_of(key))]
    return found


def _count_removed(state: CollectionState, versions: list[Version], live_row: int = 0) -> None:
    """Account for removed versions. The content in `live_row` was never counted as history."""
    state.removed_rows += len(versions)
    size = sum(
        content_size(version.row)
        for version in versions
        if version.row.content_row == version.row_number and version.row_number != live_row
    )
    state.history_bytes = max(state.history_bytes - size, 0)  # 0.1.0 did not count its own
