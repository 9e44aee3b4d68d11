"""Many small namespaces after a restart, when each search has to build its namespace's index."""

from bench.datasets.workload import Workload
from bench.harness.stopwatch import seconds_taken
from bench.speed.runner import Timing, load
from bench.speed.servers import local_server
from bench.speed.targets import Section, ceiling_row, plain_row, targets_table

MAX_SEARCHED = 2000


def measure(records: int) -> Section:
    """Store ten times the records, 100 to a namespace, and search some namespaces once each."""
    workload = Workload(10 * records, tenants=records // 10)
    step = max(len(workload.tenants) // MAX_SEARCHED, 1)
    searched = workload.tenants[::step][:MAX_SEARCHED]
    cold = Timing()
    with local_server("flags") as server:
        load(server.connect(), workload)
        server.stop()
        server.start()
        driver = server.connect()
        unused_mb = server.resident_mb()
        for tenant, request in zip(searched, workload.requests("hybrid"), strict=False):
            encoded = driver.encode(request | {"agent_id": tenant})
            cold.latencies_ms.append(1000 * seconds_taken(driver.send, encoded))
        used_mb = server.resident_mb()
    targets = targets_table(
        ceiling_row("First search of a cold namespace, median", cold.median, 50, "ms"),
        ceiling_row("The same, p99", cold.percentile(99), 50, "ms"),
        plain_row(f"Resident memory with {len(workload.tenants):,} unused", unused_mb, "MB"),
        plain_row(f"After searching {len(searched):,} of them", used_mb, "MB"),
    )
    return Section(targets)
