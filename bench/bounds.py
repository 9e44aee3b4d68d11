"""What the heaviest requests cost, and how long a bystander waits meanwhile."""

import argparse
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from bench.deployment import Deployment
from bench.pages import Row, publish
from loredb.limits import MAX_BATCH
from loredb_client import Client, LoreError
from loredb_client.results import Json

PAUSE_S = 0.005


def measured(name: str, work: Callable[[], object], bystander: Callable[[], object]) -> Row:
    """Time the work, and the slowest of the bystander's calls while it runs."""
    waits: list[float] = []
    done = threading.Event()

    def stand_by() -> None:
        while not done.wait(PAUSE_S) or not waits:
            asked = time.perf_counter()
            bystander()
            waits.append(time.perf_counter() - asked)

    thread = threading.Thread(target=stand_by)
    thread.start()
    started = time.perf_counter()
    try:
        work()
        seconds = time.perf_counter() - started
    finally:
        done.set()
        thread.join()
    return name, f"{1000 * seconds:,.0f}", f"{1000 * max(waits):,.0f}"


def store(client: Client, records: list[Json]) -> list[int]:
    ids = []
    for start in range(0, len(records), MAX_BATCH):
        batch = [{"type": "semantic"} | each for each in records[start : start + MAX_BATCH]]
        ids += [each["id"] for each in client.call("insert", records=batch)["records"]]
    client.count()  # which waits for the index
    return ids


def updates_row(client: Client) -> Row:
    (large,) = store(client, [{"data": "x" * 1_000_000}])

    def update() -> None:
        with suppress(LoreError):
            client.transact([{"update": {"id": large, "importance": 0.5}}] * MAX_BATCH)

    return measured("1,000 updates of a 1 MB memory in one write, refused", update, client.ping)


def history_row(client: Client) -> Row:
    hub, *others = store(client, [{"data": "a fact"}] * 2001)
    for part in (others[:MAX_BATCH], others[MAX_BATCH:]):
        client.transact([{"relate": {"from_id": hub, "to_id": other}} for other in part])
    name = "A page of `history` of a memory with 2,000 edges"
    return measured(name, lambda: client.call("history", id=hub), client.ping)


def chain_row(client: Client) -> Row:
    records: list[Json] = [{"data": "The queue is Redis", "key": "0"}]
    for number in range(1, 30_000):
        text = f"The queue has {number} workers"
        records.append({"data": text, "key": str(number), "supersedes_key": str(number - 1)})
    newest = store(client, records)[-1]

    def recall() -> None:
        if [each.id for each in client.recall("Redis queue").records] != [newest]:
            raise SystemExit("recall did not give the newest of the chain")

    return measured("`recall` in a chain of 30,000 replacements", recall, client.ping)


def erasure_row(client: Client, records: int) -> Row:
    facts = [{"data": f"Service {n} listens on port {n % 997}"} for n in range(records)]
    first, *_ = store(client, facts)

    def erase() -> None:
        client.call("erase", id=first)
        time.sleep(10)

    def recall() -> None:
        if not client.recall("Which port does service 77 listen on?").records:
            raise SystemExit("recall found nothing during the erasure")

    name = f"`erase` among {records:,} memories, and ten more seconds; the bystander recalls"
    return measured(name, erase, recall)


def rows(server: Deployment, records: int) -> Iterator[Row]:
    for make_row in (updates_row, history_row, chain_row):
        with Client(port=server.port, namespace=make_row.__name__) as client:
            yield make_row(client)
    with Client(port=server.port, namespace="large") as client:
        yield erasure_row(client, records)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.bounds", description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        server = Deployment(Path(scratch), "serve", embedder="none", curate_sec=0)
        with server.running():
            results = list(rows(server, flags.records))
    headings = ("", "Takes, ms", "A bystander's longest wait, ms")
    publish("team-server.md" if flags.docs else None, "bounds", headings, results)


if __name__ == "__main__":
    main()
