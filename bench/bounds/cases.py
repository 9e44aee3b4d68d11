"""For each stated limit, a request that can be made at any size.

Each function here stores whatever its request needs, and returns the request.
"""

import socket
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle

from bench.bounds.records import facts, insert_request, link, prose, store, vector
from bench.harness import wire
from loredb.model import limits
from loredb_client import Client
from loredb_client.results import Json

NAMESPACE = "bounds"
NEARLY_A_MIB = 1_000_000

Prepare = Callable[[Client, int], Json]

_watches: list[socket.socket] = []  # which must stay open until their write has been measured


@dataclass(frozen=True)
class Case:
    """One row of the table."""

    name: str  # with {} for the size
    size: int
    prepare: Prepare
    refused_at: int | None = None  # a size that is past the limit
    limit: int | None = None  # the number that the refusal names, if that is not the size


def _long_text(_: Client, size: int) -> Json:
    return insert_request([{"data": prose(size)}])


def _long_texts(_: Client, size: int) -> Json:
    return insert_request({"data": prose(NEARLY_A_MIB, seed)} for seed in range(size))


def _batch(_: Client, size: int) -> Json:
    tags = [f"{number:064}" for number in range(limits.MAX_TAGS)]
    return insert_request(
        {"data": prose(200, seed), "embedding": vector(seed), "tags": tags} for seed in range(size)
    )


def _many_vectors(_: Client, size: int) -> Json:
    return insert_request([{"embeddings": [vector(seed) for seed in range(size)]}] * 100)


def _large_metadata(_: Client, size: int) -> Json:
    field_count = (size - 1) // len('"0123456789":1,')
    metadata = {f"{number:010}": 1 for number in range(field_count)}
    return insert_request([{"metadata": metadata}] * 400)


def _brackets(_: Client, size: int) -> Json:
    return {"operation": "count", "unused": [{}] * (size - 2)}


def _commas(_: Client, size: int) -> Json:
    return {"operation": "count", "unused": [0.5] * (size - 2)}


def _transaction(client: Client, size: int) -> Json:
    ids = store(client, facts(size))
    return {
        "operation": "transact",
        "conditions": [{"id": each, "version": 1} for each in ids],
        "writes": [{"update": {"id": each, "data": prose(200, each)}} for each in ids],
    }


def _repeated_updates(client: Client, size: int) -> Json:
    (large,) = store(client, [{"data": prose(NEARLY_A_MIB)}])
    return {"operation": "transact", "writes": [{"update": {"id": large, "importance": 1}}] * size}


def _imported_history(_: Client, size: int) -> Json:
    steps = [{"content": {"type": "semantic", "data": prose(200, seed)}} for seed in range(size)]
    return {"operation": "ingest", "items": [{"origin": "one", "steps": steps}]}


def _imported_histories(client: Client, size: int) -> Json:
    (item,) = _imported_history(client, 100)["items"]
    return {"operation": "ingest", "items": [item | {"origin": str(n)} for n in range(size)]}


def _replacements(client: Client, size: int) -> Json:
    older = store(client, facts(100 * size))
    return insert_request({"supersedes": older[start::100]} for start in range(100))


def _long_reply(client: Client, size: int) -> Json:
    records = [{"data": prose(NEARLY_A_MIB, seed), "indexed_text": ""} for seed in range(size)]
    store(client, records, batch_size=10)
    return {"operation": "search", "top_k": size}


def _deep_page(client: Client, size: int) -> Json:
    store(client, facts(size + limits.MAX_TOP_K))
    return {"operation": "search", "query": "port", "top_k": limits.MAX_TOP_K, "offset": size}


def _metadata_conditions(client: Client, size: int) -> Json:
    store(client, facts(100_000))
    conditions = {f"field{number}": {"$exists": False} for number in range(size)}
    return {"operation": "count", "metadata": conditions}


def _long_query(client: Client, size: int) -> Json:
    store(client, [{"data": prose(400, seed)} for seed in range(10_000)])
    return {"operation": "recall", "query": prose(size), "deadline_ms": limits.MAX_DEADLINE_MS}


def _large_budget(client: Client, size: int) -> Json:
    store(client, [{"data": f"The queue: {prose(4000, seed)}"} for seed in range(2000)])
    return {
        "operation": "recall",
        "query": "queue",
        "top_k": limits.MAX_TOP_K,
        "budget_tokens": size,
        "exclude_ids": list(range(1, limits.MAX_EXCLUDED + 1)),
        "namespaces": [f"other{number}" for number in range(limits.MAX_NAMESPACES)],
        "deadline_ms": limits.MAX_DEADLINE_MS,
    }


def _long_turns(_: Client, size: int) -> Json:
    kinds = cycle(("user", "command", "assistant"))
    turns = [
        {"id": str(number), "kind": kind, "text": prose(limits.MAX_TURN_BYTES, number)}
        for number, kind in zip(range(size), kinds, strict=False)
    ]
    return {"operation": "capture", "session_id": "long", "turns": turns}


def _long_session(client: Client, size: int) -> Json:
    client.call("capture", session_id="long", turns=_long_turns(client, size)["turns"])
    return {"operation": "distil_next", "ended_session_id": "long"}


def _edges_in_history(client: Client, size: int) -> Json:
    hub, *others = store(client, facts(size + 1))
    link(client, [(hub, other) for other in others])
    return {"operation": "history", "id": hub}


def _wide_walk(client: Client, size: int) -> Json:
    ids = store(client, facts(size))
    tree = [(ids[(child - 1) // 8], ids[child]) for child in range(1, size)]  # 8 to a parent
    link(client, tree)
    return {"operation": "traverse", "id": ids[0], "depth": limits.MAX_DEPTH}


def _working_memory(client: Client, size: int) -> Json:
    for seed in range(size):
        client.call("insert", type="working", session_id="s", data=prose(100_000, seed))
    return {"operation": "list_working", "session_id": "s"}


def _watched_write(client: Client, size: int) -> Json:
    _watches[:] = [wire.open_watch(client.port, NAMESPACE) for _ in range(size)]
    return insert_request(facts(10))


def _chain(client: Client, size: int) -> Json:
    records: list[Json] = [{"data": "The queue is Redis", "key": "0"}]
    for number in range(1, size):
        text = f"The queue has {number} workers"
        records.append({"data": text, "key": str(number), "supersedes_key": str(number - 1)})
    store(client, records)
    return {"operation": "recall", "query": "Redis queue"}


def _erasure(client: Client, size: int) -> Json:
    first, *_ = store(client, facts(size))
    return {"operation": "erase", "id": first}


def _limited(name: str, limit: int, prepare: Prepare) -> Case:
    """Make a case whose size is a limit, and which must be refused at 1% past it."""
    return Case(name, limit, prepare, refused_at=limit + max(limit // 100, 1))


CASES = (
    _limited("A text of {} bytes", limits.DEFAULT_MAX_PAYLOAD_BYTES, _long_text),
    Case("A batch of {} texts of 1 MB", 32, _long_texts, refused_at=34, limit=32 * limits.MIB),
    _limited("A batch of {} with vectors and 32 tags", limits.MAX_BATCH, _batch),
    _limited("100 memories with {} vectors each", limits.MAX_VECTORS, _many_vectors),
    _limited("400 memories with {} bytes of metadata", limits.MAX_METADATA_BYTES, _large_metadata),
    _limited("JSON with {} brackets", limits.MAX_JSON_CONTAINERS, _brackets),
    _limited("JSON with {} commas", limits.MAX_JSON_VALUES, _commas),
    _limited("A transaction of {} conditions and writes", limits.MAX_BATCH, _transaction),
    Case(
        "{} updates of 1 MB at once",
        30,
        _repeated_updates,
        refused_at=1000,
        limit=limits.MAX_WRITE_GROWTH_BYTES,
    ),
    _limited("An import of {} versions", limits.MAX_STEPS, _imported_history),
    _limited("An import of {} items of 100 versions", limits.MAX_BATCH, _imported_histories),
    _limited("100 memories that replace {} each", limits.MAX_SUPERSEDED, _replacements),
    Case(
        "A reply of {} texts of 1 MB", 32, _long_reply, refused_at=40, limit=limits.MAX_REPLY_BYTES
    ),
    Case("The top 1,000 after {} others", limits.MAX_OFFSET, _deep_page),
    _limited(
        "{} conditions on the metadata of 100,000",
        limits.MAX_METADATA_CONDITIONS,
        _metadata_conditions,
    ),
    _limited("`recall` with a query of {} bytes", limits.MAX_QUERY_BYTES, _long_query),
    Case("`recall` of {} tokens", limits.MAX_BUDGET_TOKENS, _large_budget),
    _limited("`capture` of {} turns of 64 KiB", limits.MAX_TURNS, _long_turns),
    Case("A distilling task from {} such turns", limits.MAX_TURNS, _long_session),
    Case("`history` with {} edges", limits.MAX_EDGES, _edges_in_history),
    Case("A walk over {} memories", limits.MAX_TRAVERSED, _wide_walk),
    Case("{} working memories of 100 kB", 256, _working_memory),
    Case("A write that {} watches see", limits.MAX_WATCHERS, _watched_write),
    Case("`recall` in a chain of {} replacements", 30_000, _chain),
    Case("`erase` among {} memories", 100_000, _erasure),
)
