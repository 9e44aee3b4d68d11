"""Measures watches and time travel in `serve`."""

import argparse
import select
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

import numpy as np

from bench.datasets.coding import coding_questions
from bench.datasets.statements import load_statements
from bench.harness import wire
from bench.harness.deployment import temporary_server
from bench.harness.stopwatch import seconds_taken
from bench.harness.tables import Row, publish
from loredb_client import Client

NAMESPACE = "watched"
DELIVERIES = 2000
IDLE_WATCHERS = 1000
ROUNDS = 10
WRITES_A_ROUND = 400


def main() -> None:
    """Measure watches on a server with no model, and then time travel on one with it."""
    parser = argparse.ArgumentParser("python -m bench.temporal", description=__doc__)
    parser.add_argument("--records", type=int, default=100_000, help="0 skips time travel")
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    with temporary_server("serve", embedder="none", curate_sec=0) as server:
        rows = [*_delivery_rows(server.port), _idle_watchers_row(server.port)]
    if flags.records:
        with temporary_server("serve", curate_sec=0) as server:
            rows.append(_time_travel_row(server.port, flags.records))
    publish("time.md" if flags.docs else None, "watching", ("", "Median"), rows)


def _delivery_rows(port: int) -> Iterator[Row]:
    """Time writes until a watcher has them. One thread waits on both sockets, to see the order."""
    write = wire.encode(
        {"operation": "insert", "agent_id": NAMESPACE, "type": "semantic", "data": "news"}
    )
    since_sent = []
    since_acknowledged = []
    with wire.open_watch(port, NAMESPACE) as watcher, wire.connect(port) as writer:
        for _ in range(DELIVERIES):
            sent = time.perf_counter()
            writer.sendall(write)
            arrived = _arrival_times([watcher, writer])
            since_sent.append(arrived[watcher] - sent)
            since_acknowledged.append(arrived[watcher] - arrived[writer])
    yield _row("From sending a write to a watcher's having it, fsync included", since_sent)
    yield _row("From the writer's acknowledgement to the same", since_acknowledged)


def _arrival_times(connections: list[socket.socket]) -> dict[socket.socket, float]:
    """Read a reply from each connection, and say when it came."""
    arrived: dict[socket.socket, float] = {}
    while len(arrived) < len(connections):
        readable, _, _ = select.select(connections, [], [])
        for connection in readable:
            arrived[connection] = time.perf_counter()
            connection.recv(wire.SMALL_REPLY_BYTES)
    return arrived


def _idle_watchers_row(port: int) -> Row:
    """Time writes with and without watchers of their collection, each on a tag that none has."""
    ratios = []
    with Client(port=port, namespace=NAMESPACE) as client:
        for _ in range(ROUNDS):
            alone_s = _median_write_s(client)
            with ExitStack() as watches:
                for number in range(IDLE_WATCHERS):
                    watches.enter_context(wire.open_watch(port, NAMESPACE, tags=[f"t{number}"]))
                ratios.append(_median_write_s(client) / alone_s)
            time.sleep(0.5)  # for the server to drop them
    return f"What {IDLE_WATCHERS:,} idle watchers add to a write", f"{median(ratios) - 1:+.1%}"


def _median_write_s(client: Client) -> float:
    return median(seconds_taken(client.remember, "news") for _ in range(WRITES_A_ROUND))


def _time_travel_row(port: int, records: int) -> Row:
    random = np.random.default_rng(1)
    with Client(port=port, namespace="large") as client:
        times_ms = load_statements(client, records)
        seconds = [
            seconds_taken(client.recall, question, as_of=int(random.choice(times_ms)))
            for question in 3 * coding_questions()
        ]
    return _row(f"`recall` as of a random time, among {records:,} memories", seconds)


def _row(name: str, seconds: list[float]) -> Row:
    median_ms, p99_ms = 1000 * np.percentile(seconds, (50, 99))
    return name, f"{median_ms:.2f} ms (p99 {p99_ms:.2f})"


if __name__ == "__main__":
    main()
