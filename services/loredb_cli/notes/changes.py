"""What a reviewer can do to a note, and how each is undone.

Every change names the version that the reviewer saw, so it fails with CONFLICT if there is a newer.
"""

from collections.abc import Callable
from typing import NamedTuple

from loredb.model.errors import LoreError
from loredb_cli.notes.reader import Reader, details_of, is_private, namespace_of, now_ms
from loredb_client.results import Json

_MOVED_FIELDS = ("type", "data", "tags", "source", "session_id", "confidence", "pinned")


class Change(NamedTuple):
    """Something that was done to a note, and the way back."""

    note: Json  # as it is now
    undo: Callable[[Json], Json]  # is given the note as it is then, and gives it as restored


def approve(reader: Reader, note: Json, **fields: object) -> Change:
    """Mark a note as reviewed, and set any other fields."""
    fields["metadata"] = _marked_as_reviewed(reader, note)
    as_it_was = {"pinned": False} | note  # a reply leaves out `pinned` when it is false
    before = {name: as_it_was[name] for name in fields}
    changed = _update(reader, note, **fields)
    return Change(changed, lambda current: _update(reader, current, **before))


def drop(reader: Reader, note: Json) -> Change:
    """Delete a note."""
    _delete(reader, note)
    return Change(note, lambda _: _bring_back(reader, note))


def can_share(reader: Reader, note: Json) -> bool:
    """Say whether a note is the reader's own, unseen by the team, and has a team to go to."""
    if reader.is_personal(note):
        return reader.wrote(note) and reader.project not in (None, reader.personal)
    return reader.wrote(note) and is_private(note)


def share(reader: Reader, note: Json) -> Change:
    """Let the team see a note. Nobody else reads a personal namespace, so one there is moved."""
    if not reader.is_personal(note):
        return approve(reader, note, visibility="shared")

    # No transaction spans two namespaces. In this order, a failure neither loses the note nor
    # shows the team a text that has since been changed.
    copy = reader.client.call(
        "insert",
        namespace=reader.project,
        visibility="private",
        metadata=note["metadata"],
        importance=note["importance"] or None,  # one that is unset reads as zero
        occurred_at=note.get("occurred_at", note["created"]),
        **{name: note[name] for name in _MOVED_FIELDS if name in note},
    )["record"]
    try:
        _delete(reader, note)
    except LoreError:
        if reader.get(namespace_of(note), id=note["id"]):
            _delete(reader, copy)
        raise

    def move_back(current: Json) -> Json:
        hidden = _update(reader, current, visibility="private")
        restored = _bring_back(reader, note)
        _delete(reader, hidden)
        return restored

    return Change(approve(reader, copy, visibility="shared").note, move_back)


def _marked_as_reviewed(reader: Reader, note: Json) -> Json:
    reviewed = {"user": reader.user, "time": now_ms()}
    metadata: Json = note.get("metadata", {})
    return metadata | {"note": details_of(note) | {"reviewed": reviewed}}


def _update(reader: Reader, note: Json, **fields: object) -> Json:
    record: Json = reader.client.call("update", **_at_its_version(note), **fields)["record"]
    return record


def _delete(reader: Reader, note: Json) -> None:
    reader.client.call("delete", **_at_its_version(note))


def _bring_back(reader: Reader, note: Json) -> Json:
    record: Json = reader.client.call("undo", namespace=namespace_of(note), id=note["id"])["record"]
    return record


def _at_its_version(note: Json) -> Json:
    return {"namespace": namespace_of(note), "id": note["id"], "expected_version": note["version"]}
