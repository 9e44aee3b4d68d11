"""What a change in the audit trail did to its memory, told by comparing two versions."""

from collections.abc import Iterable

from loredb.model.access import Caller
from loredb.model.documents import document_of
from loredb.model.memories import owner_of
from loredb.model.notes import details_of, is_note
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Memory
from loredb.v1.safety_pb2 import AuditTarget
from loredb_storage.disk.format_pb2 import Change
from loredb_storage.ledger.view import Version, View

MAX_TARGETS = 3
TEXT_CHARS = 160


def targets_of(view: View, changes: Iterable[Change], caller: Caller) -> list[AuditTarget]:
    """Describe the first few memories that these changes concern, each by its first change."""
    firsts: dict[int, Change] = {}
    for change in changes:
        firsts.setdefault(change.id, change)
        if len(firsts) == MAX_TARGETS:
            break
    return list(filter(None, (_target(view, change, caller) for change in firsts.values())))


def _target(view: View, change: Change, caller: Caller) -> AuditTarget | None:
    """Describe the version that a change wrote, unless that has been removed."""
    collection = view.collection(change.collection)
    version = view.at(collection, change.row) if collection else None
    latest = view.latest(change.id)
    if version is None or latest is None:
        return None
    target = AuditTarget(id=change.id, kind=_kind(version.content))
    # An admin may read private memories, but should not come across them in passing.
    if {owner_of(version.content), owner_of(latest.content)} <= {None, caller.user}:
        target.text = version.content.data[:TEXT_CHARS]
    if before := view.previous(version):
        target.changes.extend(_changes(before, version))
    return target


def _kind(memory: Memory) -> str:
    if memory.type == MEMORY_TYPE_EPISODIC:
        return "episode"
    if document_of(memory):
        return "section"
    return "note" if is_note(memory) else "memory"


def _changes(before: Version, after: Version) -> list[str]:
    """Name the differences between two versions, the most telling first."""
    old = before.content
    new = after.content
    old_details = details_of(old)
    new_details = details_of(new)
    happened = {
        "restored": before.row.memory.deleted and not after.row.memory.deleted,
        "archived": after.row.memory.archived,
        "edited": old.data != new.data,
        "shared": owner_of(old) is not None and owner_of(new) is None,
        "hidden": owner_of(old) is None and owner_of(new) is not None,
        "pinned": new.pinned and not old.pinned,
        "unpinned": old.pinned and not new.pinned,
        "ended": new.HasField("ended_at") and not old.HasField("ended_at"),
        "resumed": old.HasField("ended_at") and not new.HasField("ended_at"),
        "tagged": old.tags != new.tags,
        "reviewed": new_details.get("reviewed") not in (None, old_details.get("reviewed")),
        "supported": new_details.get("support") not in (None, old_details.get("support")),
        "rated": (old.helpful, old.unhelpful) != (new.helpful, new.unhelpful),
    }
    return [name for name, has_happened in happened.items() if has_happened]
