"""The clients of one shard, which record in its history what they are told."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import grpc

from bench.cluster.checker import GATEWAY, Ack, History
from bench.cluster.lab import SECRET, STORAGE_PORT, Lab
from loredb.internal.storage_pb2 import Mutation, WriteRequest, WriteResponse
from loredb.model.access import ANYONE
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Memory
from loredb_client import Client, Code, LoreError
from loredb_server.links.config import ClusterConfig
from loredb_server.links.protocol import OPTIONS, headers_of, metadata_of

WRITERS = 2  # through the gateway
PAUSE_S = 0.05
# Twice a fault's length, so that a write hears from a paused leader when it wakes.
DIRECT_TIMEOUT_S = 14


class ShardClients:
    """Writers and a watcher, in a namespace on one shard. They run until `stop` is set."""

    def __init__(self, lab: Lab, shard: int, namespace: str, stop: threading.Event) -> None:
        self.history = History()
        self._lab = lab
        self._shard = shard
        self._namespace = namespace
        self._stop = stop
        self._position = lab.client.changes(namespace=namespace).position

    def jobs(self) -> Iterator[Callable[[], None]]:
        """Give each client's loop, to be run in a thread of its own."""
        yield self._watch
        for number in range(WRITERS):
            yield partial(self._write_through_gateway, f"writer-{number}")
        for node in self._lab.shards[self._shard]:
            yield partial(self._write_directly, node)

    def read_final_state(self) -> None:
        """Record the rest of the changes, and all that is stored."""
        has_more = True
        while has_more:
            has_more = self._read_changes()
        cursor = ""
        while True:
            page = self._lab.client.list_memories(
                namespace=self._namespace, cursor=cursor, limit=1000
            )
            self.history.stored += [(record.id, record.data) for record in page.records]
            cursor = page.cursor
            if not cursor:
                return

    def _write_through_gateway(self, name: str) -> None:
        with Client(port=self._lab.port, namespace=self._namespace, timeout_s=5) as client:
            for number in count():
                ack = self._write_until_answered(client, f"{name} {number}")
                if not ack:
                    return
                self.history.acks.append(ack)

    def _write_until_answered(self, client: Client, text: str) -> Ack | None:
        """Repeat one request, as a careful client does. Return None if the trial stops first."""
        began = time.monotonic()
        write = {"insert": {"type": "semantic", "data": text}}
        while not self._stop.wait(PAUSE_S):
            try:
                commit = client.transact([write], idempotency_key=text)
            except LoreError as error:
                if error.code is not Code.UNAVAILABLE:
                    raise
            else:
                return Ack(text, commit.records[0].id, commit.seq, GATEWAY, began, time.monotonic())
        return None

    def _write_directly(self, node: str) -> None:
        """Write as a query node would that took this node for the leader, whether or not it is."""
        proof = ClusterConfig(secret=SECRET).proof
        metadata = headers_of(metadata_of(ANYONE, proof, DIRECT_TIMEOUT_S))
        with grpc.insecure_channel(f"{self._lab.hosts[node]}:{STORAGE_PORT}", OPTIONS) as channel:
            write = channel.unary_unary(
                "/loredb.v1.StorageService/Write",
                WriteRequest.SerializeToString,
                WriteResponse.FromString,
            )
            for number in count():
                if self._stop.wait(2 * PAUSE_S):
                    return
                text = f"{node} {number}"
                memory = Memory(type=MEMORY_TYPE_SEMANTIC, data=text, namespace=self._namespace)
                request = WriteRequest(mutations=[Mutation(insert=memory)])
                began = time.monotonic()
                try:
                    commit = write(request, DIRECT_TIMEOUT_S, metadata)
                except grpc.RpcError:
                    continue
                ack = Ack(text, commit.records[0].id, commit.seq, node, began, time.monotonic())
                self.history.acks.append(ack)

    def _watch(self) -> None:
        while not self._stop.is_set():
            try:
                self._read_changes(wait_ms=500)
            except LoreError as error:
                if error.code is not Code.UNAVAILABLE:
                    raise
                time.sleep(PAUSE_S)

    def _read_changes(self, wait_ms: int = 0) -> bool:
        """Record the next batch of changes, and say whether more are waiting."""
        changes = partial(self._lab.client.changes, namespace=self._namespace)
        try:
            batch = changes(after=self._position, wait_ms=wait_ms)
        except LoreError as error:
            if error.code is not Code.OUT_OF_RANGE:
                raise
            # No write has this id, so the checker will report the watch.
            self.history.watched.append((0, "its position was refused"))
            batch = changes()
        self.history.watched += [
            (change.id, change.record.data) for change in batch.changes if change.record
        ]
        self._position = batch.position
        return batch.has_more
