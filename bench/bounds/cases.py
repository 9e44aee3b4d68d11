"""For each stated limit, a request of any size, and the stored shapes that it needs."""

import json
import socket
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from string import ascii_lowercase

from loredb.model import limits
from loredb_client import Client
from loredb_client.results import Json

NAMESPACE = "bounds"
WIDTH = 384  # of the server's vectors, by default
NEARLY_A_MIB = 1_000_000
# Far more words than people use, as a new word costs the index more than a known one.
_WORDS = ["".join(Random(seed).choices(ascii_lowercase, k=7)) for seed in range(200_000)]
_watches: list[socket.socket] = []


@dataclass(frozen=True)
class Case:
    name: str  # with {} for the size
    size: int
    prepare: Callable[[Client, int], Json]  # stores what is needed, and gives the request
    refused_at: int | None = None  # a size that is past the limit
    limit: int | None = None  # the number that the refusal names, if that is not the size


def prose(size_bytes: int, seed: int = 0) -> str:
    """Give sentences of random words, of exactly this length."""
    words = Random(seed).choices(_WORDS, k=size_bytes // 8 + 1)
    sentences = (" ".join(words[start : start + 12]) for start in range(0, len(words), 12))
    return ".\n".join(sentences)[:size_bytes]


def vector(seed: int) -> list[float]:
    random = Random(seed)
    return [round(random.gauss(), 7) for _ in range(WIDTH)]


def insert(records: Iterable[Json]) -> Json:
    batch = [{"type": "semantic", "data": "a fact"} | each for each in records]
    return {"operation": "insert", "records": batch}


def store(client: Client, records: list[Json], batch_size: int = limits.MAX_BATCH) -> list[int]:
    ids = []
    for start in range(0, len(records), batch_size):
        batch = insert(records[start : start + batch_size])["records"]
        ids += [each["id"] for each in client.call("insert", records=batch)["records"]]
    client.count()  # which waits for the index
    return ids


def facts(count: int) -> list[Json]:
    return [
        {"data": f"Service {n} listens on port {n % 997}", "metadata": {"port": n % 997}}
        for n in range(count)
    ]


def link(client: Client, pairs: list[tuple[int, int]]) -> None:
    writes = [{"relate": {"from_id": source, "to_id": target}} for source, target in pairs]
    for start in range(0, len(writes), limits.MAX_BATCH):
        client.transact(writes[start : start + limits.MAX_BATCH])


def long_text(_: Client, size: int) -> Json:
    return insert([{"data": prose(size)}])


def long_texts(_: Client, size: int) -> Json:
    return insert({"data": prose(NEARLY_A_MIB, seed)} for seed in range(size))


def batch(_: Client, size: int) -> Json:
    tags = [f"{number:064}" for number in range(limits.MAX_TAGS)]
    return insert(
        {"data": prose(200, seed), "embedding": vector(seed), "tags": tags} for seed in range(size)
    )


def many_vectors(_: Client, size: int) -> Json:
    return insert([{"embeddings": [vector(seed) for seed in range(size)]}] * 100)


def large_metadata(_: Client, size: int) -> Json:
    metadata = {f"{number:010}": 1 for number in range((size - 1) // len('"0123456789":1,'))}
    return insert([{"metadata": metadata}] * 400)


def brackets(_: Client, size: int) -> Json:
    return {"operation": "count", "unused": [{}] * (size - 2)}


def commas(_: Client, size: int) -> Json:
    return {"operation": "count", "unused": [0.5] * (size - 2)}


def transaction(client: Client, size: int) -> Json:
    ids = store(client, facts(size))
    return {
        "operation": "transact",
        "conditions": [{"id": each, "version": 1} for each in ids],
        "writes": [{"update": {"id": each, "data": prose(200, each)}} for each in ids],
    }


def repeated_updates(client: Client, size: int) -> Json:
    (large,) = store(client, [{"data": prose(NEARLY_A_MIB)}])
    return {"operation": "transact", "writes": [{"update": {"id": large, "importance": 1}}] * size}


def imported_history(_: Client, size: int) -> Json:
    steps = [{"content": {"type": "semantic", "data": prose(200, seed)}} for seed in range(size)]
    return {"operation": "ingest", "items": [{"origin": "one", "steps": steps}]}


def imported_histories(client: Client, size: int) -> Json:
    (item,) = imported_history(client, 100)["items"]
    return {"operation": "ingest", "items": [item | {"origin": str(n)} for n in range(size)]}


def replacements(client: Client, size: int) -> Json:
    older = store(client, facts(100 * size))
    return insert({"supersedes": older[start::100]} for start in range(100))


def long_reply(client: Client, size: int) -> Json:
    records = [{"data": prose(NEARLY_A_MIB, seed), "indexed_text": ""} for seed in range(size)]
    store(client, records, batch_size=10)
    return {"operation": "search", "top_k": size}


def deep_page(client: Client, size: int) -> Json:
    store(client, facts(size + limits.MAX_TOP_K))
    return {"operation": "search", "query": "port", "top_k": limits.MAX_TOP_K, "offset": size}


def metadata_conditions(client: Client, size: int) -> Json:
    store(client, facts(100_000))
    conditions = {f"field{number}": {"$exists": False} for number in range(size)}
    return {"operation": "count", "metadata": conditions}


def long_query(client: Client, size: int) -> Json:
    store(client, [{"data": prose(400, seed)} for seed in range(10_000)])
    return {"operation": "recall", "query": prose(size), "deadline_ms": limits.MAX_DEADLINE_MS}


def large_budget(client: Client, size: int) -> Json:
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


def long_turns(_: Client, size: int) -> Json:
    kinds = ("user", "command", "assistant")
    turns = [
        {"id": str(n), "kind": kinds[n % len(kinds)], "text": prose(limits.MAX_TURN_BYTES, n)}
        for n in range(size)
    ]
    return {"operation": "capture", "session_id": "long", "turns": turns}


def long_session(client: Client, size: int) -> Json:
    client.call("capture", session_id="long", turns=long_turns(client, size)["turns"])
    return {"operation": "distil_next", "ended_session_id": "long"}


def edges_in_history(client: Client, size: int) -> Json:
    hub, *others = store(client, facts(size + 1))
    link(client, [(hub, other) for other in others])
    return {"operation": "history", "id": hub}


def wide_walk(client: Client, size: int) -> Json:
    ids = store(client, facts(size))
    link(client, [(ids[(place - 1) // 8], ids[place]) for place in range(1, size)])
    return {"operation": "traverse", "id": ids[0], "depth": limits.MAX_DEPTH}


def working_memory(client: Client, size: int) -> Json:
    for seed in range(size):
        client.call("insert", type="working", session_id="s", data=prose(100_000, seed))
    return {"operation": "list_working", "session_id": "s"}


def watched_write(client: Client, size: int) -> Json:
    _watches.clear()  # those on the last server
    for _ in range(size):
        watch = socket.create_connection((client.host, client.port))
        watch.sendall(encode({"operation": "watch"}))
        watch.recv(4096)
        _watches.append(watch)
    return insert(facts(10))


def chain(client: Client, size: int) -> Json:
    records: list[Json] = [{"data": "The queue is Redis", "key": "0"}]
    for number in range(1, size):
        text = f"The queue has {number} workers"
        records.append({"data": text, "key": str(number), "supersedes_key": str(number - 1)})
    store(client, records)
    return {"operation": "recall", "query": "Redis queue"}


def erasure(client: Client, size: int) -> Json:
    first, *_ = store(client, facts(size))
    return {"operation": "erase", "id": first}


def encode(request: Json) -> bytes:
    return json.dumps(request | {"agent_id": NAMESPACE}, separators=(",", ":")).encode() + b"\n"


def _limited(name: str, limit: int, prepare: Callable[[Client, int], Json]) -> Case:
    return Case(name, limit, prepare, refused_at=limit + max(limit // 100, 1))


CASES = (
    _limited("A text of {} bytes", limits.DEFAULT_MAX_PAYLOAD_BYTES, long_text),
    Case("A batch of {} texts of 1 MB", 32, long_texts, 34, 32 * limits.MIB),
    _limited("A batch of {} with vectors and 32 tags", limits.MAX_BATCH, batch),
    _limited("100 memories with {} vectors each", limits.MAX_VECTORS, many_vectors),
    _limited("400 memories with {} bytes of metadata", limits.MAX_METADATA_BYTES, large_metadata),
    _limited("JSON with {} brackets", limits.MAX_JSON_CONTAINERS, brackets),
    _limited("JSON with {} commas", limits.MAX_JSON_VALUES, commas),
    _limited("A transaction of {} conditions and writes", limits.MAX_BATCH, transaction),
    Case("{} updates of 1 MB at once", 30, repeated_updates, 1000, limits.MAX_WRITE_GROWTH_BYTES),
    _limited("An import of {} versions", limits.MAX_STEPS, imported_history),
    _limited("An import of {} items of 100 versions", limits.MAX_BATCH, imported_histories),
    _limited("100 memories that replace {} each", limits.MAX_SUPERSEDED, replacements),
    Case("A reply of {} texts of 1 MB", 32, long_reply, 40, limits.MAX_REPLY_BYTES),
    Case("The top 1,000 after {} others", limits.MAX_OFFSET, deep_page),
    _limited(
        "{} conditions on the metadata of 100,000",
        limits.MAX_METADATA_CONDITIONS,
        metadata_conditions,
    ),
    _limited("`recall` with a query of {} bytes", limits.MAX_QUERY_BYTES, long_query),
    Case("`recall` of {} tokens", limits.MAX_BUDGET_TOKENS, large_budget),
    _limited("`capture` of {} turns of 64 KiB", limits.MAX_TURNS, long_turns),
    Case("A distilling task from {} such turns", limits.MAX_TURNS, long_session),
    Case("`history` with {} edges", limits.MAX_EDGES, edges_in_history),
    Case("A walk over {} memories", limits.MAX_TRAVERSED, wide_walk),
    Case("{} working memories of 100 kB", 256, working_memory),
    Case("A write that {} watches see", limits.MAX_WATCHERS, watched_write),
    Case("`recall` in a chain of {} replacements", 30_000, chain),
    Case("`erase` among {} memories", 100_000, erasure),
)
