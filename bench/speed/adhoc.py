"""One workload, chosen by flags, against any servers."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from time import sleep

from bench.datasets.workload import Workload
from bench.harness.tables import Row, show, table
from bench.speed import peers
from bench.speed.drivers import GrpcDriver, NdjsonDriver
from bench.speed.local import LocalServer, local_server
from bench.speed.runner import Connect, Timing, check_recall, load, run


def _targets(flags: Namespace) -> Iterator[tuple[str, Connect, LocalServer | None]]:
    """One at a time, so that a server which the harness starts has the machine to itself."""
    for wiring in flags.start:
        with local_server(wiring, embedding_dim=flags.dimensions or 1) as server:
            yield f"LoreDB, {wiring}", server.connect, server
    for address in flags.ndjson:
        yield f"NDJSON {address}", partial(NdjsonDriver, address, flags.token), None
    for address in flags.grpc:
        yield f"gRPC {address}", partial(GrpcDriver, address, flags.token), None
    for name, given, start, driver in (
        ("Redis", flags.redis, peers.local_redis, peers.RedisDriver),
        (
            "pgvector",
            flags.postgres,
            peers.local_postgres,
            partial(peers.PostgresDriver, dimensions=flags.dimensions),
        ),
    ):
        for address in given:
            with ExitStack() as started:
                address = started.enter_context(start()) if address == "start" else address
                yield name, partial(driver, address, ef=flags.ef), None


def run_adhoc(flags: Namespace) -> tuple[dict[str, Timing], dict[str, object]]:
    timings: dict[str, Timing] = {}
    figures: dict[str, object] = {}
    rows: list[Row] = []
    for name, connect, server in _targets(flags):
        workload, driver = Workload(flags.records, flags.dimensions, flags.tenants), connect()
        per_second, index_s = load(driver, workload, flags.batch)
        sleep(flags.settle_s)
        mix = {}
        for kind, share in flags.mix.items():
            try:
                driver.encode(next(workload.requests(kind)))
                mix[kind] = share
            except NotImplementedError:
                print(f"{name} cannot do {kind}")
        recalls = {kind: check_recall(driver, workload, kind) for kind in mix if "vector" in kind}
        results = (
            run(connect, workload, mix, flags.seconds, flags.connections, flags.rate) if mix else {}
        )
        for kind, timing in results.items():
            timings[f"{name}: {kind}"] = timing
            rows.append((name, kind, *timing.summary().values(), recalls.get(kind, "")))
        own = {"loaded_per_second": round(per_second), "index_s": round(index_s, 1)}
        if server:
            own["resident_mb"] = round(server.resident_mb())
            own["restart_s"] = round(server.restart_s(next(workload.requests("text"))), 2)
        figures[name] = own | {f"{kind}_recall_at_10": r for kind, r in recalls.items()}
        print(f"{name}: {', '.join(f'{key} {value}' for key, value in own.items())}")
    show(
        table(("Server", "Work", "p50 ms", "p99", "p99.9", "A second", "Errors", "Recall@10"), rows)
    )
    return timings, figures
