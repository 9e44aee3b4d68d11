"""Many small namespaces after a restart, when each search has to build its namespace's index."""

from bench.datasets.workload import Workload
from bench.harness.stopwatch import seconds_taken
from bench.harness.tables import table
from bench.speed.lab import Lab
from bench.speed.loading import load
from bench.speed.progress import step
from bench.speed.report import Section
from bench.speed.servers import local_server
from loredb_cli.loadtest.report import figure
from loredb_cli.loadtest.timing import Timing

MAX_SEARCHED = 2000


def measure(lab: Lab) -> Section:
    """Store ten times the records, 100 to a namespace, and search some namespaces once each."""
    workload = Workload(10 * lab.records, tenants=max(lab.records // 10, 1))
    stride = max(len(workload.tenants) // MAX_SEARCHED, 1)
    searched = workload.tenants[::stride][:MAX_SEARCHED]
    cold = Timing()
    with local_server("flags") as server:
        with step(f"Loading {len(workload.tenants):,} namespaces"):
            load(server.connect(compact=True), workload)
        server.stop()
        server.start()
        driver = server.connect()
        unused_mb = server.resident_mb()
        with step(f"Searching {len(searched):,} of them"):
            for tenant, request in zip(searched, workload.requests("hybrid"), strict=False):
                encoded = driver.encode(request | {"agent_id": tenant})
                cold.latencies_ms.append(1000 * seconds_taken(driver.send, encoded))
        used_mb = server.resident_mb()
    rows = [
        ("First search of a cold namespace, p50", figure(cold.median)),
        ("The same, p99", figure(cold.percentile(99))),
        (f"Resident memory with {len(workload.tenants):,} unused, MB", figure(unused_mb)),
        (f"After searching {len(searched):,} of them, MB", figure(used_mb)),
    ]
    return Section(table(("Figure", "Measured"), rows))
