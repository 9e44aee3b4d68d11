"""A new statement against those that are like it: merge, retire, or list a conflict."""

from dataclasses import dataclass

import orjson

from loredb import AMENDS, COEXISTS, CONFLICTS, DERIVED_FROM, MERGED, REVERTS, SUPERSEDES, limits
from loredb.access import SYSTEM
from loredb.memories import owner_of, true_from
from loredb.notes import metadata_of
from loredb.v1 import record_pb2 as rec
from loredb.v1.curation_pb2 import CurationAction
from loredb.v1.memory_pb2 import RelateRequest, UpdateRequest
from loredb.v1.record_pb2 import Filter, Memory
from loredb.v1.storage_pb2 import Mutation
from loredb.weights import importance_of
from loredb_query.curation.advisor import Advisor
from loredb_query.curation.cycle import RULES, Cycle
from loredb_query.curation.kinds import is_held, is_statement
from loredb_query.language.statements import Statement
from loredb_query.language.verdicts import Verdict, judge
from loredb_query.pruning import deletion_of

CANDIDATES = 6  # from each stream, of each type
MAX_LISTED = 2
FAMILY = 4  # so many suspects at once are rows of one table, not a change of mind
REPETITION, REPETITION_CEILING = 0.1, 0.75  # of the way there, for each time that it is said
MAX_PROVENANCE = 16
_SETTLED = {COEXISTS, CONFLICTS, SUPERSEDES, AMENDS, REVERTS}
_OF_THE_SERVER = {"kind", "code", MERGED}  # in metadata


@dataclass
class _Pair:
    older: Memory
    newer: Memory
    verdict: Verdict
    chance: float
    by: str = RULES


async def judge_statement(cycle: Cycle, advisor: Advisor, memory: Memory, locator: int) -> None:
    pairs = await _pairs(cycle, memory, locator)
    doubted = [pair for pair in pairs if pair.verdict in (Verdict.SUSPECT, Verdict.REPLACES)]
    if len({Statement(p.older.data).gist for p in doubted if p.verdict is Verdict.REPLACES}) > 1:
        for pair in doubted:  # "the limit is now 20, not 10", with two limits of 10
            pair.verdict = Verdict.SUSPECT
    if len(doubted) >= FAMILY and not Statement(memory.data).replaces:
        doubted = []
    doubted = sorted(doubted, key=lambda pair: (-pair.chance, -pair.older.id))[:MAX_LISTED]
    for pair in doubted:
        if pair.verdict is Verdict.SUSPECT:
            pair.verdict = await advisor.verdict(cycle, pair.older, pair.newer)
            pair.by = RULES if pair.verdict is Verdict.SUSPECT else advisor.name

    for pair in pairs:
        if pair.verdict is Verdict.DUPLICATE:
            # Said again after something to the contrary, it is the later word that counts.
            reasserted = any(_order(pair.older) < _order(each.older) for each in doubted)
            if await _merge(cycle, pair, reasserted) == memory.id:
                return
    for pair in doubted:
        if pair.verdict in (Verdict.SUSPECT, Verdict.REPLACES):
            await _contradict(cycle, pair)


async def _pairs(cycle: Cycle, memory: Memory, locator: int) -> list[_Pair]:
    """Each pair is judged when the later written of the two comes up, or when one is edited."""
    cosines: dict[int, float] = {}
    caller = SYSTEM if owner_of(memory) is None else cycle.seeing(owner_of(memory))
    below_id = memory.id * (memory.version == 1)
    for kind in (rec.MEMORY_TYPE_SEMANTIC, rec.MEMORY_TYPE_PROCEDURAL):
        where = Filter(type=kind, valid_at=cycle.now)
        cosines |= await cycle.similar(memory.data, where, CANDIDATES, caller, locator, below_id)
    ids = sorted(cosines.keys() - {memory.id})
    found = await cycle.read([memory.id, *ids]) if ids else []
    if not (found and found[0].id == memory.id and is_statement(memory := found[0])):
        return []
    pairs, own = [], Statement(memory.data)
    await cycle.give_way()
    for other in filter(is_statement, found[1:]):
        edges = (*memory.relationships, *other.relationships)
        if any(e.kind in _SETTLED and {e.from_id, e.to_id} == {memory.id, other.id} for e in edges):
            continue
        if {memory.id, other.id} in cycle.listed:
            continue
        older, newer = sorted((memory, other), key=_order)
        read = (own if each is memory else Statement(each.data) for each in (older, newer))
        pair = _Pair(older, newer, *judge(next(read), next(read), cosines[other.id]))
        # A session says many things on one subject, and a derived memory decides nothing.
        aside = newer.derived_by or (older.session_id and older.session_id == newer.session_id)
        if not (aside and pair.verdict is Verdict.SUSPECT):
            pairs.append(pair)
    return pairs


def _order(memory: Memory) -> tuple[int, int]:
    return true_from(memory), memory.id


async def _read_again(cycle: Cycle, pair: _Pair) -> list[Memory]:
    """The older and the newer as they are now. Empty if the verdict is no longer about them."""
    both = list(filter(is_statement, await cycle.read([pair.older.id, pair.newer.id])))
    return both if [each.data for each in both] == [pair.older.data, pair.newer.data] else []


def _may_merge(one: Memory, other: Memory) -> bool:
    def facets(memory: Memory) -> object:
        own = {k: v for k, v in metadata_of(memory).items() if k not in _OF_THE_SERVER}
        return owner_of(memory), memory.type, own

    lasting = not (one.expires_at or other.expires_at)
    return lasting and facets(one) == facets(other) and not (is_held(one) and is_held(other))


async def _merge(cycle: Cycle, pair: _Pair, reasserted: bool) -> int | None:
    """Returns the id of the one that went. The older stays as a rule, with its id and its uses."""
    if not ((both := await _read_again(cycle, pair)) and _may_merge(*both)):
        return None
    kept, gone = both
    if not is_held(kept) and (
        is_held(gone) or (not gone.derived_by and (reasserted or kept.derived_by))
    ):
        kept, gone = gone, kept
    metadata = metadata_of(gone) | metadata_of(kept)
    earlier = [metadata_of(each).get(MERGED) for each in (kept, gone)]
    sources = [source for each in earlier if type(each) is list for source in each]
    sources.append({"id": gone.id, "author": gone.author, "time": true_from(gone)})
    importance = max(importance_of(kept), importance_of(gone))
    update = UpdateRequest(
        id=kept.id,
        tags=rec.TagList(values=list(dict.fromkeys([*kept.tags, *gone.tags]))[: limits.MAX_TAGS]),
        metadata=orjson.dumps(metadata | {MERGED: sources[-MAX_PROVENANCE:]}).decode(),
        importance=importance + REPETITION * max(REPETITION_CEILING - importance, 0),
        confidence=max(kept.confidence, gone.confidence),
    )
    links = [(gone.id, MERGED)]
    links += [(e.to_id, e.kind) for e in gone.relationships if e.to_id != kept.id]
    if not any(edge.kind == DERIVED_FROM for edge in kept.relationships):
        # What someone saved by hand must not be erased along with a session that repeated it.
        links = [link for link in links if link[1] != DERIVED_FROM]
    relations = [RelateRequest(from_id=kept.id, to_id=to, kind=kind) for to, kind in links]
    mutations = [
        Mutation(update=update),
        *(Mutation(relate=r, best_effort=True) for r in relations),
    ]
    if await cycle.write([*mutations, Mutation(archive=deletion_of(gone))], both, pair.by) is None:
        return None
    cycle.note(CurationAction.KIND_MERGED, gone, kept, pair.by)
    return gone.id


async def _contradict(cycle: Cycle, pair: _Pair) -> None:
    if not (both := await _read_again(cycle, pair)):
        return
    older, newer = both
    certain = pair.verdict is Verdict.REPLACES and not (is_held(older) or newer.derived_by)
    retires = certain and owner_of(newer) in (None, owner_of(older)) and not newer.expires_at
    edge = RelateRequest(
        from_id=newer.id, to_id=older.id, kind=SUPERSEDES if retires else CONFLICTS
    )
    mutation = Mutation(supersede=edge) if retires else Mutation(relate=edge)
    if await cycle.write([mutation], both, pair.by) is not None:
        kind = CurationAction.KIND_RETIRED if retires else CurationAction.KIND_CONFLICT
        cycle.note(kind, older, newer, pair.by)
