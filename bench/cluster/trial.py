"""Clients that record what they are told, while faults come and go."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from hashlib import sha256
from itertools import count, pairwise
from random import Random
from typing import NamedTuple

import grpc

from bench.cluster.checker import Ack, History
from bench.cluster.faults import FAULTS
from bench.cluster.lab import SECRET, STORAGE_PORT, Lab
from bench.harness.waiting import wait_until
from loredb.model.access import ANYONE
from loredb.model.ids import shard_of
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Memory
from loredb.v1.storage_pb2 import Mutation, WriteRequest, WriteResponse
from loredb_client import Client, Code, LoreError
from loredb_server.links.config import ClusterConfig
from loredb_server.links.server import OPTIONS, metadata_of
from loredb_storage.disk.codec import Codec
from loredb_storage.disk.database import Database
from loredb_storage.disk.directory import Directory

FAULT_S = 7.0  # well past the lease
PAUSE_S = 0.05
WRITERS = 2  # through the gateway, for each shard


class Outage(NamedTuple):
    fault: str
    seconds: float  # the longest that the shard went without acknowledging through the gateway


class Trial:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._stop = lab, threading.Event()
        self.histories = {shard: History() for shard in lab.shards}
        self.outages: list[Outage] = []
        self._failures: list[BaseException] = []
        self._namespaces: dict[int, str] = {}
        self._positions: dict[int, str] = {}
        while len(self._namespaces) < len(lab.shards):
            first = lab.client.remember("first", namespace=f"team-{time.monotonic_ns()}")
            lab.client.delete(first.id)
            self._namespaces.setdefault(shard_of(first.id), first.namespace)

    def run(self, faults: Sequence[str], seed: int) -> None:
        lab, random, jobs = self._lab, Random(seed), list[Callable[[], None]]()
        for shard, nodes in lab.shards.items():
            self._positions[shard] = lab.client.changes(namespace=self._namespaces[shard]).position
            jobs.append(partial(self._watch, shard))
            jobs += [partial(self._write, shard, f"writer-{n}") for n in range(WRITERS)]
            jobs += [partial(self._write_past_the_router, shard, node) for node in nodes]
        threads = [threading.Thread(target=self._guarded, args=[job], daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        try:
            for fault in faults:
                self._suffer(fault, random.choice(list(lab.shards)), settles=random.random() < 0.7)
            lab.settle()
        finally:
            self._stop.set()
        for thread in threads:
            thread.join()
        if self._failures:
            raise self._failures[0]
        self._read_the_end()

    def _suffer(self, fault: str, shard: int, settles: bool) -> None:
        lab, acks = self._lab, self.histories[shard].acks

        def acknowledged(since: float) -> list[float]:
            return sorted(ack.ended for ack in acks if ack.by == "gateway" and ack.ended > since)

        began = time.monotonic()
        with FAULTS[fault](lab, shard):
            time.sleep(1 if fault == "Switchover" else FAULT_S)
        mended = time.monotonic()
        wait_until(lambda: acknowledged(mended), "writes resume")
        gaps = (b - a for a, b in pairwise([began, *acknowledged(began)]))
        self.outages.append(Outage(fault, max(gaps)))
        if settles:
            lab.settle()

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self._failures.append(error)

    def _write(self, shard: int, name: str) -> None:
        """As a careful client does: the same request again, until it has an answer."""
        with Client(port=self._lab.port, namespace=self._namespaces[shard], timeout_s=5) as client:
            for text in (f"{name} {n}" for n in count()):
                began, write = time.monotonic(), {"insert": {"type": "semantic", "data": text}}
                while not self._stop.wait(PAUSE_S):
                    try:
                        done = client.transact([write], idempotency_key=text)
                    except LoreError as error:
                        if error.code is not Code.UNAVAILABLE:
                            raise
                    else:
                        ack = Ack(
                            text, done.records[0].id, done.seq, "gateway", began, time.monotonic()
                        )
                        self.histories[shard].acks.append(ack)
                        break
                else:
                    return

    def _write_past_the_router(self, shard: int, node: str) -> None:
        """As a query node would that took this one for the leader, whether or not it is."""
        metadata = metadata_of(ANYONE, ClusterConfig(secret=SECRET).proof)
        with grpc.insecure_channel(f"{self._lab.hosts[node]}:{STORAGE_PORT}", OPTIONS) as channel:
            write = channel.unary_unary(
                "/loredb.v1.StorageService/Write",
                WriteRequest.SerializeToString,
                WriteResponse.FromString,
            )
            for text in (f"{node} {n}" for n in count()):
                if self._stop.wait(2 * PAUSE_S):
                    return
                memory = Memory(
                    type=MEMORY_TYPE_SEMANTIC, data=text, namespace=self._namespaces[shard]
                )
                began = time.monotonic()
                with suppress(grpc.RpcError):  # patient enough to hear from a leader that wakes
                    done = write(
                        WriteRequest(mutations=[Mutation(insert=memory)]), 2 * FAULT_S, metadata
                    )
                    ack = Ack(text, done.records[0].id, done.seq, node, began, time.monotonic())
                    self.histories[shard].acks.append(ack)

    def _watch(self, shard: int) -> None:
        while not self._stop.is_set():
            try:
                self._read_changes(shard, wait_ms=500)
            except LoreError as error:
                if error.code is not Code.UNAVAILABLE:
                    raise
                time.sleep(PAUSE_S)

    def _read_changes(self, shard: int, wait_ms: int = 0) -> bool:
        ask = partial(self._lab.client.changes, namespace=self._namespaces[shard])
        try:
            batch = ask(after=self._positions[shard], wait_ms=wait_ms)
        except LoreError as error:
            if error.code is not Code.OUT_OF_RANGE:
                raise
            self.histories[shard].watched.append((0, "its position was refused"))
            batch = ask()
        self.histories[shard].watched += [(c.id, c.record.data) for c in batch.changes if c.record]
        self._positions[shard] = batch.position
        return batch.has_more

    def _read_the_end(self) -> None:
        lab = self._lab
        time.sleep(1)  # for writes whose callers had given up
        for shard, history in self.histories.items():
            while self._read_changes(shard):
                pass
            page = None
            while page is None or page.cursor:
                cursor = page.cursor if page else ""
                page = lab.client.list_memories(
                    namespace=self._namespaces[shard], cursor=cursor, limit=1000
                )
                history.stored += [(record.id, record.data) for record in page.records]
        lab.kill(*(node for nodes in lab.shards.values() for node in nodes))
        for shard, nodes in lab.shards.items():
            for node in nodes:
                with closing(Database(Directory(lab.folder / node).database, Codec())) as database:
                    everything = repr(list(database.pages(b""))).encode()
                self.histories[shard].disks[node] = sha256(everything).hexdigest()[:12]
