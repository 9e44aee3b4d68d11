"""Measures how far the PostgreSQL mirror lags under steady writes, and how long a copy takes."""

import argparse
import asyncio
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import numpy as np
import psycopg

from bench.datasets.statements import BATCH, statements
from bench.harness.deployment import LOREDB, clean_environment, temporary_server
from bench.harness.postgres import temporary_postgres
from bench.harness.stopwatch import seconds_taken
from bench.harness.tables import Row, publish
from bench.harness.waiting import wait_until
from loredb_client import AsyncClient, Client

WRITERS = 16
POLL_S = 0.01


def main() -> None:
    """Load a server that has no model, copy it both ways, and then write to it at a set rate."""
    parser = argparse.ArgumentParser("python -m bench.sql", description=__doc__)
    parser.add_argument("--records", type=int, default=100_000, help="stored beforehand")
    parser.add_argument("--rate", type=int, default=500, help="writes a second")
    parser.add_argument("--seconds", type=int, default=60, help="for which to write")
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    with (
        temporary_server("serve", embedder="none", curate_sec=0) as server,
        temporary_postgres() as postgres,
    ):
        with Client(port=server.port, namespace="stored") as client:
            for batch in statements(flags.records).batches(BATCH):
                client.remember_many({"data": record["data"]} for record in batch)
        environment = clean_environment({"LOREDB_PORT": str(server.port)})

        def run(*arguments: str) -> None:
            subprocess.run([*LOREDB, *arguments], env=environment, check=True, capture_output=True)

        query_s = seconds_taken(run, "sql", "--namespace=stored", "SELECT count(*) FROM memories")
        snapshot_s = seconds_taken(run, "mirror", postgres.url, "--once")
        with _mirroring(postgres.url, environment):
            rows = list(_lag_rows(server.port, postgres.url, flags.rate, flags.seconds))
    rows.append((f"A first `mirror --once` of {flags.records:,} memories", f"{snapshot_s:.1f} s"))
    rows.append(("`loredb sql` over the same", f"{query_s:.1f} s"))
    publish("sql.md" if flags.docs else None, "speed", ("", "Measured"), rows)


@contextmanager
def _mirroring(url: str, environment: dict[str, str]) -> Iterator[None]:
    """Run a mirror, from when it says that it follows changes."""
    command = [*LOREDB, "mirror", url]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as mirror:
        try:
            if not any("following" in line for line in mirror.stderr or ()):
                raise RuntimeError("the mirror did not start")
            yield
        finally:
            mirror.terminate()


def _lag_rows(port: int, url: str, rate: int, seconds: int) -> Iterator[Row]:
    texts = [each["data"] for batch in statements(rate * seconds).batches(rate) for each in batch]
    seen: list[tuple[float, int]] = []
    done = Event()
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(_watch_highest_id, url, seen, done)
        try:
            started = time.monotonic()
            acknowledged = asyncio.run(_write(port, texts, rate))
            writing_s = time.monotonic() - started
            last_id = max(acknowledged)
            wait_until(lambda: watching.done() or seen[-1][1] >= last_id, "the mirror caught up")
        finally:
            done.set()
        watching.result()
    # Ids rise in the order of their commits, so a row is there once any later one is.
    times, highest_ids = np.array(seen).T
    lags = times[np.searchsorted(highest_ids, list(acknowledged))] - list(acknowledged.values())
    median_ms, p99_ms, most_ms = 1000 * np.percentile(lags, (50, 99, 100))
    yield f"Single inserts a second, for {seconds} s", f"{len(texts) / writing_s:.0f}"
    yield (
        "From a write's acknowledgement to its row in PostgreSQL",
        f"{median_ms:.0f} ms (p99 {p99_ms:.0f}, most {most_ms:.0f})",
    )


async def _write(port: int, texts: list[str], rate: int) -> dict[int, float]:
    """Store each text when it is due, and give the time of each acknowledgement by id."""
    acknowledged = {}
    started = time.monotonic()
    numbered = enumerate(texts)

    async def write_in_turn(client: AsyncClient) -> None:
        for number, text in numbered:
            await asyncio.sleep(started + number / rate - time.monotonic())
            memory = await client.remember(text)
            acknowledged[memory.id] = time.monotonic()

    async with AsyncClient(port=port, namespace="written") as client:
        await asyncio.gather(*(write_in_turn(client) for _ in range(WRITERS)))
    return acknowledged


def _watch_highest_id(url: str, seen: list[tuple[float, int]], done: Event) -> None:
    """Note over and over the time, and the highest id that a reader of the mirror sees."""
    with psycopg.connect(url, autocommit=True) as connection:
        while not done.wait(POLL_S):
            ((highest,),) = connection.execute("SELECT coalesce(max(id), 0) FROM loredb.versions")
            seen.append((time.monotonic(), highest))


if __name__ == "__main__":
    main()
