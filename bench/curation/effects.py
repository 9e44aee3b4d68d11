"""What curating does to recall: on public sets, and to its speed while a cycle runs."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from bench.datasets.coding import CODING
from bench.datasets.labelled import read
from bench.datasets.statements import statements
from bench.harness.deployment import Deployment
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_embedded, wait_until_indexed
from bench.quality import measure
from loredb_client import Client
from loredb_client.results import Json

RECALLS_A_SECOND = 20
TURNS_A_SESSION = 20


def quality_rows(client: Client, paths: list[Path]) -> Iterator[Row]:
    for path in paths:
        loaded = measure.load(client, read(path))
        before = measure.ranking(loaded)
        actions = sum(
            sum(client.call("curate", namespace=each.namespace)["counts"].values())
            for each in loaded
        )
        wait_until_embedded(client)
        after = measure.ranking(loaded)
        yield (
            path.stem,
            actions,
            *(f"{before[name]:.3f} → {after[name]:.3f}" for name in ("R@10", "MRR")),
        )


def load_rows(server: Deployment, records: int) -> Iterator[Row]:
    """Half are statements, and half the turns of old sessions."""
    (coding,) = read(CODING)
    questions = [question.text for question in coding.questions]
    with Client(port=server.port, namespace="large", timeout_s=3600) as client:
        for number, batch in enumerate(statements(records).batches(TURNS_A_SESSION * 25)):
            memories: list[Json] = [{"type": "semantic", "data": each["data"]} for each in batch]
            if number % 2:
                for place, turn in enumerate(memories):
                    turn |= {"type": "episodic", "occurred_at": 1}
                    turn["session_id"] = f"{number} {place // TURNS_A_SESSION}"
            client.call("insert", records=memories)
        wait_until_indexed(client, records)

        def recall_ms(number: int) -> float:
            time.sleep(1 / RECALLS_A_SECOND)
            started = time.perf_counter()
            client.recall(questions[number % len(questions)], track_usage=False)
            return 1000 * (time.perf_counter() - started)

        def row(name: str, times: list[float]) -> Row:
            return name, len(times), *(f"{each:.1f}" for each in np.percentile(times, (50, 99)))

        yield row("No cycle", list(map(recall_ms, range(500))))
        with ThreadPoolExecutor() as pool:
            started, times = time.perf_counter(), list[float]()
            cycle = pool.submit(client.call, "curate")
            while not cycle.done():
                times.append(recall_ms(len(times)))
        done = sum(cycle.result()["counts"].values())
        yield row(
            f"During the first cycle: {time.perf_counter() - started:.0f} s, {done:,} actions",
            times,
        )
        started = time.perf_counter()
        examined = client.call("curate")["examined"]
        yield (
            f"The next cycle: {1000 * (time.perf_counter() - started):.0f} ms, {examined} read",
            "",
            "",
            "",
        )
