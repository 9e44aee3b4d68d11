"""What one query node and one shard sustain, and what each request costs each process."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import psutil

from bench.cluster.lab import Lab
from bench.datasets.coding import CODING, coding_words
from bench.datasets.labelled import read
from bench.datasets.workload import Workload
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_embedded, wait_until_indexed
from loredb_client import Client

CLIENTS, SECONDS, BATCH = 8, 15, 500
HEADINGS = "", "A second", "Gateway", "Query node", "Leader", "A replica"


def sizing_rows(lab: Lab, records: int) -> Iterator[Row]:
    (coding,) = read(CODING)
    workload = Workload(records, dimensions=0, vocabulary=coding_words())
    leader, client = lab.leader(0), Client(port=lab.port, namespace="large")
    replica = next(name for name in lab.shards[0] if name != leader)
    processes = [
        psutil.Process(lab.processes[n].pid) for n in ("gateway", "query", leader, replica)
    ]

    def measured(name: str, work: Callable[[], int]) -> Row:
        before, started = [sum(p.cpu_times()[:2]) for p in processes], time.monotonic()
        count = work()
        costs = (
            1000 * (sum(p.cpu_times()[:2]) - b) / count
            for p, b in zip(processes, before, strict=True)
        )
        return (
            name,
            f"{count / (time.monotonic() - started):,.0f}",
            *(f"{ms:.2f} ms" for ms in costs),
        )

    def load() -> int:
        for batch in workload.batches(BATCH):
            client.remember_many({"data": each["data"]} for each in batch)
        wait_until_indexed(client, records)
        return records

    def by_many(request: Callable[[int], object]) -> int:
        def one(_: int) -> int:
            done, give_up = 0, time.monotonic() + SECONDS
            while time.monotonic() < give_up:
                request(done := done + 1)
            return done

        with ThreadPoolExecutor(CLIENTS) as pool:
            return sum(pool.map(one, range(CLIENTS)))

    wait_until_embedded(client)
    empty = [process.memory_info().rss for process in processes]
    yield measured("Loading in batches, until embedded and indexed", load)
    time.sleep(10)  # for the replicas' graphs and the checkpoints
    grown = [(p.memory_info().rss - was) / records for p, was in zip(processes, empty, strict=True)]
    stats, questions = client.stats(), [question.text for question in coding.questions]
    yield measured(
        "`recall`", lambda: by_many(lambda n: client.recall(questions[n % len(questions)]))
    )
    single = {"indexed_text": "", "collection": "writes"}
    yield measured(
        "`insert`, one at a time, not embedded",
        lambda: by_many(
            lambda n: client.call("insert", type="semantic", data=f"note {n}", **single)
        ),
    )
    yield "Resident when empty", "", *(f"{size / 1e6:.0f} MB" for size in empty)
    yield "Resident, for each memory", "", "", "", *(f"{size / 1000:.1f} kB" for size in grown[2:])
    yield (
        "Of that, the index",
        "",
        "",
        "",
        f"{stats['memory']['index_bytes_total'] / records / 1000:.1f} kB",
        "",
    )
    files = [path for path in (lab.folder / leader).rglob("*") if path.is_file()]
    yield (
        "On disk, for each memory",
        "",
        "",
        "",
        f"{sum(p.stat().st_size for p in files) / records / 1000:.1f} kB",
        "",
    )
