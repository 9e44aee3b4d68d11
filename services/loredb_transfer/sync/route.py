"""Carrying one server's changes to the other."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from loredb.model.errors import Code, LoreError
from loredb.model.limits import SYNC_PROTOCOL, UID_BYTES
from loredb_client.results import Json
from loredb_transfer.sync.ends import End
from loredb_transfer.sync.progress import CopyChangedError, Progress, Stream

NAMES_PER_READ = 100
# These refuse a whole call for the sake of some of its items. The rest must not wait behind those.
_OF_SOME_ITEMS = (Code.QUOTA_EXCEEDED, Code.MEMORY_LIMIT, Code.PAYLOAD_TOO_LARGE)
_NOT_ERASED = "it was erased on {source}, and is only deleted here: {why}"
_ANOTHERS = "only its author or an admin may erase it"


class Conflict(NamedTuple):
    """Two texts that crossed, by the id of the memory that holds the displaced one."""

    collection: str
    id: int


@dataclass
class Tally:
    """What a pass has done to one server."""

    counts: Counter[str] = field(default_factory=Counter)  # by outcome
    conflicts: list[Conflict] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)  # the ids of edits to what has been withdrawn


@dataclass
class Route:
    """One direction of a sync."""

    source: End
    target: End
    progress: Progress
    stream: Stream  # the source's
    opposite: Stream  # the target's
    on_page: Callable[[int], None]  # is told how many memories have been looked at
    tally: Tally = field(default_factory=Tally)

    def carry_changes(self) -> bool:
        """Carry all that follows the saved position, and say whether there was anything."""
        stream = self.stream
        has_carried = False
        has_more = True
        while has_more:
            page = self._read_page()
            self._deliver(page["items"])
            self._carry_named(map(_name_of, page["also"]))
            has_carried |= bool(page["items"] or page["also"])
            has_more = page["has_more"]
            if page["position"] != stream.position:
                stream.position = page["position"]
                self.progress.save()
        return has_carried

    def carry_again(self, pending: dict[str, str]) -> None:
        """Carry one of the kinds of memory that are to be sent again."""
        if pending:
            self._carry_named(pending, is_answer=pending is self.stream.owed)
            self.progress.save()

    def _read_page(self) -> Json:
        try:
            page = self.source.read(self._peer(self.opposite), self.stream.position)
        except LoreError as error:
            if error.code is Code.OUT_OF_RANGE:
                raise CopyChangedError from None
            raise
        self.stream.note_copy(page["copy"])
        return page

    def _carry_named(self, names: Iterable[str], is_answer: bool = False) -> None:
        left = list(names)
        while left:
            asked = left[:NAMES_PER_READ]
            page = self.source.read_named(self._peer(self.opposite), list(map(_item_named, asked)))
            self._deliver(page["items"], is_answer)
            postponed = list(map(_name_of, page["also"]))
            for name in set(asked) - {*postponed, *map(_name_of, page["items"])}:
                self.stream.release(name)  # it is no longer this token's to carry
            left[:NAMES_PER_READ] = postponed

    def _deliver(self, items: list[Json], is_answer: bool = False) -> None:
        """Have the target take in some items, and note what is still to be done about each.

        An answer gets none in turn. Each server may have a part that the other cannot be given.
        """
        if not items:
            return
        stream = self.stream
        results = self._write(items)
        self._erase([each for each in results if each["outcome"] == "erasing"])
        for item, result in zip(items, results, strict=True):
            name = _name_of(item)
            outcome = result["outcome"]
            stream.release(name)
            if outcome == "refused":
                subject = f"#{result['id']}" if result["id"] else "a memory"
                stream.hold(stream.refused, name, f"{subject}: {result['reason']}")
            elif outcome != "unchanged":
                self.tally.counts[outcome] += 1
            if result["lacks_target"]:
                stream.hold(stream.waiting, name)
            if result["is_ahead"] and not is_answer:
                self.opposite.hold(self.opposite.owed, name)
            if result["conflict_id"]:
                self.tally.conflicts.append(Conflict(item["collection"], result["conflict_id"]))
            if result["kept_id"]:
                self.tally.kept.append(result["kept_id"])
        self.on_page(len(items))

    def _write(self, items: list[Json]) -> list[Json]:
        fields = {"peer": self._peer(self.stream), "refill": self.progress.refills}
        try:
            reply = self.target.call("sync_write", protocol=SYNC_PROTOCOL, items=items, **fields)
        except LoreError as error:
            if error.code is Code.CONFLICT:
                remedy = f"purge it on {self.source.name} too, or bring them back with --refill"
                raise LoreError(error.code, f"{error.message}: {remedy}") from None
            if error.code not in _OF_SOME_ITEMS:
                raise
            if len(items) == 1:
                return [_refusal(error.message.removeprefix(f"{self.target.name}: "))]
            half = len(items) // 2
            return self._write(items[:half]) + self._write(items[half:])
        self.opposite.note_copy(reply["copy"])
        results: list[Json] = reply["results"]
        return results

    def _erase(self, results: list[Json]) -> None:
        """Finish the erasures that the target has been told of, and put each outcome in place."""
        if not results:
            return
        ids = [each["id"] for each in results]
        try:
            kept = self.target.call("sync_erase", ids=ids)["kept"]
            why = _ANOTHERS
        except LoreError as error:
            if error.code is not Code.FORBIDDEN:
                raise
            kept = ids
            why = "that server lets only admins erase"
        for result in results:
            if result["id"] in kept:
                result["outcome"] = "refused"
                result["reason"] = _NOT_ERASED.format(source=self.source.name, why=why)
            else:
                result["outcome"] = "erased"

    def _peer(self, other: Stream) -> Json:
        return {"user": other.user, "link": self.progress.link}


def _refusal(reason: str) -> Json:
    """Make the result of an item that made its call fail."""
    nothing = {"id": 0, "conflict_id": 0, "kept_id": 0, "is_ahead": False, "lacks_target": False}
    return nothing | {"outcome": "refused", "reason": reason}


def _name_of(item: Json) -> str:
    return f"{item['uid']}{item['collection']}"


def _item_named(name: str) -> Json:
    return {"uid": name[: 2 * UID_BYTES], "collection": name[2 * UID_BYTES :]}
