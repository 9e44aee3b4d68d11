"""Vector search beside Redis and pgvector. Each time includes the server's Python client."""

import shutil

from bench.datasets.workload import Workload
from bench.harness.tables import Row, table
from bench.speed.drivers.base import Driver
from bench.speed.drivers.grpc import GrpcDriver
from bench.speed.drivers.peer import PeerDriver
from bench.speed.drivers.postgres import PostgresDriver
from bench.speed.drivers.redis import RedisDriver
from bench.speed.runner import LoadTiming, check_recall, load, time_kind
from bench.speed.servers import PEER_PROGRAMS, local_postgres, local_redis, local_server
from bench.speed.targets import TARGET_RECALL, Section

SEARCH_WIDTHS = (10, 15, 20, 30, 40, 60, 100, 200, 400)
SEARCHES = {"vector": "Vector", "vector_tenant": "1% tenant", "vector_tag": "1% tag"}
HEADINGS = ("Server", "Loaded a second", "Then indexing, s", "Ping", *SEARCHES.values())


def measure(records: int) -> Section:
    """Load each server in turn with the same records, and time the same kinds of search."""
    if missing := [program for program in PEER_PROGRAMS if not shutil.which(program)]:
        raise SystemExit(f"the peers need {', '.join(missing)} on PATH; see docs/benchmarks.md")
    workload = Workload(records)
    rows = []
    with local_server("serve", embedder="none") as server:
        loading = load(server.connect(), workload)
        rows.append(_row("LoreDB, NDJSON", server.connect(), workload, loading))
        rows.append(_row("LoreDB, gRPC", GrpcDriver(f"127.0.0.1:{server.grpc_port}"), workload))
    with local_redis() as address:
        redis = RedisDriver(address)
        loading = load(redis, workload)
        rows.append(_row("Redis vector sets", redis, workload, loading))
    with local_postgres() as address:
        postgres = PostgresDriver(address, workload.dimensions)
        loading = load(postgres, workload)
        rows.append(_row("PostgreSQL, pgvector", postgres, workload, loading))
    return Section(table(HEADINGS, rows))


def _row(name: str, driver: Driver, workload: Workload, loading: LoadTiming | None = None) -> Row:
    def median_ms(kind: str) -> float:
        return time_kind(lambda: driver, workload, kind, with_client=True).median

    row = [name]
    if loading:
        row += [f"{loading.per_second:,.0f}", f"{loading.index_s:.0f}"]
    else:
        row += ["", ""]
    row.append(f"{median_ms('ping'):.3f}")
    for kind in SEARCHES:
        accuracy = _tune(driver, workload, kind)
        row.append(f"{median_ms(kind):.2f} ({accuracy})")
    return row


def _tune(driver: Driver, workload: Workload, kind: str) -> str:
    """Give a peer the narrowest search that reaches the target, and say what recall that has.

    LoreDB keeps its default.
    """
    if not isinstance(driver, PeerDriver):
        return f"{check_recall(driver, workload, kind):.3f}"
    for width in SEARCH_WIDTHS:
        driver.ef = width
        recall = check_recall(driver, workload, kind)
        if recall >= TARGET_RECALL:
            break
    return f"{recall:.3f}, ef {driver.ef}"
