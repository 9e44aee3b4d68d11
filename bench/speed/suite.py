"""The speed targets. Each section measures some of them, and returns its table."""

import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from secrets import token_hex
from tempfile import NamedTemporaryFile
from time import perf_counter, sleep

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from bench.datasets.workload import Workload
from bench.harness.deployment import LOREDB, clean_environment
from bench.harness.tables import Row, table
from bench.harness.waiting import wait_until_embedded
from bench.speed import peers
from bench.speed.drivers import Driver, GrpcDriver
from bench.speed.local import LocalServer, local_server
from bench.speed.replication import replica_figures, rolling_restart
from bench.speed.runner import Connect, Timing, check_recall, load, run
from loredb_client import Client
from loredb_query.config import DEFAULT_EMBEDDER

TARGET_RECALL = 0.99
# By kind: its name, AegisDB 0.7.0's median in ms, and how many times faster we mean to be.
AEGISDB = {
    "vector": ("vector, top 10", 1.22, 2.5),
    "vector_tenant": ("vector, a tenant with 1%", 21.5, 30),
    "vector_tag": ("vector, a tag on 1%", 21.5, 30),
    "text": ("text, six words", 15.6, 10),
    "hybrid": ("text and vector", 17.0, 10),
    "tag": ("tag", 14.2, 30),
    "time_range": ("time range", 784, 100),
    "count": ("count", 632, 100),
    "get": ("get, with its vector", 0.36, 2),
    "insert": ("insert, synced (AegisDB: not synced)", 0.89, 1),
}
GOALS = ("Figure", "Measured", "Target", "Met")


def _goal(name: str, value: float, unit: str, most: float = 0, least: float = 0) -> Row:
    def shown(number: float) -> str:
        return f"{number:,.0f} {unit}" if number >= 100 else f"{number:.3g} {unit}"

    if not (most or least):
        return name, shown(value), "", ""
    met = value <= most if most else value >= least
    return name, shown(value), f"{'≤' if most else '≥'} {shown(most or least)}", _yes(met)


def _yes(met: bool) -> str:
    return "yes" if met else "**no**"


def _percentiles(timing: Timing) -> list[str]:
    if timing.errors:
        raise SystemExit(f"{timing.errors} requests were refused, so the timings mean nothing")
    return [f"{timing.percentile(percent):.2f}" for percent in (50, 99, 99.9)]


def _one(connect: Connect, workload: Workload, kind: str, **options: object) -> Timing:
    timing = run(connect, workload, {kind: 1}, **options)[kind]  # type: ignore[arg-type]
    _percentiles(timing)
    return timing


def _beside_writes(server: LocalServer, written: Workload, asked: Workload) -> Timing:
    writes = partial(_one, server.connect, written, "insert", seconds=25, rate=50)
    (writer := threading.Thread(target=writes)).start()
    sleep(2)
    timing = _one(server.connect, asked, "recall", seconds=20, rate=25, connections=4)
    writer.join()
    return timing


@contextmanager
def _backing_up(server: LocalServer) -> Iterator[None]:
    command = [*LOREDB, "backup", str(server.data_dir.with_name("backups")), "--keep=1"]
    enough = threading.Event()

    def repeat() -> None:
        while not enough.is_set():
            subprocess.run([*command, f"--port={server.port}"], env=clean_environment(), check=True)

    with ThreadPoolExecutor(1) as pool:
        backups = pool.submit(repeat)
        try:
            yield
        finally:
            enough.set()
        backups.result()


@dataclass
class Suite:
    records: int
    timings: dict[str, Timing] = field(default_factory=dict)

    def core(self) -> str:
        workload, rows = Workload(self.records), []
        with local_server("flags") as server:
            per_second, index_s = load(server.connect(), workload)
            ping = _one(server.connect, workload, "ping")
            rows.append(["ping", *_percentiles(ping), "", 0.079, "", "", ""])
            for kind, (name, theirs, factor) in AEGISDB.items():
                if kind == "insert":
                    resident_mb = server.resident_mb()
                recall = check_recall(server.connect(), workload, kind) if "vector" in kind else 1
                self.timings[name] = timing = _one(server.connect, workload, kind)
                speed_up = theirs / timing.median
                met = _yes(speed_up >= factor and recall >= TARGET_RECALL)
                shown = f"{recall:.3f}" if "vector" in kind else ""
                rows.append(
                    [
                        name,
                        *_percentiles(timing),
                        shown,
                        theirs,
                        f"{speed_up:.1f}×",
                        f"{factor}×",
                        met,
                    ]
                )
            restart_s = server.restart_s(next(workload.requests("vector")))
            server.connect().finish_indexing()
            writers = _one(server.connect, workload, "insert", connections=16, seconds=5)
        headings = (
            "Work",
            "p50",
            "p99",
            "p99.9",
            "Recall@10",
            "AegisDB",
            "Faster by",
            "Target",
            "Met",
        )
        goals = [
            _goal("16 writers, synced", writers.per_second, "a second", least=5000),
            _goal("Bulk load, batches of 100", per_second, "a second", least=10_000),
            _goal("Fully indexed after", index_s, "s", most=30),
            _goal("Resident memory", resident_mb, "MB", most=550),
            _goal("First answer after `kill -9`", restart_s, "s", most=3),
        ]
        return f"{table(headings, rows)}\n\n{table(GOALS, goals)}"

    def peers(self) -> str:
        if missing := peers.missing_programs():
            raise SystemExit(f"the peers need {', '.join(missing)} on PATH; see docs/benchmarks.md")
        workload, rows = Workload(self.records), []

        def compare(name: str, driver: Driver, loaded: tuple[float, float] | None = None) -> None:
            per_second, index_s = loaded or load(driver, workload)
            cells = [name, f"{per_second:,.0f}", f"{index_s:.0f}"]
            cells.append(f"{_one(lambda: driver, workload, 'ping', with_client=True).median:.3f}")
            for kind in ("vector", "vector_tenant", "vector_tag"):
                # A peer gets the narrowest search that reaches the same recall.
                for ef in (10, 15, 20, 30, 40, 60, 100, 200, 400) if hasattr(driver, "ef") else [0]:
                    if ef:
                        driver.ef = ef  # type: ignore[attr-defined]
                    if (recall := check_recall(driver, workload, kind)) >= TARGET_RECALL:
                        break
                timing = _one(lambda: driver, workload, kind, with_client=True)
                cells.append(f"{timing.median:.2f} ({recall:.3f}{f', ef {ef}' if ef else ''})")
            rows.append(cells)

        with local_server("serve", embedder="none") as server:
            loaded = load(server.connect(), workload)
            compare("LoreDB, NDJSON", server.connect(), loaded)
            compare("LoreDB, gRPC", GrpcDriver(f"127.0.0.1:{server.grpc_port}"), loaded)
            rows[-1][1:3] = "", ""
        with peers.local_redis() as address:
            compare("Redis vector sets", peers.RedisDriver(address))
        with peers.local_postgres() as address:
            compare("PostgreSQL, pgvector", peers.PostgresDriver(address, workload.dimensions))
        headings = "Server", "Loaded a second", "Then indexing, s", "Ping"
        return table((*headings, "Vector", "1% tenant", "1% tag"), rows)

    def recall(self) -> str:
        tokenizer = Tokenizer.from_file(hf_hub_download(DEFAULT_EMBEDDER, "tokenizer.json"))
        vocabulary = tokenizer.compile().get_vocab()  # roughly in order of frequency
        words = [w for w in sorted(vocabulary, key=vocabulary.__getitem__) if w.isalpha() and w[1:]]
        workload = Workload(self.records, 0, words_each=15, vocabulary=words)
        with local_server("serve") as server, local_server("apart") as apart:
            apart.stop()
            load_per_s, index_s = load(server.connect(), workload)
            quiet = _one(server.connect, workload, "recall", seconds=10)
            resident_mb = server.resident_mb()
            asked = Workload(100, 0, vocabulary=words)
            busy = _beside_writes(server, workload, asked)
            with _backing_up(server):
                backed_up = _beside_writes(server, workload, asked)
            server.stop()
            shutil.rmtree(apart.data_dir)
            server.data_dir.rename(apart.data_dir)
            apart.start()
            wait_until_embedded(Client(port=apart.port))
            three = _one(apart.connect, workload, "recall", seconds=10)
        self.timings |= {
            "recall": quiet,
            "recall, under writes": busy,
            "recall, three processes": three,
        }
        embedded_per_s = self.records / (self.records / load_per_s + index_s)
        goals = [
            _goal("Median", quiet.median, "ms", most=5),
            _goal(
                "p99, at 25 a second beside 50 writes a second", busy.percentile(99), "ms", most=25
            ),
            _goal(
                "The same, during one backup after another",
                backed_up.percentile(99),
                "ms",
                most=100,
            ),
            _goal("Added by running three processes", three.median - quiet.median, "ms", most=3),
            _goal("Resident memory of `serve`", resident_mb, "MB"),
            _goal("Memories embedded", embedded_per_s, "a second"),
        ]
        return table(GOALS, goals)

    def scale(self) -> str:
        figures = []
        for size in (self.records, 10 * self.records):
            workload = Workload(size)
            with local_server("flags") as server:
                per_second, index_s = load(server.connect(), workload)
                recall = check_recall(server.connect(), workload, "vector")
                median = _one(server.connect, workload, "vector").median
                figures.append((median, server.resident_mb(), size / per_second + index_s, recall))
        small, large = np.array(figures)
        names = "Vector search, ms", "Resident memory, MB", "Load and index, s"
        rows: list[Row] = [
            (name, f"{a:,.2f}", f"{b:,.2f}", f"{b / a:.1f}×", f"≤ {most}×", _yes(b / a <= most))
            for name, a, b, most in zip(names, small, large, (2, 12, 12), strict=False)
        ]
        recalls = f"{small[3]:.3f}", f"{large[3]:.3f}"
        rows.append(
            ("Recall@10", *recalls, "", f"≥ {TARGET_RECALL}", _yes(large[3] >= TARGET_RECALL))
        )
        return table(
            ("Figure", f"{self.records:,}", f"{10 * self.records:,}", "Ratio", "Target", "Met"),
            rows,
        )

    def namespaces(self) -> str:
        workload = Workload(10 * self.records, tenants=self.records // 10)
        with local_server("flags") as server:
            load(server.connect(), workload)
            server.stop()
            server.start()
            driver, cold, started_mb = server.connect(), Timing(), server.resident_mb()
            tenants = workload.tenants[:: max(len(workload.tenants) // 2000, 1)]
            for tenant, request in zip(
                tenants, islice(workload.requests("hybrid"), 2000), strict=False
            ):
                encoded, started = driver.encode(request | {"agent_id": tenant}), perf_counter()
                driver.send(encoded)
                cold.latencies_ms.append((perf_counter() - started) * 1000)
            used = len(cold.latencies_ms)
            goals = [
                _goal("First search of a cold namespace, median", cold.median, "ms", most=50),
                _goal("The same, p99", cold.percentile(99), "ms", most=50),
                _goal(f"Resident memory with {len(workload.tenants):,} unused", started_mb, "MB"),
                _goal(f"After searching {used:,} of them", server.resident_mb(), "MB"),
            ]
        return table(GOALS, goals)

    def encryption(self) -> str:
        """Two servers take turns, so that the machine's moods fall on both."""
        workload, rows = Workload(self.records), []
        with NamedTemporaryFile("w") as key:
            print(token_hex(32), file=key, flush=True)
            with (
                local_server("flags") as plain,
                local_server("flags", encryption_key_file=key.name) as sealed,
            ):
                loads = [1000 / load(server.connect(), workload)[0] for server in (plain, sealed)]
                figures = {"bulk load, a record": loads}
                for kind in ("vector", "text", "tag", "get", "insert"):
                    rounds = [
                        [
                            _one(s.connect, workload, kind, seconds=0.5).median
                            for s in (plain, sealed)
                        ]
                        for _ in range(11)
                    ]
                    figures[kind] = np.median(rounds, axis=0).tolist()
        for name, (before, after) in figures.items():
            rows.append(
                (
                    name,
                    f"{before:.3f}",
                    f"{after:.3f}",
                    f"{after / before - 1:+.0%}",
                    _yes(after < 1.15 * before),
                )
            )
        return table(("Work", "Plain", "Encrypted", "Cost", "Under 15%"), rows)

    def replicas(self) -> str:
        (caught_up_s, lag), (answered, failed) = replica_figures(self.records), rolling_restart()
        goals = [
            _goal("A new replica has it all, and counts it, after", caught_up_s, "s", most=60),
            _goal("Its lag at 200 writes a second, median", lag.median, "ms", most=50),
            _goal("The same, p99", lag.percentile(99), "ms", most=50),
            (
                "Failed while two query nodes restart in turn",
                f"{failed} of {answered + failed:,}",
                0,
                _yes(not failed),
            ),
        ]
        return table(GOALS, goals)

    def sections(self) -> dict[str, Callable[[], str]]:
        names = "core", "peers", "recall", "scale", "namespaces", "encryption", "replicas"
        return {name: getattr(self, name) for name in names}
