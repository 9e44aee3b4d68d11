"""A large project for the page to show: a team's sessions, notes, documents and corrections.

The texts are made up. The shares follow real sessions, which yield about one note each.
"""

import subprocess
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from bench.datasets.statements import BATCH, statements
from bench.harness.deployment import LOREDB, Deployment, clean_environment
from bench.harness.waiting import wait_until_embedded
from loredb.model.limits import DAY_MS
from loredb.model.note_kinds import KINDS
from loredb_client import Client
from loredb_client.results import Json
from loredb_query.notes.episodes import key_of

NAMESPACE = "large"
ADMIN = "ops"
USERS = ("ann", "bob", "cleo", "dan", "eve")  # each one's token is their name
TOKENS = f"{ADMIN} admin name={ADMIN}\n" + "".join(f"{name} * rw name={name}\n" for name in USERS)

SECTION_SHARE = 0.05
SECTIONS_PER_DOCUMENT = 20
TURNS_PER_SESSION = 30
HISTORY_MS = 360 * DAY_MS
AREAS = 25
BRIEFED_NOTES = 20
# The shares of the notes that something is done to.
REVIEWED = 0.6
REPEATED = 0.1
EDITED = 0.1
IN_CONFLICT = 0.03
DROPPED = 0.15
DELETED_SESSIONS = 0.01


def fill(server: Deployment, records: int) -> None:
    """Store at least so many live memories, and wait until they are embedded."""
    texts = (record["data"] for batch in statements(2 * records).batches(BATCH) for record in batch)
    admin = Client(port=server.port, token=ADMIN, namespace=NAMESPACE)
    _import_documents(server, texts, round(SECTION_SHARE * records / SECTIONS_PER_DOCUMENT))
    team = _Team(server, texts)
    step_ms = HISTORY_MS * TURNS_PER_SESSION // records
    time_ms = time.time_ns() // 1_000_000 - HISTORY_MS
    while admin.call("count")["count"] < records:
        time_ms += step_ms
        team.hold_session(time_ms)
    wait_until_embedded(admin)


def _import_documents(server: Deployment, texts: Iterator[str], documents: int) -> None:
    with TemporaryDirectory() as folder:
        for number in range(documents):
            sections = (
                f"## Part {part}\n\n{next(texts)}.\n\n- `{next(texts)}`\n- {next(texts)}\n\n"
                for part in range(SECTIONS_PER_DOCUMENT)
            )
            Path(folder, f"guide-{number}.md").write_text(
                f"# Guide {number}\n\n{''.join(sections)}"
            )
        where = ("--port", str(server.port), "--token", ADMIN, "--namespace", NAMESPACE)
        command = [*LOREDB, "import", folder, *where]
        subprocess.run(command, env=clean_environment(), check=True, stdout=subprocess.DEVNULL)


class _Team:
    """People who take turns to hold a session, and to put its note right."""

    def __init__(self, server: Deployment, texts: Iterator[str]) -> None:
        self._clients = {
            user: Client(port=server.port, token=user, namespace=NAMESPACE) for user in USERS
        }
        self._texts = texts
        self._random = Random(0)
        self._sessions = 0
        self._notes: list[Json] = []  # those that have not been dropped

    def hold_session(self, time_ms: int) -> None:
        """Capture a session as the hook does, and store its note as distilling does."""
        user = USERS[self._sessions % len(USERS)]
        client = self._clients[user]
        session = f"session-{self._sessions}"
        self._sessions += 1
        turns = [
            {
                "id": f"{session}-{number}",
                "kind": "assistant" if number % 2 else "user",
                "text": text,
                "time": time_ms + 1000 * number,
            }
            for number, text in enumerate(islice(self._texts, TURNS_PER_SESSION))
        ]
        briefed = self._notes[-BRIEFED_NOTES:]
        versions = [{"id": note["id"], "updated": note["updated"]} for note in briefed]
        briefing = {"time": time_ms, "occasion": "session start", "memories": versions}
        briefing["tokens"] = 50 * len(versions)
        captured = client.call("capture", session_id=session, turns=turns, injections=[briefing])

        evidence = [(key_of("turn", f"{session}-0"), 6, 40)]
        support = {"user": user, "session": session, "time": time_ms, "evidence": evidence}
        note = client.call("insert", **self._note(support), session_id=session)["record"]
        client.call("relate", from_id=note["id"], to_id=captured["ids"][0], kind="derived_from")
        self._correct(client, note)
        if self._happens(DELETED_SESSIONS):
            client.call("delete", session_id=session, type="episodic")

    def _note(self, support: Json) -> Json:
        repeats = self._random.randint(1, 4) if self._happens(REPEATED) else 0
        details = {
            "origin": "distilled",
            "area": f"Area {self._random.randrange(AREAS)}",
            "sessions": 1 + repeats,
            "repeats": repeats,
            "people": [support["user"]],
            "support": [support],
        }
        if self._happens(REVIEWED):
            details["reviewed"] = {"user": support["user"], "time": support["time"]}
        return {
            "type": "semantic",
            "data": f"{next(self._texts)}, as {next(self._texts)}.",
            "occurred_at": support["time"],
            "importance": 0.6,
            "metadata": {"kind": self._random.choice(KINDS), "note": details},
        }

    def _correct(self, client: Client, note: Json) -> None:
        if self._happens(DROPPED):
            client.call("delete", id=note["id"])
            return
        if self._happens(EDITED):
            note = client.call("update", id=note["id"], data=next(self._texts))["record"]
        if self._notes and self._happens(IN_CONFLICT):
            client.call("relate", from_id=note["id"], to_id=self._notes[-1]["id"], kind="conflicts")
        self._notes.append(note)

    def _happens(self, share: float) -> bool:
        return self._random.random() < share
