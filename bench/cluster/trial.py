"""A run of faults, during which clients keep writing to every shard."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

from bench.cluster.checker import GATEWAY
from bench.cluster.clients import ShardClients
from bench.cluster.faults import FAULTS, SWITCHOVER
from bench.cluster.lab import Lab
from bench.harness.waiting import wait_until
from loredb.model.ids import shard_of
from loredb_storage.disk.codec import Codec
from loredb_storage.disk.database import Database
from loredb_storage.disk.directory import Directory

FAULT_S = 7.0  # well past the lease
SWITCHOVER_S = 1.0
SETTLING_CHANCE = 0.7  # otherwise the next fault strikes a cluster that is still recovering


class Outage(NamedTuple):
    """What one fault cost."""

    fault: str
    seconds: float  # the longest that the shard went without acknowledging through the gateway


class Trial:
    """One run on a settled lab. It leaves `histories`, by shard, and `outages`."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._stop = threading.Event()
        self._failures: list[Exception] = []
        self._clients = {
            shard: ShardClients(lab, shard, namespace, self._stop)
            for shard, namespace in sorted(_namespace_on_each_shard(lab).items())
        }
        self.histories = {shard: clients.history for shard, clients in self._clients.items()}
        self.outages: list[Outage] = []

    def run(self, faults: Sequence[str], seed: int) -> None:
        """Inflict each fault on a random shard. At the end, the storage nodes are killed."""
        random = Random(seed)
        threads = [
            threading.Thread(target=self._run_job, args=[job], daemon=True)
            for clients in self._clients.values()
            for job in clients.jobs()
        ]
        for thread in threads:
            thread.start()
        try:
            for fault in faults:
                self._inflict(fault, random.choice(list(self._lab.shards)))
                if random.random() < SETTLING_CHANCE:
                    self._lab.settle()
            self._lab.settle()
        finally:
            self._stop.set()
        for thread in threads:
            thread.join()
        if self._failures:
            raise self._failures[0]
        self._read_final_state()

    def _run_job(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self._failures.append(error)

    def _inflict(self, fault: str, shard: int) -> None:
        began = time.monotonic()
        with FAULTS[fault](self._lab, shard):
            time.sleep(SWITCHOVER_S if fault == SWITCHOVER else FAULT_S)
        mended = time.monotonic()
        wait_until(lambda: self._ack_times(shard, since=mended), "writes resume")
        times = [began, *self._ack_times(shard, since=began)]
        longest_gap = max(later - earlier for earlier, later in pairwise(times))
        self.outages.append(Outage(fault, longest_gap))

    def _ack_times(self, shard: int, since: float) -> list[float]:
        acks = self.histories[shard].acks
        return sorted(ack.ended for ack in acks if ack.by == GATEWAY and ack.ended > since)

    def _read_final_state(self) -> None:
        lab = self._lab
        time.sleep(1)  # for writes whose callers had given up
        for clients in self._clients.values():
            clients.read_final_state()
        lab.kill(*(node for nodes in lab.shards.values() for node in nodes))
        for shard, nodes in lab.shards.items():
            self.histories[shard].disks = {node: _digest(lab.folder / node) for node in nodes}


def _namespace_on_each_shard(lab: Lab) -> dict[int, str]:
    """Make new namespaces, which are left empty, until one has been placed on every shard."""
    namespaces: dict[int, str] = {}
    while len(namespaces) < len(lab.shards):
        first = lab.client.remember("first", namespace=f"team-{time.monotonic_ns()}")
        lab.client.delete(first.id)
        namespaces.setdefault(shard_of(first.id), first.namespace)
    return namespaces


def _digest(data_dir: Path) -> str:
    """Hash every key and value in the database of a node that is not running."""
    with closing(Database(Directory(data_dir).database, Codec())) as database:
        everything = repr(list(database.pages(b""))).encode()
    return sha256(everything).hexdigest()[:12]
