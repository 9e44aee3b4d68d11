"""What goes wrong. Each fault strikes one shard, lasts for its block, and is then mended."""

import shutil
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial

from bench.cluster.lab import ETCD_MEMBERS, Lab
from loredb_client import LoreError

Fault = Callable[[Lab, int], AbstractContextManager[None]]


@contextmanager
def _kill_leader(lab: Lab, shard: int) -> Iterator[None]:
    leader = lab.leader(shard)
    lab.kill(leader)
    yield
    lab.start(leader)


@contextmanager
def _wipe_leader(lab: Lab, shard: int) -> Iterator[None]:
    lab.settle()  # or it could be the last node that has every write
    leader = lab.leader(shard)
    lab.kill(leader)
    shutil.rmtree(lab.folder / leader)
    lab.start(leader)  # at once, to have every chance of being chosen
    yield


@contextmanager
def _restart_shard(lab: Lab, shard: int) -> Iterator[None]:
    lab.kill(*lab.shards[shard])
    lab.start(*lab.shards[shard])
    yield


def _pause_leader(lab: Lab, shard: int) -> AbstractContextManager[None]:
    return _paused(lab, [lab.leader(shard)])


def _pause_etcd_quorum(lab: Lab, _: int) -> AbstractContextManager[None]:
    return _paused(lab, ETCD_MEMBERS[:2])


@contextmanager
def _paused(lab: Lab, names: Sequence[str]) -> Iterator[None]:
    lab.send(signal.SIGSTOP, *names)
    yield
    lab.send(signal.SIGCONT, *names)


def _cut_off_leader(
    lab: Lab, shard: int, *, replicas: bool = False, hosts: Sequence[str] = ()
) -> AbstractContextManager[None]:
    leader = lab.leader(shard)
    others = list(hosts)
    if replicas:
        others += [node for node in lab.shards[shard] if node != leader]
    return lab.network.partitioned(leader, others)


@contextmanager
def _switch_over(lab: Lab, shard: int) -> Iterator[None]:
    with suppress(LoreError):  # the last fault may not have passed
        lab.client.call("switchover", shard=shard)
    yield


SPLIT = "Leader cut off from etcd and its replicas, but not from clients"
SWITCHOVER = "Switchover"
FAULTS: dict[str, Fault] = {
    "Leader killed": _kill_leader,
    "Leader killed, and back with a wiped disk": _wipe_leader,
    "Leader paused past its lease": _pause_leader,
    "Leader cut off from everything": partial(
        _cut_off_leader, replicas=True, hosts=["etcd", "clients"]
    ),
    SPLIT: partial(_cut_off_leader, replicas=True, hosts=["etcd"]),
    "Leader cut off from its replicas": partial(_cut_off_leader, replicas=True),
    "Leader cut off from etcd": partial(_cut_off_leader, hosts=["etcd"]),
    "All of a shard killed and restarted": _restart_shard,
    "etcd without its quorum": _pause_etcd_quorum,
    SWITCHOVER: _switch_over,
}
