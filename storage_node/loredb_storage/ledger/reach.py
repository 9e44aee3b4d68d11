"""How far an erasure reaches: which other memories hold the words of those that were chosen."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from functools import partial
from itertools import islice

from loredb.model.access import Caller
from loredb.model.collections import ARCHIVE, ENTITIES
from loredb.model.edge_kinds import DERIVED_FROM, MENTIONS, PRECEDES, SUPPORTED_BY
from loredb.model.notes import is_captured
from loredb.model.vocabulary import is_learned
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Edge, Memory
from loredb_storage.disk import keys
from loredb_storage.ledger.twins import twins_of
from loredb_storage.ledger.view import Version, View, is_visible

# Says whether a person's memory may go, given its edge to a doomed one.
_IsWanted = Callable[[Version, Edge], bool]
# Takes in what goes with some doomed memories.
_Spread = Callable[[list[int]], Awaitable[None]]


def may_erase(caller: Caller, memory: Memory) -> bool:
    """Say whether the memory is the caller's to destroy, or is one that the server made."""
    return caller.controls(memory.author) or bool(memory.derived_by and not memory.author)


def _is_of_a_session(memory: Memory) -> bool:
    """Say whether a memory is a captured turn, or a summary of some."""
    return memory.type == MEMORY_TYPE_EPISODIC and (is_captured(memory) or bool(memory.derived_by))


class Reach:
    """Works out which memories one caller's erasure takes, and which it has to leave."""

    def __init__(self, view: View, caller: Caller) -> None:
        self._view = view
        self._caller = caller
        self._pacer = Pacer()
        self.doomed: dict[int, None] = {}  # an ordered set: each comes after what led to it
        self.chosen: set[int] = set()  # those of them that were asked for
        self.kept: set[int] = set()  # those that would have gone, were they the caller's
        self._spreads: dict[int, _Spread] = {}  # how it went on from each doomed memory
        self._judged: set[bytes] = set()  # the changes to edges that have been followed or passed

    async def extend(self, chosen: Iterable[int]) -> None:
        """Take in the chosen memories that the caller may erase, and all that goes with them."""
        asked = []
        for memory_id in chosen:
            if self._doom(memory_id):
                asked.append(memory_id)
            await self._pacer.yield_if_due()
        self.chosen.update(asked)
        await self._spread_from_chosen(asked)

    async def extend_from_elsewhere(self, erased: Iterable[int]) -> None:
        """Take in memories that another server erased along with others, and what goes with them.

        A turn that nobody chose went only as the source of a note, which spares its other notes.
        """

        def is_wanted(source: Version, edge: Edge) -> bool:
            target = self._view.latest_or_archived(edge.to_id)
            return target is None or not _is_of_a_session(target.content)

        await self._spread(list(filter(self._doom, erased)), is_wanted)

    async def catch_up(self, view: View, ids: Iterable[int]) -> list[int]:
        """Take in and list what has been made from these doomed memories since they were doomed.

        Others go on writing during an erasure, so `view` is the transaction that removes these.
        """
        self._view = view
        known = len(self.doomed)
        for memory_id in ids:
            if spread := self._spreads.get(memory_id):
                await spread([memory_id])
        return list(islice(reversed(self.doomed), len(self.doomed) - known))

    async def _spread_from_chosen(self, ids: list[int]) -> None:
        same = await self._with_twins(ids)
        self._spreads |= dict.fromkeys(same, self._spread_from_chosen)
        await self._follow(same, is_wanted=lambda source, edge: True)
        turns = []
        for memory_id in same:
            for turn_id in self._turns_behind(memory_id):
                if self._doom(turn_id, is_turn=True):
                    turns.append(turn_id)
            await self._pacer.yield_if_due()
        await self._spread_from_turns(turns)

    async def _spread_from_turns(self, ids: list[int]) -> None:
        """Go on from a note's turns. Their other notes say something else, and stay."""
        self._spreads |= dict.fromkeys(ids, self._spread_from_turns)
        await self._follow(ids, is_wanted=lambda source, edge: False)

    async def _spread(self, ids: list[int], is_wanted: _IsWanted) -> None:
        await self._follow(await self._with_twins(ids), is_wanted)

    def _doom(self, memory_id: int, is_servers: bool = False, is_turn: bool = False) -> bool:
        """Add a memory if the caller may erase it, and say whether it is new."""
        if memory_id in self.doomed:
            return False
        version = self._view.latest_or_archived(memory_id)
        if version is None:
            return False
        if not (is_servers or may_erase(self._caller, version.content)):
            # A note names who has said it, but nothing else tells of another's private memory.
            if is_turn or is_visible(version.content, self._caller):
                self.kept.add(memory_id)
            return False
        self.kept.discard(memory_id)
        self.doomed[memory_id] = None
        return True

    async def _with_twins(self, ids: list[int]) -> list[int]:
        """Add what was merged into these, and their earlier wordings, which say the same."""
        same = list(ids)
        for memory_id in same:  # the list grows meanwhile
            version = self._view.latest(memory_id)
            if version:
                same += filter(self._doom, twins_of(self._view, version))
            await self._pacer.yield_if_due()
        return same

    async def _follow(self, ids: list[int], is_wanted: _IsWanted) -> None:
        """Add what the server made from these, and what people did if that is wanted."""
        spread = partial(self._spread, is_wanted=is_wanted)
        queue = list(ids)
        for memory_id in queue:  # the list grows meanwhile
            self._spreads.setdefault(memory_id, spread)
            for edge in self._edges_ever_to(memory_id):
                source = self._view.latest(edge.from_id)
                if source is None or edge.from_id in self.doomed or not self._is_new(edge):
                    continue
                is_servers = bool(source.content.derived_by)
                may_go = is_servers or is_learned(source.content) or is_wanted(source, edge)
                if may_go and self._falls(source, edge) and self._doom(edge.from_id, is_servers):
                    queue += await self._with_twins([edge.from_id])
                await self._pacer.yield_if_due()
            await self._pacer.yield_if_due()

    def _is_new(self, edge: Edge) -> bool:
        """Say whether an edge is met for the first time. What it spared then stays spared."""
        encoded = edge.SerializeToString()
        is_new = encoded not in self._judged
        self._judged.add(encoded)
        return is_new

    def _turns_behind(self, memory_id: int) -> Iterator[int]:
        """Give the captured turns in which a note was said or repeated."""
        note = self._view.latest(memory_id)
        if note is None or note.content.type == MEMORY_TYPE_EPISODIC:
            return
        for _, edge in self._view.edge_changes(note):
            if edge.kind not in (DERIVED_FROM, SUPPORTED_BY):
                continue
            turn = self._view.latest_or_archived(edge.to_id)
            if turn and turn.content.type == MEMORY_TYPE_EPISODIC and is_captured(turn.content):
                yield edge.to_id

    def _edges_ever_to(self, memory_id: int) -> Iterator[Edge]:
        """Yield every change to an edge that leads to a memory, from entities too."""
        version = self._view.latest_or_archived(memory_id)
        if version is None:
            return
        home = version.collection
        if home.name == ARCHIVE:
            home = home.beside("") or home
        for collection in filter(None, (home, home.beside(ENTITIES))):
            prefix = keys.item(collection.number, keys.EDGES_IN, memory_id)
            yield from (Edge.FromString(value) for _, value in self._view.database.pages(prefix))

    def _falls(self, source: Version, edge: Edge) -> bool:
        """Say whether the source of an edge to a doomed memory may hold what is to be erased."""
        if edge.by_teammate or edge.kind not in (DERIVED_FROM, PRECEDES, MENTIONS):
            return False
        if edge.kind == MENTIONS and source.collection.name != ENTITIES:
            return False
        if edge.kind == DERIVED_FROM and (source.content.derived_by or is_learned(source.content)):
            return True  # it may quote any one of its sources
        # Otherwise it falls only with the last memory that it has such an edge to.
        targets = (
            each.to_id for each in self._view.authors_edges(source) if each.kind == edge.kind
        )
        return all(
            target in self.doomed or not self._view.latest_or_archived(target) for target in targets
        )
