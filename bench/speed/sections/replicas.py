"""How quickly a replica catches up and follows, and what restarting query nodes costs."""

from concurrent.futures import ThreadPoolExecutor
from time import perf_counter, sleep

from bench.datasets.workload import Workload
from bench.harness.deployment import free_port
from bench.harness.tables import Row
from bench.harness.waiting import wait_until
from bench.speed.runner import Mix, Timing, load, run
from bench.speed.servers import LocalServer, local_server
from bench.speed.targets import Section, ceiling_row, targets_table, verdict
from loredb_client import Client

CATCH_UP_TIMEOUT_S = 3600
WRITES_PER_S = 200
PROBES = 500
RESTART_RECORDS = 10_000
RESTART_MIX: Mix = {"vector": 4, "text": 4, "get": 1, "insert": 1}


def measure(records: int) -> Section:
    """Measure a new replica of so many records, and then a rolling restart."""
    return Section(targets_table(*_replica_rows(records), _rolling_restart_row()))


def _replica_rows(records: int) -> list[Row]:
    workload = Workload(records)
    port = free_port()
    with local_server("flags", replication_port=port, replication_token="t") as primary:
        load(primary.connect(), workload)
        started = perf_counter()
        with local_server(
            "flags", replicate_from=f"127.0.0.1:{port}", replication_token="t"
        ) as replica:
            reader = Client(port=replica.port)
            wait_until(lambda: reader.count() >= records, "it has caught up", CATCH_UP_TIMEOUT_S)
            caught_up_s = perf_counter() - started
            replica.connect().finish_indexing()
            lag = _lag_under_writes(primary, reader, workload)
    return [
        ceiling_row("A new replica has it all, and counts it, after", caught_up_s, 60, "s"),
        ceiling_row(f"Its lag at {WRITES_PER_S} writes a second, median", lag.median, 50, "ms"),
        ceiling_row("The same, p99", lag.percentile(99), 50, "ms"),
    ]


def _lag_under_writes(primary: LocalServer, reader: Client, workload: Workload) -> Timing:
    """Time some writes from their acknowledgement until the replica has them."""
    writer = Client(port=primary.port)
    lag = Timing()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(run, primary.connect, workload, {"insert": 1}, seconds=15, rate=WRITES_PER_S)
        sleep(3)
        for _ in range(PROBES):
            probe_id = writer.remember("probe").id
            acknowledged = perf_counter()
            while reader.stats()["next_id"] <= probe_id:  # unlike a read, stats does not wait
                pass
            lag.latencies_ms.append(1000 * (perf_counter() - acknowledged))
            sleep(0.01)
    return lag


def _rolling_restart_row() -> Row:
    """Count the requests that fail while a gateway's two query nodes restart in turn."""
    workload = Workload(RESTART_RECORDS)
    with local_server("apart", embedder="none") as server, ThreadPoolExecutor(1) as pool:
        server.stop("gateway")
        second = server.add("second", *server.commands["query"])
        server.commands["gateway"].append(f"--query=127.0.0.1:{server.ports['query']},{second}")
        server.start("second", "gateway")
        load(server.connect(), workload)
        traffic = pool.submit(run, server.connect, workload, RESTART_MIX, seconds=30, connections=4)
        while not traffic.done():
            for node in ("query", "second"):
                sleep(2)
                server.stop(node)
                server.start(node)
        timings = traffic.result().values()
    failed = sum(timing.errors for timing in timings)
    sent = failed + sum(len(timing.latencies_ms) for timing in timings)
    name = "Failed while two query nodes restart in turn"
    return name, f"{failed} of {sent:,}", 0, verdict(not failed)
