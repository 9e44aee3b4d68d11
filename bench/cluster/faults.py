"""What goes wrong. Each fault lasts for its block, and is then mended."""

import shutil
import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial

from bench.cluster.lab import Lab
from loredb_client import LoreError

Fault = Callable[[Lab, int], AbstractContextManager[None]]


@contextmanager
def _kill(lab: Lab, shard: int, wipe: bool = False, whole_shard: bool = False) -> Iterator[None]:
    if wipe:  # or it could be the last that has every write
        lab.settle()
    lab.kill(*(names := lab.shards[shard] if whole_shard else [lab.leader(shard)]))
    if wipe:
        shutil.rmtree(lab.folder / names[0])
    # A wiped node is back at once, to have every chance of being chosen.
    lab.start(*names * (wipe or whole_shard))
    yield
    lab.start(*names * (not (wipe or whole_shard)))


@contextmanager
def _pause(lab: Lab, shard: int, etcd: bool = False) -> Iterator[None]:
    lab.send(signal.SIGSTOP, *(names := ["etcd-0", "etcd-1"] if etcd else [lab.leader(shard)]))
    yield
    lab.send(signal.SIGCONT, *names)


@contextmanager
def _cut(lab: Lab, shard: int, replicas: bool, others: tuple[str, ...] = ()) -> Iterator[None]:
    leader = lab.leader(shard)
    hosts = [*others, *(name for name in lab.shards[shard] if replicas and name != leader)]
    lab.route("add", leader, hosts)
    yield
    lab.route("del", leader, hosts)


@contextmanager
def _switch(lab: Lab, shard: int) -> Iterator[None]:
    with suppress(LoreError):  # the last fault may not have passed
        lab.client.call("switchover", shard=shard)
    yield


SPLIT = "Leader cut off from etcd and its replicas, but not from clients"
FAULTS: dict[str, Fault] = {
    "Leader killed": _kill,
    "Leader killed, and back with a wiped disk": partial(_kill, wipe=True),
    "Leader paused past its lease": _pause,
    "Leader cut off from everything": partial(_cut, replicas=True, others=("etcd", "clients")),
    SPLIT: partial(_cut, replicas=True, others=("etcd",)),
    "Leader cut off from its replicas": partial(_cut, replicas=True),
    "Leader cut off from etcd": partial(_cut, replicas=False, others=("etcd",)),
    "All of a shard killed and restarted": partial(_kill, whole_shard=True),
    "etcd without its quorum": partial(_pause, etcd=True),
    "Switchover": _switch,
}
