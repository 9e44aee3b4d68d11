"""A new note against the notes that are like it: merge, retire, or list a conflict.

Nothing is done on a suspicion. Either the words of the two make it certain, or an LLM has said so.
"""

from dataclasses import dataclass
from math import isnan

from loredb.internal.storage_pb2 import Mutation
from loredb.model.access import SYSTEM
from loredb.model.edge_kinds import AMENDS, COEXISTS, CONFLICTS, REVERTS, SUPERSEDES
from loredb.model.memories import owner_of, true_from
from loredb.model.note_kinds import DISTILLED
from loredb.model.notes import details_of, is_guess, is_note
from loredb.v1.curation_pb2 import CurationAction
from loredb.v1.memory_pb2 import RelateRequest
from loredb.v1.record_pb2 import Filter, Memory
from loredb_query.curation.advisor import Advisor
from loredb_query.curation.batches import read_each
from loredb_query.curation.cycle import RULES, Cycle
from loredb_query.curation.duplicates import merge
from loredb_query.language.verdicts import Comparison, Verdict, compare, is_certain
from loredb_query.records.kinds import is_held, is_statement

CANDIDATES = 12  # by words, and as many by meaning
MAX_ASKED = 2  # questions to the LLM for each note
# Two notes are related if they reach either of these.
MIN_COSINE = 0.5
MIN_OVERLAP = 0.5
_SETTLED = {COEXISTS, CONFLICTS, SUPERSEDES, AMENDS, REVERTS}  # kinds of edge


@dataclass(frozen=True)
class _Pair:
    older: Memory
    newer: Memory
    comparison: Comparison
    cosine: float  # NaN if there is no embedding model

    @property
    def key(self) -> tuple[int, str, int, str]:
        return self.older.id, self.older.data, self.newer.id, self.newer.data

    @property
    def is_related(self) -> bool:
        if self.comparison.verdict is Verdict.REPLACES:
            return True
        return self.cosine >= MIN_COSINE or self.comparison.overlap >= MIN_OVERLAP

    @property
    def nearness(self) -> float:
        return self.comparison.overlap if isnan(self.cosine) else self.cosine


async def judge_statement(cycle: Cycle, advisor: Advisor, memory: Memory, locator: int) -> None:
    """Settle what a new or edited statement does to the notes near it, if it is a note itself."""
    pairs = await _pairs(cycle, advisor, memory, locator)
    duplicates = [pair for pair in pairs if pair.comparison.verdict is Verdict.DUPLICATE]
    different = [pair for pair in pairs if pair.comparison.verdict is not Verdict.DUPLICATE]
    for pair in duplicates:
        if await _merge(cycle, pair, different, RULES) == memory.id:
            return

    # The model that distilled a note saw those like it, and has retired what it replaces.
    undecided = [pair for pair in different if details_of(pair.newer).get("origin") != DISTILLED]
    for pair in _certain_replacements(undecided):
        undecided.remove(pair)
        await _replace(cycle, pair, RULES)

    for pair in _worth_asking(advisor, undecided):
        if pair.key in cycle.judged or not await _read_again(cycle, pair):
            continue
        cycle.judged.add(pair.key)
        verdict = await advisor.verdict(cycle, pair.older, pair.newer)
        if verdict is Verdict.REPLACES:
            await _replace(cycle, pair, advisor.name)
        elif verdict is Verdict.DUPLICATE and not pair.comparison.differs_in_substance:
            await _merge(cycle, pair, different, advisor.name)


async def _pairs(cycle: Cycle, advisor: Advisor, memory: Memory, locator: int) -> list[_Pair]:
    """Compare a note with those like it about which nothing has been settled.

    There are no pairs if neither their words nor the LLM could decide any, as with most notes.
    """
    cosines = await _similar_notes(cycle, memory, locator)
    if not cosines:
        return []
    found = await cycle.read([memory.id, *sorted(cosines)])
    statements = {each.id: each for each in found if is_statement(each)}
    latest = statements.pop(memory.id, None)
    if latest is None:
        return []
    others = [other for other in statements.values() if not _is_settled(latest, other)]
    ordered = [sorted((latest, other), key=_order) for other in others]
    texts = [(older.data, newer.data) for older, newer in ordered]
    may_ask = any(map(advisor.may_read, ordered))
    if not (may_ask or any(await read_each(cycle.worker, is_certain, texts))):
        return []
    comparisons = await read_each(cycle.worker, compare, texts)
    return [
        _Pair(older, newer, comparison, cosines[other.id])
        for other, (older, newer), comparison in zip(others, ordered, comparisons, strict=True)
        if comparison is not None
    ]


async def _similar_notes(cycle: Cycle, memory: Memory, locator: int) -> dict[int, float]:
    """Give the id and cosine of each note that is like the memory. What is no note has none."""
    has_changed = memory.version > 1
    if not (is_note(memory) or (is_guess(memory) and has_changed)):
        return {}
    owner = owner_of(memory)
    caller = SYSTEM if owner is None else cycle.viewer(owner)
    # A pair is judged when the later written of the two comes up, or when either is edited.
    below_id = 0 if has_changed else memory.id
    where = Filter(notes=True, valid_at=cycle.now)
    cosines = await cycle.similar(memory.data, where, CANDIDATES, caller, locator, below_id)
    # Only storage knows whether a person has vouched for a guess. If so, it finds itself.
    if not is_note(memory) and memory.id not in cosines:
        return {}
    cosines.pop(memory.id, None)
    return cosines


def _is_settled(one: Memory, other: Memory) -> bool:
    return any(
        edge.kind in _SETTLED and {edge.from_id, edge.to_id} == {one.id, other.id}
        for edge in (*one.relationships, *other.relationships)
    )


def _order(memory: Memory) -> tuple[int, int]:
    return true_from(memory), memory.id


def _certain_replacements(pairs: list[_Pair]) -> list[_Pair]:
    """Give the pairs whose newer note says that it replaces the older, and can mean no other."""
    named = [pair for pair in pairs if pair.comparison.verdict is Verdict.REPLACES]
    if len({pair.comparison.older_gist for pair in named}) > 1:
        return []  # "the limit is now 20, not 10", with two limits of 10
    return named


def _worth_asking(advisor: Advisor, pairs: list[_Pair]) -> list[_Pair]:
    """Choose the nearest related pairs, of those that the LLM may be shown."""
    related = [
        pair for pair in pairs if pair.is_related and advisor.may_read((pair.older, pair.newer))
    ]
    related.sort(key=lambda pair: (-pair.nearness, -pair.older.id))
    return related[:MAX_ASKED]


async def _read_again(cycle: Cycle, pair: _Pair) -> list[Memory]:
    """Give the older and the newer as they are now, or nothing if either is not what was judged."""
    both = [each for each in await cycle.read([pair.older.id, pair.newer.id]) if is_statement(each)]
    judged = [(each.data, owner_of(each)) for each in (pair.older, pair.newer)]
    if [(each.data, owner_of(each)) for each in both] != judged:
        return []
    return both


async def _merge(cycle: Cycle, pair: _Pair, different: list[_Pair], by: str) -> int | None:
    """Merge a pair, and give the id of the note that was archived."""
    both = await _read_again(cycle, pair)
    if not both:
        return None
    older, newer = both
    # Said again after a variant of it, as in 14 days, 30 days, 14 days, it must stay the latest.
    variants = [each.older for each in different if each.comparison.overlap >= MIN_OVERLAP]
    is_reasserted = any(_order(older) < _order(variant) < _order(newer) for variant in variants)
    return await merge(cycle, older, newer, is_reasserted, by)


async def _replace(cycle: Cycle, pair: _Pair, by: str) -> None:
    """Retire the older note, or list the pair as a conflict if that is for a person to do."""
    both = await _read_again(cycle, pair)
    if not both or (by == RULES and pair.key in cycle.judged):
        return
    older, newer = both
    edge = RelateRequest(from_id=newer.id, to_id=older.id)
    if _may_retire(older, newer):
        edge.kind = SUPERSEDES
        mutation = Mutation(supersede=edge)
        action = CurationAction.KIND_RETIRED
    else:
        edge.kind = CONFLICTS
        mutation = Mutation(relate=edge)
        action = CurationAction.KIND_CONFLICT
    if await cycle.write([mutation], both, by) is not None:
        cycle.judged.add(pair.key)
        cycle.record_action(action, older, newer, by)


def _may_retire(older: Memory, newer: Memory) -> bool:
    """Say whether the newer can take the older's place for good, and for all who see that."""
    if is_held(older) or newer.expires_at:
        return False
    return owner_of(newer) in (None, owner_of(older))
