"""Finding notes, and reading their metadata. Any writer can set that, so no type is trusted."""

import time
from dataclasses import dataclass
from typing import Self

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_BATCH
from loredb_agent.config.identity import personal_namespace
from loredb_cli.invocation.session import Session
from loredb_client import Client
from loredb_client.results import Json


@dataclass(frozen=True)
class Reader:
    """One person, and the two namespaces that hold their notes."""

    client: Client
    user: str
    project: str | None  # None outside a project, where the token decides
    personal: str  # empty if they have none

    @classmethod
    def of(cls, session: Session) -> Self:
        """Ask the server who a session's user is."""
        whoami = session.client.call("whoami")
        personal = personal_namespace(session.settings, whoami)
        return cls(session.client, whoami["user"], session.home, personal)

    def notes(self, conditions: Json) -> list[Json]:
        """List the current notes whose metadata meets the conditions, oldest first.

        An admin's token sees other people's private notes too. Those are left out.
        """
        found = self._list(self.project, conditions)
        if self.personal and self.project not in (None, self.personal):
            found += self._list(self.personal, conditions)
        notes = [
            note
            for note in found
            if not has_ended(note) and (self.wrote(note) or not is_private(note))
        ]
        return sorted(notes, key=lambda note: (note["created"], note["id"]))

    def get(self, namespace: str | None, **which: object) -> Json | None:
        """Read a memory by `id` or `key`. Give None if this person cannot see one."""
        try:
            record: Json = self.client.call("get", namespace=namespace, **which)["record"]
        except LoreError as error:
            if error.code is Code.NOT_FOUND:
                return None
            raise
        return record

    def wrote(self, note: Json) -> bool:
        """Say whether this person is a note's author."""
        return bool(note.get("author", "") == self.user)

    def is_personal(self, note: Json) -> bool:
        """Say whether a note is in this person's own namespace."""
        return bool(self.personal) and namespace_of(note) == self.personal

    def _list(self, namespace: str | None, conditions: Json) -> list[Json]:
        notes: list[Json] = []
        cursor = ""
        while True:
            page = self.client.call(
                "list_memories",
                namespace=namespace,
                notes=True,
                metadata=conditions,
                limit=MAX_BATCH,
                cursor=cursor,
            )
            notes += page["records"]
            cursor = page["cursor"]
            if not cursor:
                return notes


def details_of(note: Json) -> Json:
    """Give `metadata.note`."""
    details = note.get("metadata", {}).get("note")
    return details if isinstance(details, dict) else {}


def count_in(note: Json, field: str) -> int:
    """Give one of the counts in `metadata.note`, or zero."""
    count = details_of(note).get(field)
    return max(count, 0) if type(count) is int else 0


def namespace_of(note: Json) -> str:
    """Give a note's namespace, which is empty for the default one."""
    return str(note.get("agent_id", ""))


def is_private(memory: Json) -> bool:
    """Say whether a memory is hidden from teammates."""
    return bool(memory["visibility"] == "private")


def has_ended(note: Json) -> bool:
    """Say whether a note has stopped being true, as when another has replaced it."""
    return "ended_at" in note and note["ended_at"] <= now_ms()


def now_ms() -> int:
    """Give the time in Unix milliseconds."""
    return time.time_ns() // 1_000_000
