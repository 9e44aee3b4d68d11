"""Readers of the change stream that are level with the log, and wait for it to move.

Each is filed under some topics, and a commit wakes just those whose topics it touches.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from loredb.model.access import namespace_of
from loredb.runtime.tasks import wait_for_event
from loredb.v1.changes_pb2 import ChangesRequest
from loredb.v1.record_pb2 import Memory
from loredb_storage.disk.format_pb2 import Change, LogEntry
from loredb_storage.ledger.log import Log

READERS_AT_ONCE = 4

Place = tuple[str | None, str]  # a namespace or any, and a collection
Watcher = asyncio.Future[int]  # is given the last sequence that it can pass over
_EVERYTHING = ("type", 0)  # the topic of a request that has no condition


class _Topics:
    """The watchers of one place."""

    def __init__(self) -> None:
        self.watchers: dict[Hashable, set[Watcher]] = defaultdict(set)
        self._prefix_lengths = Counter[int]()

    def add(self, watcher: Watcher, request: ChangesRequest) -> None:
        self._prefix_lengths[len(request.key_prefix)] += 1
        for topic in _topics_of(request):
            self.watchers[topic].add(watcher)

    def remove(self, watcher: Watcher, request: ChangesRequest) -> None:
        self._prefix_lengths[len(request.key_prefix)] -= 1
        for topic in _topics_of(request):
            self.watchers[topic].remove(watcher)
            if not self.watchers[topic]:
                del self.watchers[topic]

    def everyone(self) -> list[Watcher]:
        return [watcher for watchers in self.watchers.values() for watcher in watchers]

    def touched_by(self, memory: Memory) -> list[Watcher]:
        topics: list[Hashable] = [_EVERYTHING, ("type", memory.type), ("key", memory.key)]
        topics += [("tag", tag) for tag in memory.tags]
        for length, watchers in self._prefix_lengths.items():
            if watchers:
                topics.append(("prefix", memory.key[:length]))
        return [watcher for topic in topics for watcher in self.watchers.get(topic, ())]


class Watchers:
    """Every waiting reader, by the place that it watches."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._places: dict[Place, _Topics] = {}
        self._noticed = log.committed_seq  # the watchers of entries up to this have been woken
        self._progress = asyncio.Event()
        # A commit may wake thousands, who take turns so as not to run in one round of the loop.
        self.turn_to_read = asyncio.Semaphore(READERS_AT_ONCE)
        log.on_progress.append(self._wake)

    async def wait(self, request: ChangesRequest, until: float) -> int:
        """Wait for a commit that may match a request, or until a time of the event loop's.

        It returns the last sequence that the reader can pass over, who must be level with the log.
        """
        loop = asyncio.get_running_loop()
        watcher: Watcher = loop.create_future()

        def give_up() -> None:
            if not watcher.done():
                watcher.set_result(self._noticed)

        place = namespace_of(request), request.collection
        topics = self._places.setdefault(place, _Topics())
        topics.add(watcher, request)
        timer = loop.call_at(until, give_up)
        try:
            return await watcher
        finally:
            timer.cancel()
            topics.remove(watcher, request)
            if not topics.watchers:
                del self._places[place]

    async def wait_for_any_commit(self, until: float) -> None:
        """Wait for the log to move, or until a time of the event loop's."""
        self._progress.clear()
        await wait_for_event(self._progress, until - asyncio.get_running_loop().time())

    def _wake(self) -> None:
        self._progress.set()
        first = self._noticed + 1
        self._noticed = self._log.committed_seq
        if not self._places:
            return
        for seq in range(first, self._noticed + 1):
            for watcher in self._touched_by(self._log.entry(seq)):
                if not watcher.done():
                    watcher.set_result(seq - 1)

    def _touched_by(self, entry: LogEntry) -> Iterator[Watcher]:
        if entry.action == "purge":
            for topics in self._places.values():
                yield from topics.everyone()
        view = self._log.view
        for change in entry.changes:
            collection = view.collection(change.collection)
            if collection is None:
                continue
            for namespace in (collection.namespace.name, None):
                watching = self._places.get((namespace, collection.name))
                if watching is None:
                    continue
                if version := view.at(collection, change.row):
                    yield from watching.touched_by(version.content)
                elif change.kind == Change.KIND_ERASE:  # what it was is no longer known
                    yield from watching.everyone()


def _topics_of(request: ChangesRequest) -> set[Hashable]:
    """Choose topics such that whatever matches the request touches one of them."""
    if request.key:
        return {("key", request.key)}
    if request.key_prefix:
        return {("prefix", request.key_prefix)}
    if request.tags:
        return {("tag", tag) for tag in request.tags}
    return {("type", request.type)}
