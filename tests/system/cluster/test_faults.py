import sys
from pathlib import Path

from bench.cluster.checker import violations
from bench.cluster.faults import FAULTS, SPLIT
from bench.cluster.lab import Lab
from bench.cluster.trial import Trial

SHORT_RUN = [
    "Leader killed, and back with a wiped disk",
    "Leader paused past its lease",
    SPLIT,
    "etcd without its quorum",
    "Leader cut off from its replicas",
    "Switchover",
]


def found_by(lab, faults):
    with lab.running():
        lab.add_shard(3)
        lab.settle()
        (trial := Trial(lab)).run(faults, seed=1)
    history = trial.histories[0]
    assert len({ack.by for ack in history.acks}) > 2  # so the leader did change
    return {each.partition(":")[0] for each in violations(history)}


def test_no_fault_breaks_a_guarantee(tmp_path):
    assert set(SHORT_RUN) <= FAULTS.keys()
    assert found_by(Lab(tmp_path), SHORT_RUN) == set()
    assert list(tmp_path.glob("*/snapshots/set-aside-*")) == []  # nobody was promised those writes


def test_the_checker_catches_fencing_switched_off(tmp_path):
    lab = Lab(tmp_path, [sys.executable, str(Path(__file__).with_name("unfenced.py"))])
    assert found_by(lab, [SPLIT]) >= {"lost", "two leaders"}
