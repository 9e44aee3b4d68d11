"""What a cycle of curation does to the speed of recall while it runs."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bench.datasets.coding import coding_questions
from bench.datasets.statements import statements
from bench.harness.stopwatch import seconds_taken
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_indexed
from loredb_client import Client
from loredb_client.results import Json

BATCH = 500
TURNS_A_SESSION = 20
RECALLS_A_SECOND = 20
QUIET_RECALLS = 500


def latency_rows(client: Client, records: int) -> Iterator[Row]:
    """Time recalls before and during a first cycle, and then time a second cycle."""
    _fill(client, records)
    questions = coding_questions()

    def recall_ms(number: int) -> float:
        time.sleep(1 / RECALLS_A_SECOND)
        question = questions[number % len(questions)]
        return 1000 * seconds_taken(client.recall, question, track_usage=False)

    yield _row("No cycle", [recall_ms(number) for number in range(QUIET_RECALLS)])

    times_ms: list[float] = []
    started = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        cycle = pool.submit(client.call, "curate")
        while not cycle.done():
            times_ms.append(recall_ms(len(times_ms)))
    seconds = time.perf_counter() - started
    actions = sum(cycle.result()["counts"].values())
    yield _row(f"During the first cycle: {seconds:.0f} s, {actions:,} actions", times_ms)

    started = time.perf_counter()
    examined = client.call("curate")["examined"]
    milliseconds = 1000 * (time.perf_counter() - started)
    yield f"The next cycle: {milliseconds:.0f} ms, {examined} read", "", "", ""


def _fill(client: Client, records: int) -> None:
    """Store half of the records as statements, and half as the turns of old sessions."""
    for number, batch in enumerate(statements(records).batches(BATCH)):
        texts = [record["data"] for record in batch]
        if number % 2:
            memories = _old_turns(texts, number)
        else:
            memories = [{"type": "semantic", "data": text} for text in texts]
        client.call("insert", records=memories)
    wait_until_indexed(client, records)


def _old_turns(texts: list[str], batch_number: int) -> list[Json]:
    return [
        {
            "type": "episodic",
            "data": text,
            "occurred_at": 1,
            "session_id": f"{batch_number} {index // TURNS_A_SESSION}",
        }
        for index, text in enumerate(texts)
    ]


def _row(name: str, times_ms: list[float]) -> Row:
    median_ms, p99_ms = np.percentile(times_ms, (50, 99))
    return name, len(times_ms), f"{median_ms:.1f}", f"{p99_ms:.1f}"
