"""A year of daily sessions on a clock that this moves, with curation and without."""

import asyncio
from collections.abc import AsyncIterator
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

from loredb_query.capture.capture import IMPORTANCE

from bench.agent.sessions import TUNING, Labelled, read_sessions
from bench.pages import Row
from bench.quality.datasets import CODING, read
from loredb.access import ANYONE
from loredb.limits import DAY_MS, MIB
from loredb.v1.agent_pb2 import CaptureRequest, Turn
from loredb.v1.curation_pb2 import CurateRequest
from loredb.v1.memory_pb2 import InsertRequest, RecallRequest
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Memory
from loredb.v1.stats_pb2 import StatsRequest
from loredb_query.config import QueryConfig
from loredb_query.node import QueryNode, open_query
from loredb_storage.config import StorageConfig, wall_clock
from loredb_storage.node import open_storage

SESSIONS_A_DAY = 3
MEASURED_DAYS = (30, 90, 180, 240, 300, 330, 365)


def year_rows(folder: Path) -> list[Row]:
    async def run(curated: bool) -> list[Row]:
        return [row async for row in _live_through(folder / f"year-{curated}", curated)]

    both = zip(MEASURED_DAYS, asyncio.run(run(True)), asyncio.run(run(False)), strict=True)
    return [(day, *(f"{a} ({b})" for a, b in zip(*rows, strict=True))) for day, *rows in both]


async def _live_through(folder: Path, curated: bool) -> AsyncIterator[Row]:
    (standing,), sessions, now = read(CODING), cycle(read_sessions(TUNING)), wall_clock()
    async with (
        open_storage(StorageConfig(folder, clock=lambda: now)) as storage,
        open_query(QueryConfig(curate_sec=0), storage) as query,
    ):
        facts = [
            Memory(type=MEMORY_TYPE_SEMANTIC, data=m["data"], importance=IMPORTANCE["decision"])
            for m in standing.memories.values()
        ]
        stored = (await query.insert(InsertRequest(records=facts), ANYONE)).records
        labels = dict(zip((record.id for record in stored), standing.memories, strict=True))
        for day in range(1, 366):
            for session in islice(sessions, SESSIONS_A_DAY):
                opening = RecallRequest(query=session.turns[0]["text"], unprompted=True)
                await query.recall(opening, ANYONE)
                await query.capture(_capture_of(session, day), ANYONE)
            now += DAY_MS
            await _until_embedded(query)
            if curated:
                await query.curate(CurateRequest(), ANYONE)
            if day in MEASURED_DAYS:
                await asyncio.sleep(4)  # for retention, and for the index to shed what it took
                found = []
                for question in (each for each in standing.questions if each.relevant):
                    ask = RecallRequest(query=question.text, track_usage=False, deadline_ms=60_000)
                    hits = {labels.get(r.id) for r in (await query.recall(ask, ANYONE)).records}
                    found.append(len(hits & question.relevant) / len(question.relevant))
                stats = await query.stats(StatsRequest(), ANYONE)
                yield (
                    f"{stats.records:,}",
                    f"{stats.memory.index_bytes_total / MIB:.1f}",
                    f"{mean(found):.3f}",
                )


async def _until_embedded(query: QueryNode) -> None:
    while query.loading or (await query.stats(StatsRequest(), ANYONE)).embedding_backlog:
        await asyncio.sleep(0.005)


def _capture_of(session: Labelled, day: int) -> CaptureRequest:
    request = CaptureRequest(session_id=f"{day} {session.id}")
    for number, turn in enumerate(session.turns):
        kind = {"user": Turn.KIND_USER, "assistant": Turn.KIND_ASSISTANT}.get(turn["role"])
        if kind or turn.get("command"):
            request.turns.add(
                id=f"{request.session_id} {number}",
                kind=kind or Turn.KIND_COMMAND,
                text=turn["text"] if kind else turn["command"],
                failed=turn.get("failed", False),
            )
    return request
