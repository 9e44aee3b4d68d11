"""Vector search beside Redis and pgvector. Each time includes the server's Python client."""

import shutil

from bench.harness.tables import Row, table
from bench.speed.drivers.bare import BareDriver
from bench.speed.drivers.client import ClientDriver
from bench.speed.drivers.peer import PeerDriver
from bench.speed.drivers.postgres import PostgresDriver
from bench.speed.drivers.redis import RedisDriver
from bench.speed.lab import Lab, Loaded
from bench.speed.progress import step
from bench.speed.report import Section, ratio
from bench.speed.runner import CHECKED_SEARCHES, check_recall
from bench.speed.servers import PEER_PROGRAMS, local_postgres, local_redis
from bench.speed.turns import LocalSubject, Subject, time_reads
from loredb_cli.loadtest.report import figure

PEERS_RECALL = 0.99
SEARCH_WIDTHS = (10, 15, 20, 25, 30, 40, 50, 60, 100, 200, 400)
# Each kind's name, and how many are timed. Redis takes 20 times as long over a tag.
SEARCHES = {
    "vector": ("Vector, top 10", 2000),
    "vector_tenant": ("A tenant with 1%", 2000),
    "vector_tag": ("A tag on 1%", 500),
}
PINGS = 1000
SEARCH_HEADINGS = ("Work", "Server", "p50", "Recall@10", "Of Redis's time", "Of pgvector's")
LOAD_HEADINGS = ("Server", "Loaded a second", "Then indexing, s", "Ping")


def measure(lab: Lab) -> Section:
    """Load every server with the same records, and time the same kinds of search on all."""
    if missing := [program for program in PEER_PROGRAMS if not shutil.which(program)]:
        raise RuntimeError(f"the peers need {', '.join(missing)} on PATH; see docs/benchmarks.md")
    with local_redis() as redis_address, local_postgres() as postgres_address:
        workload = lab.workload()
        peers = [
            Subject("Redis vector sets", RedisDriver(redis_address), lab.workload()),
            Subject("pgvector", PostgresDriver(postgres_address, workload.dimensions), workload),
        ]
        ours = _loredb_subjects(lab.loaded(guests=peers))
        pings = time_reads([*ours, *peers], "ping", lab.scaled(PINGS), with_client=True)
        search_rows = [row for kind in SEARCHES for row in _search_rows(lab, ours, peers, kind)]
    load_rows = [
        (subject.name, *_load_cells(subject), figure(ping.median))
        for subject, ping in zip([*ours, *peers], pings, strict=True)
    ]
    return Section(f"{table(SEARCH_HEADINGS, search_rows)}\n\n{table(LOAD_HEADINGS, load_rows)}")


def _loredb_subjects(loaded: Loaded) -> list[Subject]:
    """Reach the shared servers in each of the ways that a user can."""
    current, *baselines = loaded.builds
    compact = loaded.compact
    grpc = BareDriver("grpc", f"127.0.0.1:{compact.server.grpc_port}")
    return [
        _through_client("LoreDB, JSON numbers", current),
        _through_client("LoreDB, base64 and ids only", compact, compact=True),
        Subject("LoreDB, gRPC", grpc, compact.workload),
        *(_through_client(f"LoreDB {each.name}, JSON numbers", each) for each in baselines),
    ]


def _through_client(name: str, bare: LocalSubject, *, compact: bool = False) -> Subject:
    driver = ClientDriver(bare.server.port, compact=compact)
    return Subject(name, driver, bare.workload, loading=bare.loading)


def _search_rows(lab: Lab, ours: list[Subject], peers: list[Subject], kind: str) -> list[Row]:
    """Time one kind of search. LoreDB keeps its default width."""
    name, requests = SEARCHES[kind]
    with step(f"Choosing the peers' widths for {kind}"):
        widths = {peer: _narrow(peer, kind, lab.scaled(CHECKED_SEARCHES)) for peer in peers}
    subjects = [*ours, *peers]
    timings = time_reads(subjects, kind, lab.scaled(requests), with_client=True)
    peers_ms = [timing.median for timing in timings[len(ours) :]]
    rows: list[Row] = []
    for subject, timing in zip(subjects, timings, strict=True):
        work = "" if rows else name
        cells = (figure(timing.median), f"{subject.recall_at_10(timing):.3f}")
        if subject in peers:
            rows.append((work, f"{subject.name}, ef {widths[subject]}", *cells, "", ""))
        else:
            ratios = [ratio(timing.median, peer_ms) for peer_ms in peers_ms]
            rows.append((work, subject.name, *cells, *ratios))
    return rows


def _narrow(peer: Subject, kind: str, searches: int) -> int:
    """Give a peer the narrowest search that reaches PEERS_RECALL, and return its width."""
    assert isinstance(peer.driver, PeerDriver)
    for width in SEARCH_WIDTHS:
        peer.driver.ef = width
        if check_recall(peer.driver, peer.workload, kind, searches) >= PEERS_RECALL:
            break
    return peer.driver.ef


def _load_cells(subject: Subject) -> tuple[str, str]:
    loading = subject.loading
    if not loading.records:
        return "", ""
    return figure(loading.per_second_with_client), f"{loading.index_s:.0f}"
