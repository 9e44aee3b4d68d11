"""What one query node and one shard sustain, and what each request costs each process."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil

from bench.cluster.lab import Lab
from bench.datasets.coding import coding_questions, coding_words
from bench.datasets.workload import Workload
from bench.harness.tables import Row
from bench.harness.waiting import wait_until_embedded, wait_until_indexed
from loredb_client import Client

HEADINGS = ("", "A second", "Gateway", "Query node", "Leader", "A replica")
CLIENTS = 8
SECONDS = 15
BATCH = 500


def sizing_rows(lab: Lab, records: int) -> Iterator[Row]:
    """Load the first shard, and measure the processor time, memory and disk that it takes."""
    client = Client(port=lab.port, namespace="large")
    workload = Workload(records, dimensions=0, vocabulary=coding_words())
    questions = coding_questions()
    leader = lab.leader(0)
    replica = next(node for node in lab.shards[0] if node != leader)
    names = ("gateway", "query", leader, replica)  # in the order of the HEADINGS
    processes = [psutil.Process(lab.processes[name].pid) for name in names]
    cost_row = partial(_cost_row, processes)

    def load() -> int:
        for batch in workload.batches(BATCH):
            client.remember_many({"data": record["data"]} for record in batch)
        wait_until_indexed(client, records)
        return records

    def recall(number: int) -> None:
        client.recall(questions[number % len(questions)])

    def insert(number: int) -> None:
        text = f"note {number}"
        client.call("insert", type="semantic", data=text, indexed_text="", collection="writes")

    def for_each_memory(size_bytes: float) -> str:
        return f"{size_bytes / records / 1000:.1f} kB"

    wait_until_embedded(client)
    empty_bytes = _resident_bytes(processes)
    yield cost_row("Loading in batches, until embedded and indexed", load)
    time.sleep(10)  # for the replicas' graphs and the checkpoints
    _, _, leader_growth, replica_growth = _differences(empty_bytes, _resident_bytes(processes))
    index_bytes = client.stats()["memory"]["index_bytes_total"]

    yield cost_row("`recall`", lambda: _from_many_clients(recall))
    yield cost_row("`insert`, one at a time, not embedded", lambda: _from_many_clients(insert))
    disk_bytes = sum(
        path.stat().st_size for path in (lab.folder / leader).rglob("*") if path.is_file()
    )

    yield "Resident when empty", "", *(f"{size / 1e6:.0f} MB" for size in empty_bytes)
    growths = [for_each_memory(leader_growth), for_each_memory(replica_growth)]
    yield "Resident, for each memory", "", "", "", *growths
    yield "Of that, the index", "", "", "", for_each_memory(index_bytes), ""
    yield "On disk, for each memory", "", "", "", for_each_memory(disk_bytes), ""


def _cost_row(processes: list[psutil.Process], name: str, work: Callable[[], int]) -> Row:
    """Do some work, which returns how many things it did. Give its rate and each process's cost."""
    before = _processor_seconds(processes)
    started = time.monotonic()
    count = work()
    per_second = count / (time.monotonic() - started)
    spent = _differences(before, _processor_seconds(processes))
    return name, f"{per_second:,.0f}", *(f"{1000 * seconds / count:.2f} ms" for seconds in spent)


def _from_many_clients(request: Callable[[int], None]) -> int:
    """Have each client send numbered requests for a while, and count them all."""

    def keep_sending(_: int) -> int:
        sent = 0
        deadline = time.monotonic() + SECONDS
        while time.monotonic() < deadline:
            sent += 1
            request(sent)
        return sent

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(keep_sending, range(CLIENTS)))


def _processor_seconds(processes: list[psutil.Process]) -> list[float]:
    times = [process.cpu_times() for process in processes]
    return [each.user + each.system for each in times]


def _resident_bytes(processes: list[psutil.Process]) -> list[float]:
    return [process.memory_info().rss for process in processes]


def _differences(before: list[float], after: list[float]) -> list[float]:
    return [new - old for old, new in zip(before, after, strict=True)]
