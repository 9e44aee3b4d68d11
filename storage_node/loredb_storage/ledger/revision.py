"""Giving a memory new content. Updates, keyed inserts and imports all come through here.

A memory's author never changes, and only the author and admins make the changes that would keep
the author from putting it back as it was.
"""

from collections.abc import Iterable

import orjson

from loredb.model.access import Caller
from loredb.model.errors import Code, refused
from loredb.model.memories import owner_of
from loredb.model.notes import details_of, metadata_of
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Memory
from loredb_storage.ledger import deletion, privacy, retraction, reversion, supersession
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version


def require_rights(caller: Caller, old: Memory, new: Memory) -> None:
    """Refuse a change that is for the memory's author to make."""
    if caller.controls(old.author):
        return
    reserved = {
        "visibility": (owner_of(old) is None) != (owner_of(new) is None),
        "key": old.key != new.key,
        "type": new.type == MEMORY_TYPE_EPISODIC and old.type != new.type,  # it could not be edited
    }
    for field, is_changed in reserved.items():
        if is_changed:
            raise refused(Code.FORBIDDEN, field, "only the author or an admin may change it")


def is_vacated(holder: Version, author: str, now: int) -> bool:
    """Say whether a write to the holder's key makes a new memory, as another's has let it go."""
    return holder.content.author != author and not holder.is_live(now)


def revise(
    transaction: Transaction,
    old: Version,
    content: Memory,
    vectors: bytes,
    writer: str,
    *,
    keeps_conflicts: bool = False,
) -> Version:
    """Store the next version, in which `writer` has written any new text, and what follows.

    `keeps_conflicts` is for an edit from another server, whose writer may not have seen them.
    """
    is_rewritten = content.data != old.content.data
    content.author = old.content.author
    if not is_rewritten:
        content.rewritten_by = old.content.rewritten_by
    elif writer == content.author:
        content.rewritten_by = ""
    else:
        content.rewritten_by = writer
    if is_rewritten:
        _drop_stale_review(content, old.content)
    version = transaction.put(old.collection, content, vectors, old)

    if old.row.memory.deleted:
        supersession.resume(transaction, version)
    if owner_of(old.content) is None and owner_of(content) is not None:
        privacy.hide_copies(transaction, version)
        supersession.release(transaction, version)
    if is_rewritten and not old.collection.name:  # only the default collection has notes
        retraction.retract(transaction, old, edited_at=version.row.memory.updated)
        if not keeps_conflicts:
            deletion.clear_conflicts(transaction, version)
            reversion.restore(transaction, version)
    return transaction.current(version)


def drop_false_support(note: Memory, caller: Caller, predecessors: Iterable[Version]) -> None:
    """Take out of a note's metadata any user whom its writer newly names as having said it."""
    if caller.admin or not note.metadata:
        return
    known = {"", caller.user}
    for predecessor in predecessors:
        known |= {predecessor.content.author, *_supporters(predecessor.content)}
    if _supporters(note) <= known:
        return
    metadata = metadata_of(note)
    details = metadata["note"]
    details["people"] = [each for each in _listed(details, "people") if str(each) in known]
    details["support"] = [each for each in _listed(details, "support") if _user_of(each) in known]
    note.metadata = orjson.dumps(metadata).decode()


def _drop_stale_review(note: Memory, before: Memory) -> None:
    """Send a rewritten note back to review, unless this very write marks it as reviewed."""
    details = details_of(note) if '"reviewed"' in note.metadata else {}
    if "reviewed" in details and details["reviewed"] == details_of(before).get("reviewed"):
        metadata = metadata_of(note)
        del metadata["note"]["reviewed"]
        note.metadata = orjson.dumps(metadata).decode()


def _supporters(note: Memory) -> set[str]:
    details = details_of(note)
    names = {*map(str, _listed(details, "people")), *map(_user_of, _listed(details, "support"))}
    return names - {""}


def _listed(details: dict[str, object], name: str) -> list[object]:
    value = details.get(name)
    return value if isinstance(value, list) else []


def _user_of(support: object) -> str:
    return str(support.get("user", "")) if isinstance(support, dict) else ""
