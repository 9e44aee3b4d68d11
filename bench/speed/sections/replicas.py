"""How quickly a replica catches up and follows, and what restarting query nodes costs."""

from concurrent.futures import ThreadPoolExecutor
from time import perf_counter, sleep

from bench.datasets.workload import Workload
from bench.harness.deployment import free_port
from bench.harness.tables import Row, table
from bench.harness.waiting import wait_until
from bench.speed.lab import Lab
from bench.speed.loading import load
from bench.speed.progress import step
from bench.speed.report import Section
from bench.speed.runner import run_for
from bench.speed.servers import LocalServer, local_server
from loredb_cli.loadtest.report import figure
from loredb_cli.loadtest.timing import Timing
from loredb_cli.loadtest.traffic import Mix
from loredb_client import Client

CATCH_UP_TIMEOUT_S = 3600
WRITES_PER_S = 200
WRITERS = 8  # one alone could not hold that rate on a disk that syncs slowly
PROBES = 500
RESTART_RECORDS = 10_000
RESTART_CONNECTIONS = 4
RESTART_MIX: Mix = {"vector": 4, "text": 4, "get": 1, "insert": 1}


def measure(lab: Lab) -> Section:
    """Measure a new replica of the run's records, and then a rolling restart."""
    with step("Timing a new replica"):
        rows = _replica_rows(lab.workload())
    with step("Restarting query nodes under load"):
        rows.append(_rolling_restart_row(min(lab.records, RESTART_RECORDS)))
    return Section(table(("Figure", "Measured"), rows))


def _replica_rows(workload: Workload) -> list[Row]:
    records = workload.size
    port = free_port()
    with local_server("flags", replication_port=port, replication_token="t") as primary:
        load(primary.connect(compact=True), workload)
        primary.settle()
        started = perf_counter()
        with local_server(
            "flags", replicate_from=f"127.0.0.1:{port}", replication_token="t"
        ) as replica:
            reader = Client(port=replica.port)
            wait_until(lambda: reader.count() >= records, "it has caught up", CATCH_UP_TIMEOUT_S)
            caught_up_s = perf_counter() - started
            replica.settle()
            lag = _lag_under_writes(primary, reader, workload)
    return [
        ("A new replica has it all, and counts it, after, s", figure(caught_up_s)),
        (f"Its lag at {WRITES_PER_S} writes a second, p50", figure(lag.median)),
        ("The same, p99", figure(lag.percentile(99))),
    ]


def _lag_under_writes(primary: LocalServer, reader: Client, workload: Workload) -> Timing:
    """Time some writes from their acknowledgement until the replica has them."""
    writer = Client(port=primary.port)
    writers = [primary.connect() for _ in range(WRITERS)]
    lag = Timing()
    with ThreadPoolExecutor(1) as pool:
        writes = pool.submit(
            run_for, writers, workload, {"insert": 1}, seconds=15, rate=WRITES_PER_S
        )
        sleep(3)
        for _ in range(PROBES):
            probe_id = writer.remember("probe").id
            acknowledged = perf_counter()
            while reader.stats()["next_id"] <= probe_id:  # unlike a read, stats does not wait
                pass
            lag.latencies_ms.append(1000 * (perf_counter() - acknowledged))
            sleep(0.01)
    writes.result()["insert"].require_answered()
    return lag


def _rolling_restart_row(records: int) -> Row:
    """Count the requests that fail while a gateway's two query nodes restart in turn."""
    workload = Workload(records)
    with local_server("apart", embedder="none") as server, ThreadPoolExecutor(1) as pool:
        server.stop("gateway")
        second = server.add("second", *server.commands["query"])
        server.commands["gateway"].append(f"--query=127.0.0.1:{server.ports['query']},{second}")
        server.start("second", "gateway")
        load(server.connect(), workload)
        drivers = [server.connect() for _ in range(RESTART_CONNECTIONS)]
        traffic = pool.submit(run_for, drivers, workload, RESTART_MIX, seconds=30)
        while not traffic.done():
            for node in ("query", "second"):
                sleep(2)
                server.stop(node)
                server.start(node)
        timings = traffic.result().values()
    failed = sum(timing.errors.total() for timing in timings)
    sent = failed + sum(len(timing.latencies_ms) for timing in timings)
    name = "Failed while two query nodes restart in turn"
    return name, f"{failed} of {sent:,}"
