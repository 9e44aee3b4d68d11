"""How far each of a user's sessions has been distilled, and who is at work on it.

Each session that has been taken up has one private record, in a collection of the server's. Every
write to it checks the version that was read, so two machines never have the same turns.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Self

import orjson

from loredb.internal.storage_pb2 import Mutation
from loredb.model.collections import DISTILLED
from loredb.model.memories import true_from
from loredb.v1 import record_pb2 as rec
from loredb.v1.memory_pb2 import Condition
from loredb_query.notes.episodes import key_of
from loredb_query.records.reader import Reader

MAX_ATTEMPTS = 3
MAX_FAILURES = 10  # to get any answer, which is seldom the session's fault
LEASE_MS = 15 * 60_000
MAX_SESSIONS = 20_000  # the latest, of one user in one namespace
MAX_WAITING = 2000  # that are looked at in one call
WINDOW_TURNS = 1500
CONTEXT_TURNS = 2

Place = tuple[int, int]  # a turn's time and id, by which a session's turns are in order


@dataclass
class Progress:
    """One session's record. Its fields are stored as JSON, under these names."""

    session: str
    # Turns are taken in windows of ids, and within one in the order of their times, as an import
    # can store a turn long after those around it.
    done_id: int = 0
    window_id: int = 0  # zero between windows
    done_until: Place | None = None
    # The task that is out, or was last.
    task: str = ""
    task_until: Place | None = None
    shown: list[int] = field(default_factory=list)  # the ids of the notes in it
    leased_until: int = 0
    attempts: int = 0
    failures: int = 0
    problem: str = ""
    problem_time: int = 0
    version: int = 0  # of its record

    @classmethod
    def of(cls, record: rec.Memory) -> Self:
        """Read a stored record."""
        progress = cls(**orjson.loads(record.data))
        progress.version = record.version
        for name in ("done_until", "task_until"):  # JSON has no tuples
            if place := getattr(progress, name):
                setattr(progress, name, tuple(place))
        return progress

    @property
    def is_given_up(self) -> bool:
        """Whether it has gone wrong too often to be given out again unasked."""
        return self.attempts >= MAX_ATTEMPTS or self.failures >= MAX_FAILURES

    def advanced(self, is_window_done: bool) -> "Progress":
        """Give the progress once the task that is out has been answered."""
        if is_window_done:
            return Progress(self.session, self.window_id, version=self.version)
        return Progress(
            self.session, self.done_id, self.window_id, self.task_until, version=self.version
        )

    def mutations(self, namespace: str, user: str) -> list[Mutation]:
        """Give the mutations that store it, unless someone else has since it was read."""
        key = key_of("session", self.session)
        record = rec.Memory(
            type=rec.MEMORY_TYPE_SEMANTIC,
            namespace=namespace,
            collection=DISTILLED,
            key=key,
            session_id=self.session,  # so that it is erased with the session
            data=orjson.dumps(asdict(self)).decode(),
            indexed_text="",
            author=user,
            visibility=rec.VISIBILITY_PRIVATE,
        )
        unchanged = Condition(collection=DISTILLED, key=key, version=self.version)
        return [Mutation(check=unchanged), Mutation(insert=record, by_server=True)]


@dataclass(frozen=True)
class Waiting:
    """A session that has turns to distil."""

    progress: Progress
    last_time: int  # of its last turn


@dataclass(frozen=True)
class Window:
    """A session's turns, as far as its next task concerns them."""

    earlier: list[rec.Memory]  # the last few that have been distilled
    pending: list[rec.Memory]  # the rest of the window, in order
    window_id: int


def place_of(turn: rec.Memory) -> Place:
    """Give a turn's place in its session."""
    return true_from(turn), turn.id


async def waiting_sessions(reader: Reader) -> list[Waiting]:
    """List the caller's sessions that have turns beyond what was distilled, oldest first."""
    records = await reader.matching(rec.Filter(collection=DISTILLED), MAX_SESSIONS, descending=True)
    known = list(map(Progress.of, records))
    by_session = {progress.session: progress for progress in known}
    done = {progress.done_id for progress in known}

    episodes = rec.Filter(type=rec.MEMORY_TYPE_EPISODIC)
    last = await reader.scan(episodes, MAX_SESSIONS, last_of_sessions=True, descending=True)
    rows = zip(last.ids, last.locators, strict=True)
    unread = [locator for turn_id, locator in rows if turn_id not in done]
    waiting = []
    for turn in await reader.at(unread[:MAX_WAITING]):
        progress = by_session.get(turn.session_id) or Progress(turn.session_id)
        if turn.id > progress.done_id and not turn.synced:  # its own server distils that
            waiting.append(Waiting(progress, true_from(turn)))
    return sorted(waiting, key=lambda each: each.last_time)


async def turns_of(reader: Reader, progress: Progress) -> Window:
    """Read the turns of the session's current window, or of the next."""
    where = rec.Filter(type=rec.MEMORY_TYPE_EPISODIC, session_id=progress.session)
    later = await reader.matching(where, WINDOW_TURNS, after_id=progress.done_id)
    window_id = progress.window_id or max((turn.id for turn in later), default=progress.done_id)
    window = _standing([turn for turn in later if turn.id <= window_id], reader.caller.user)
    if done_until := progress.done_until:
        earlier = [turn for turn in window if place_of(turn) <= done_until]
        return Window(earlier[-CONTEXT_TURNS:], window[len(earlier) :], window_id)
    earlier = await reader.matching(
        where, CONTEXT_TURNS, after_id=progress.done_id + 1, descending=True
    )
    return Window(_standing(earlier, reader.caller.user), window, window_id)


def _standing(turns: Sequence[rec.Memory], user: str) -> list[rec.Memory]:
    """Keep the user's turns from this server, unless they were undone or lost their note."""
    own = (turn for turn in turns if turn.author == user and not turn.synced)
    return sorted((turn for turn in own if not turn.HasField("ended_at")), key=place_of)
