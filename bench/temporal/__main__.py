"""Measures watches and time travel in `serve`."""

import argparse
import json
import select
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from bench.datasets.coding import CODING
from bench.datasets.labelled import read
from bench.datasets.statements import load_statements
from bench.harness.deployment import Deployment
from bench.harness.tables import Row, publish
from loredb_client import Client

WATCHERS, WRITES, ROUNDS = 1000, 400, 10


def send(connection: socket.socket, **request: object) -> None:
    connection.sendall(json.dumps({"agent_id": "watched"} | request).encode() + b"\n")


def connect(server: Deployment, **request: object) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", server.port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    send(connection, **request)
    connection.recv(65536)
    return connection


def spread(name: str, seconds: list[float]) -> Row:
    return name, "{:.2f} ms (p99 {:.2f})".format(*1000 * np.percentile(seconds, (50, 99)))


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def watch_rows(server: Deployment) -> Iterator[Row]:
    with connect(server, operation="watch") as watcher, connect(server, operation="ping") as writer:
        heard, lags = [], []
        for _ in range(2000):
            started, arrived = time.perf_counter(), dict[socket.socket, float]()
            send(writer, operation="insert", type="semantic", data="news")
            while len(arrived) < 2:
                for ready in select.select([watcher, writer], [], [])[0]:
                    arrived[ready] = time.perf_counter()
                    ready.recv(65536)
            heard.append(arrived[watcher] - started)
            lags.append(arrived[watcher] - arrived[writer])
        yield spread("From sending a write to a watcher's having it, fsync included", heard)
        yield spread("From the writer's acknowledgement to the same", lags)

    with Client(port=server.port, namespace="watched") as client:
        ratios = []
        for _ in range(ROUNDS):
            alone = median(timed(lambda: client.remember("news")) for _ in range(WRITES))
            with ExitStack() as idle:  # in the written collection, each on a tag of its own
                for number in range(WATCHERS):
                    idle.enter_context(connect(server, operation="watch", tags=[f"t{number}"]))
                ratios.append(
                    median(timed(lambda: client.remember("news")) for _ in range(WRITES)) / alone
                )
            time.sleep(0.5)
        yield f"What {WATCHERS:,} idle watchers add to a write", f"{median(ratios) - 1:+.1%}"


def past_rows(server: Deployment, records: int) -> Iterator[Row]:
    (coding,) = read(CODING)
    with Client(port=server.port, namespace="large") as client:
        times = load_statements(client, records)
        random = np.random.default_rng(1)
        seconds = [
            timed(partial(client.recall, question.text, as_of=int(random.choice(times))))
            for question in 3 * coding.questions
        ]
        yield spread(f"`recall` as of a random time, among {records:,} memories", seconds)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.temporal", description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        with Deployment(
            Path(scratch, "a"), "serve", embedder="none", curate_sec=0
        ).running() as server:
            rows = list(watch_rows(server))
        with Deployment(Path(scratch, "b"), "serve", curate_sec=0).running() as server:
            rows += past_rows(server, flags.records) if flags.records else ()
    publish("time.md" if flags.docs else None, "watching", ("", "Median"), rows)


if __name__ == "__main__":
    main()
