"""How quickly a replica catches up and follows, and what restarting query nodes costs."""

from concurrent.futures import ThreadPoolExecutor
from time import perf_counter, sleep

from bench.datasets.workload import Workload
from bench.harness.deployment import free_port
from bench.speed.local import local_server
from bench.speed.runner import Timing, load, run
from loredb.model.errors import Code, LoreError
from loredb_client import Client

WRITES_PER_S, PROBES = 200, 500


def _count_once_synced(replica: Client) -> int:
    try:
        return replica.count()
    except LoreError as error:
        if error.code is not Code.UNAVAILABLE:
            raise
        return 0


def replica_figures(records: int) -> tuple[float, Timing]:
    """Seconds until a new replica answers a search; then the lag of acknowledged writes."""
    workload, port, lag = Workload(records), free_port(), Timing()
    with local_server("flags", replication_port=port, replication_token="t") as primary:
        load(primary.connect(), workload)
        writer, started = Client(port=primary.port), perf_counter()
        with local_server(
            "flags", replicate_from=f"127.0.0.1:{port}", replication_token="t"
        ) as replica:
            reader = Client(port=replica.port)
            while _count_once_synced(reader) < records:
                sleep(0.1)
            caught_up_s = perf_counter() - started
            replica.connect().finish_indexing()
            with ThreadPoolExecutor(1) as pool:
                pool.submit(run, primary.connect, workload, {"insert": 1}, 15, rate=WRITES_PER_S)
                sleep(3)
                for _ in range(PROBES):
                    written, started = writer.remember("probe").id, perf_counter()
                    while reader.stats()["next_id"] <= written:  # stats does not wait for it
                        pass
                    lag.latencies_ms.append(1000 * (perf_counter() - started))
                    sleep(0.01)
    return caught_up_s, lag


def rolling_restart() -> tuple[int, int]:
    """How many requests were answered, and how many failed."""
    workload = Workload(10_000)
    with local_server("apart", embedder="none") as server, ThreadPoolExecutor(1) as pool:
        server.stop("gateway")
        second = server.add("second", *server.commands["query"])
        server.commands["gateway"].append(f"--query=127.0.0.1:{server.ports['query']},{second}")
        server.start("second", "gateway")
        load(server.connect(), workload)
        mix = {"vector": 4.0, "text": 4.0, "get": 1.0, "insert": 1.0}
        timings = pool.submit(run, server.connect, workload, mix, 30, connections=4)
        while not timings.done():
            for node in ("query", "second"):
                sleep(2)
                server.stop(node)
                server.start(node)
        results = timings.result().values()
    return sum(len(each.latencies_ms) for each in results), sum(each.errors for each in results)
