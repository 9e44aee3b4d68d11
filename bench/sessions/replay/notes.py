"""The notes that a replay makes, as the server's admin sees them."""

import time
from collections.abc import Iterator

from bench.sessions.replay.product import Product
from loredb_client import Memory
from loredb_client.results import Json

NOTE_TYPES = ("semantic", "procedural")
MAX_CONFLICTS = 500
MAX_CURATION_CYCLES = 50


class NoteTracker:
    """Follows the server's changes, to learn of every note and of the sessions that wrote it."""

    def __init__(self, product: Product) -> None:
        self._product = product
        self._positions: dict[str, str] = {}  # in each namespace's changes
        self._texts: dict[int, str] = {}  # each note's latest, by id
        self._sessions: dict[int, list[str]] = {}
        self.left_out: set[int] = set()  # the ids of notes that the replay did not make

    @property
    def notes_made(self) -> int:
        """How many notes there have been, with those since merged, retired or deleted."""
        return len(self._texts)

    def catch_up(self, session: str) -> None:
        """Put each note that was made or reworded since the last call down to a session."""
        for namespace in self._product.namespaces:
            for memory in self._newly_written(namespace):
                if self._is_note(memory) and self._texts.get(memory.id) != memory.data:
                    self._texts[memory.id] = memory.data
                    self._sessions.setdefault(memory.id, []).append(session)

    def curate(self) -> None:
        """Run curation until it has examined everything."""
        with self._product.client() as admin:
            for namespace in self._product.namespaces:
                for _ in range(MAX_CURATION_CYCLES):
                    if not admin.call("curate", namespace=namespace)["examined"]:
                        break
        self._product.wait_until_embedded()

    def live_notes(self) -> list[Json]:
        """List the notes that still stand."""
        return [
            {
                "id": memory.id,
                "text": memory.data,
                "type": memory.type,
                "namespace": memory.namespace,
                "author": memory.author,
                "visibility": memory.visibility,
                "importance": memory.importance,
                "metadata": memory.metadata,
                "session_id": memory.session_id,
                "sessions": self._sessions.get(memory.id, []),
            }
            for namespace in self._product.namespaces
            for memory in self._still_valid(namespace)
            if self._is_note(memory)
        ]

    def conflicts(self) -> tuple[list[Json], int]:
        """Give the conflicts that the server lists, and how many it says there are."""
        pairs = []
        total = 0
        with self._product.client() as admin:
            for namespace in self._product.namespaces:
                reply = admin.call("conflicts", namespace=namespace, limit=MAX_CONFLICTS)
                total += reply["total"]
                for pair in reply["conflicts"]:
                    if self.left_out & {pair["older"]["id"], pair["newer"]["id"]}:
                        total -= 1
                    else:
                        pairs.append({side: pair[side]["data"] for side in ("older", "newer")})
        return pairs, total

    def _is_note(self, memory: Memory) -> bool:
        return memory.type in NOTE_TYPES and memory.id not in self.left_out

    def _newly_written(self, namespace: str) -> Iterator[Memory]:
        with self._product.client() as admin:
            while True:
                if position := self._positions.get(namespace):
                    page = admin.changes(namespace=namespace, after=position)
                else:
                    page = admin.changes(namespace=namespace, since=0)
                self._positions[namespace] = page.position
                yield from (change.record for change in page.changes if change.record)
                if not page.has_more:
                    return

    def _still_valid(self, namespace: str) -> Iterator[Memory]:
        now_ms = time.time_ns() // 1_000_000
        cursor = ""
        with self._product.client() as admin:
            while True:
                page = admin.list_memories(namespace=namespace, cursor=cursor, limit=1000)
                for memory in page.records:
                    if memory.ended_at is None or memory.ended_at > now_ms:
                        yield memory
                cursor = page.cursor
                if not cursor:
                    return
