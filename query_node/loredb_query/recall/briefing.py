"""`briefing`: what stands and what was done lately, for a session that has no question yet."""

from math import log1p
from time import perf_counter, time_ns

from loredb import CONFLICTS, SUPERSEDES
from loredb.access import Caller, namespace_of
from loredb.interfaces import StorageService
from loredb.limits import DAY_MS
from loredb.messages import optional
from loredb.tasks import Pacer
from loredb.v1 import record_pb2 as rec
from loredb.v1 import storage_pb2 as st
from loredb.v1.agent_pb2 import BriefingRequest, BriefingResponse
from loredb.weights import importance_of
from loredb_query.curation.wiki import profile_of
from loredb_query.language.tokens import estimate_tokens
from loredb_query.notes.episodes import OPENING
from loredb_query.recall.packing import Packer, budget_of
from loredb_query.usage import note_answer
from loredb_query.worker import Worker

CONSIDERED = 300  # of each type in each namespace, by weight and then by age
SESSIONS, PROFILED = 5, 100
OPENING_CHARS = 240
RECENT_SHARE = 0.25
LONGEST_SHARE = 0.25  # so that one document cannot crowd out every decision
HALF_LIFE_MS = 180 * DAY_MS
STANDING, RECENT = "Standing decisions and facts:\n", "Recent sessions began with:\n"


async def briefing(
    storage: StorageService, worker: Worker, request: BriefingRequest, caller: Caller
) -> BriefingResponse:
    started, budget, as_of = perf_counter(), budget_of(request), optional(request, "as_of")
    now = time_ns() // 1_000_000 if as_of is None else as_of
    excluded = set(request.exclude_ids)

    async def listed(
        namespace: str | None, where: rec.Filter, order: st.ScanRequest.Order, limit: int
    ) -> list[rec.Memory]:
        scan = st.ScanRequest(namespace=namespace, filter=where, order=order, limit=limit)
        read = st.ReadRequest(
            locators=(await storage.scan(scan, caller)).locators, as_of=as_of, include_usage=True
        )
        records = (await storage.read(read, caller)).records
        return [record for record in records if record.id not in excluded]

    facts = []
    for namespace in {namespace_of(request), *request.namespaces}:
        for kind in (rec.MEMORY_TYPE_SEMANTIC, rec.MEMORY_TYPE_PROCEDURAL):
            where = rec.Filter(type=kind, valid_at=now, as_of=as_of)
            facts += await listed(namespace, where, st.ScanRequest.ORDER_WEIGHTIEST, CONSIDERED)
    replaced = {e.to_id for fact in facts for e in fact.relationships if e.kind == SUPERSEDES}
    facts = [f for f in facts if f.id not in replaced and len(f.data) <= 4 * LONGEST_SHARE * budget]
    facts.sort(key=lambda fact: (not fact.pinned, -_worth(fact, now), -fact.id))
    by_id = {fact.id: fact for fact in facts}
    for edge in (e for fact in facts for e in fact.relationships if e.kind == CONFLICTS):
        if older := by_id.get(edge.to_id):
            older.conflicts_with.append(edge.from_id)
            by_id[edge.from_id].conflicts_with.append(edge.to_id)
    profile = await profile_of(worker, facts[:PROFILED])
    heading = f"Project profile. {profile}\n" * bool(profile) + STANDING

    where = rec.Filter(type=rec.MEMORY_TYPE_EPISODIC, tags=[OPENING], as_of=as_of)
    openings = await listed(namespace_of(request), where, st.ScanRequest.ORDER_NEWEST, SESSIONS)
    for opening in openings:
        if len(line := " ".join(opening.data.split())) > OPENING_CHARS:
            opening.data = line[:OPENING_CHARS] + "…"

    response = BriefingResponse()
    recent = await _section(RECENT, openings, round(RECENT_SHARE * budget))
    for part in (await _section(heading, facts, budget - recent.tokens), recent):
        response.records.extend(part.records)
        response.context += part.context
        response.tokens += part.tokens
    note_answer(storage, caller, request, response, started)
    return response


def _worth(fact: rec.Memory, now: int) -> float:
    age = max(now - (fact.occurred_at or fact.updated), 0)
    freshness: float = 0.5 + 0.5 * 0.5 ** (age / HALF_LIFE_MS)
    return importance_of(fact) * fact.confidence * freshness * (1 + 0.1 * log1p(fact.recall_count))


async def _section(heading: str, records: list[rec.Memory], budget: int) -> BriefingResponse:
    cost, section, pacer = estimate_tokens(heading), BriefingResponse(), Pacer()
    packer = Packer(budget - cost)
    for record in records:
        if packer.add(record) is None:
            section.records.append(record)
        await pacer.breathe()
    if section.records:
        section.context, section.tokens = heading + "".join(packer.lines), cost + packer.tokens
    return section
