"""Mixed work through three processes. It fails on any error, or if a process keeps growing."""

import argparse
import secrets
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from statistics import median

import grpc
import httpx
import psutil

from bench.datasets.coding import CODING
from bench.datasets.labelled import read
from bench.harness.deployment import LOREDB, Deployment, clean_environment
from bench.harness.tables import Row, publish
from bench.harness.waiting import wait_until_embedded
from loredb.v1.memory_pb2 import RecallRequest
from loredb.v1.memory_pb2_grpc import MemoryServiceStub
from loredb_client import Client

TOKEN = secrets.token_hex()
EXCHANGES = 4  # in each captured session
TURN_S, KEPT_TURNS = 60, 3  # old namespaces are purged, so that the data itself stays level
MOST_GROWTH = 1.1


class Work:
    def __init__(self, server: Deployment, folder: Path) -> None:
        self.server, self.folder, self.started = server, folder, time.monotonic()
        self.client = Client(port=server.port, token=TOKEN, timeout_s=60)
        (coding,) = read(CODING)
        self.statements = cycle(memory["data"] for memory in coding.memories.values())
        self.questions = cycle(question.text for question in coding.questions)

    def namespace(self, turns_ago: int = 0) -> str:
        return f"soak/{int(time.monotonic() - self.started) // TURN_S - turns_ago}"

    def write(self) -> None:
        client = self.client
        at = self.namespace()
        older = client.remember(next(self.statements), namespace=at, ttl_ms=90_000)
        client.remember(next(self.statements), namespace=at)
        note = client.remember("A note", namespace=at, pinned=True)
        client.update(note.id, f"A note on #{older.id}", namespace=at)
        client.relate(note.id, older.id, "about", namespace=at)
        client.traverse(note.id, namespace=at)
        client.delete(note.id, namespace=at)

    def capture(self) -> None:
        turns = []
        for _ in range(EXCHANGES):
            for kind, texts in (("user", self.questions), ("assistant", self.statements)):
                turns.append({"id": secrets.token_hex(8), "kind": kind, "text": next(texts)})
        session = secrets.token_hex(8)
        self.client.call("capture", namespace=self.namespace(), session_id=session, turns=turns)

    def read(self) -> None:
        question = next(self.questions)
        self.client.recall(question, namespace=self.namespace(), namespaces=[self.namespace(1)])
        self.client.search(question, namespace=self.namespace(1))

    def visit(self) -> None:
        """On new connections, by each protocol."""
        at, bearer = self.namespace(), f"Bearer {TOKEN}"
        with grpc.insecure_channel(f"127.0.0.1:{self.server.grpc_port}") as channel:
            MemoryServiceStub(channel).Recall(  # type: ignore[no-untyped-call]
                RecallRequest(namespace=at, query="deploy"), metadata=[("authorization", bearer)]
            )
        url, headers = f"http://127.0.0.1:{self.server.http_port}", {"authorization": bearer}
        with httpx.Client(base_url=url, headers=headers, verify=False, timeout=60) as http:
            http.get("/metrics").raise_for_status()
            http.post("/v1/briefing", json={"namespace": at}).raise_for_status()
            with http.stream("GET", "/v1/watch", params={"namespace": at}) as events:
                next(events.raise_for_status().iter_lines())
        with (
            Client(port=self.server.port, token=TOKEN, namespace=at) as client,
            client.lease("deploy", ttl_ms=60_000),
        ):
            client.changes(wait_ms=2000)

    def tidy(self) -> None:
        secret = self.client.remember("A secret", namespace=(at := self.namespace(1)))
        self.client.call("erase", id=secret.id, namespace=at)
        self.client.call("purge", namespace=self.namespace(KEPT_TURNS))
        backup = [*LOREDB, "backup", str(self.folder / "backups"), "--keep=1"]
        access = {"LOREDB_PORT": str(self.server.port), "LOREDB_TOKEN": TOKEN}
        subprocess.run(backup, check=True, capture_output=True, env=clean_environment(access))


def repeat(step: Callable[[], None], every_s: float, until: float) -> tuple[int, int]:
    """Returns how often it ran, and how often it failed."""
    runs = failures = 0
    while (started := time.monotonic()) < until:
        runs += 1
        try:
            step()
        except Exception as error:
            failures += 1
            print(f"{step.__name__}: {error!r}", flush=True)
        time.sleep(max(min(started + every_s, until) - time.monotonic(), 0))
    return runs, failures


def by_thirds(samples: list[tuple[float, ...]]) -> Iterator[list[float]]:
    third = len(samples) // 3
    for series in zip(*samples, strict=True):
        yield [median(series[start : start + third]) for start in (0, third, 2 * third)]


def soak(folder: Path, seconds: float) -> tuple[list[Row], bool]:
    (secret := folder / "secret").write_text(secrets.token_hex())
    server = Deployment(
        folder, "apart", auth_token=TOKEN, cluster_secret_file=secret, curate_sec=10
    )
    with server.running(), ThreadPoolExecutor(8) as pool:
        wait_until_embedded(Client(port=server.port, token=TOKEN))
        work, until = Work(server, folder), time.monotonic() + seconds
        paces = {work.write: 0.4, work.capture: 2, work.read: 0.2, work.visit: 1, work.tidy: TURN_S}
        running = [pool.submit(repeat, step, pace, until) for step, pace in paces.items()]
        samples: dict[str, list[tuple[float, ...]]] = {role: [] for role in server.processes}
        while time.monotonic() < until:
            for role, child in server.processes.items():
                each = psutil.Process(child.pid)
                size = each.memory_info().rss / 1e6
                samples[role].append((size, each.num_threads(), each.num_fds()))
            time.sleep(2)
        errors = sum(each.result()[1] for each in running)
        requests = work.client.stats()["metrics"]["requests"]
    logged = [line for line in server.log.read_text().splitlines() if " ERROR " in line.upper()]
    print(*logged, sep="\n")
    thirds = {role: list(by_thirds(taken)) for role, taken in samples.items()}
    rows: list[Row] = [
        (role, *(" → ".join(f"{value:.0f}" for value in each) for each in measures))
        for role, measures in thirds.items()
    ]
    errors += len(logged)
    rows.append((f"**{requests:,} requests in {seconds / 60:.0f} minutes; {errors} errors**",))
    level = all(last <= MOST_GROWTH * middle + 1 for m in thirds.values() for _, middle, last in m)
    return rows, level and not errors


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--docs", action="store_true", help="rewrite the table in the docs")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows, passed = soak(Path(scratch), 60 * flags.minutes)
    headings = "Process", "Resident MB", "Threads", "Open files"
    publish("benchmarks.md" if flags.docs else None, "soak", headings, rows)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
