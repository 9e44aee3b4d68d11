"""One workload, chosen by flags, against any servers."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from time import sleep
from typing import NamedTuple

from bench.datasets.workload import Workload
from bench.harness.tables import Row, show, table
from bench.speed.drivers.bare import BareDriver
from bench.speed.drivers.base import Driver
from bench.speed.drivers.postgres import PostgresDriver
from bench.speed.drivers.redis import RedisDriver
from bench.speed.loading import load
from bench.speed.report import Results
from bench.speed.runner import Connect, check_recall, run_for
from bench.speed.servers import LocalServer, local_postgres, local_redis, local_server
from loredb_cli.loadtest.report import figure
from loredb_cli.loadtest.timing import percentiles
from loredb_cli.loadtest.traffic import Mix

HEADINGS = ("Server", "Work", "p50 ms", "p99", "p99.9", "A second", "Errors", "Recall@10")


class _Target(NamedTuple):
    name: str
    connect: Connect
    server: LocalServer | None = None  # if it is a LoreDB that was started here


def run_adhoc(flags: Namespace) -> Results:
    """Load and time each server that the flags name, and print one table of them all."""
    results = Results()
    rows: list[Row] = []
    for target in _targets(flags):
        rows += _measure(target, flags, results)
    show(table(HEADINGS, rows))
    return results


def _targets(flags: Namespace) -> Iterator[_Target]:
    """Give the servers one at a time, so that one which is started here has the machine alone."""
    for wiring in flags.start:
        with local_server(wiring, embedding_dim=flags.dimensions or 1) as server:
            yield _Target(f"LoreDB, {wiring}", server.connect, server)
    for address in flags.ndjson:
        yield _Target(f"NDJSON {address}", partial(BareDriver, "ndjson", address, flags.token))
    for address in flags.grpc:
        yield _Target(f"gRPC {address}", partial(BareDriver, "grpc", address, flags.token))
    for given in flags.redis:
        with _address(given, local_redis) as address:
            yield _Target("Redis", partial(RedisDriver, address, flags.ef))
    for given in flags.postgres:
        with _address(given, local_postgres) as address:
            yield _Target("pgvector", partial(PostgresDriver, address, flags.dimensions, flags.ef))


def _address(
    given: str, start: Callable[[], AbstractContextManager[str]]
) -> AbstractContextManager[str]:
    """Give a peer's address for the length of a block. For "start", that is a new one's."""
    return start() if given == "start" else nullcontext(given)


def _measure(target: _Target, flags: Namespace, results: Results) -> list[Row]:
    """Add one server's timings and figures to the results, and return its rows of the table."""
    workload = Workload(flags.records, flags.dimensions, flags.tenants)
    driver = target.connect()
    loading = load(driver, workload, flags.batch)
    sleep(flags.settle_s)
    mix = _supported(flags.mix, target.name, driver, workload)
    recalls = {kind: check_recall(driver, workload, kind) for kind in mix if "vector" in kind}

    rows: list[Row] = []
    if mix:
        drivers = [target.connect() for _ in range(flags.connections)]
        timings = run_for(drivers, workload, mix, flags.seconds, flags.rate)
        for kind, timing in timings.items():
            results.timings[f"{target.name}: {kind}"] = timing
            latencies = map(figure, percentiles(timing.latencies_ms, (50, 99, 99.9)))
            counts = (round(timing.per_second), timing.errors.total())
            rows.append((target.name, kind, *latencies, *counts, recalls.get(kind, "")))

    figures = {"loaded_per_second": round(loading.per_second), "index_s": round(loading.index_s, 1)}
    if server := target.server:
        figures["resident_mb"] = round(server.resident_mb())
        figures["restart_s"] = round(server.restart_s(next(workload.requests("text"))), 2)
    print(f"{target.name}: {', '.join(f'{name} {value}' for name, value in figures.items())}")
    figures |= {f"{kind}_recall_at_10": recall for kind, recall in recalls.items()}
    results.figures[target.name] = figures
    return rows


def _supported(mix: Mix, name: str, driver: Driver, workload: Workload) -> Mix:
    """Leave out of a mix the kinds of request that a server cannot do, and say so."""
    supported = {}
    for kind, share in mix.items():
        try:
            driver.encode(next(workload.requests(kind)))
        except NotImplementedError:
            print(f"{name} cannot do {kind}")
        else:
            supported[kind] = share
    return supported
