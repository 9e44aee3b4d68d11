"""The generated requests, and the scoring of their answers."""

from itertools import islice

import numpy as np
import pytest

from bench.datasets.workload import KINDS, TAGS, TOP_K, Workload
from bench.harness import wire

RECORDS = 3000


def loaded_workload(**options):
    workload = Workload(RECORDS, dimensions=8, **options)
    workload.ids = list(range(1, RECORDS + 1))
    workload.sent_ms = [1000] * RECORDS
    return workload


def lines(workload, kind, count):
    return [wire.encode(request) for request in islice(workload.requests(kind), count)]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "ping"])
def test_no_request_repeats_even_when_drawn_in_turns(kind):
    workload = loaded_workload(vocabulary=list("abcdef"))  # so few that queries would collide
    drawn = [line for _ in range(10) for line in lines(workload, kind, 100)]
    assert len(set(drawn)) == len(drawn)


@pytest.mark.parametrize("kind", KINDS)
def test_a_twin_draws_the_same_requests(kind):
    workload = loaded_workload()
    lines(workload, kind, 5)
    twin = workload.twin()
    assert lines(twin, kind, 20) == lines(workload, kind, 20)


def test_recall_is_the_share_of_the_nearest_records_that_pass_the_filter():
    workload = loaded_workload(tenants=2)
    request = next(workload.requests("vector_tag")) | {"agent_id": "tenant0", "tags": ["t7"]}
    allowed = np.arange(7, RECORDS // 2, TAGS)
    nearest_first = allowed[np.argsort(-(workload.vectors[allowed] @ request["embedding"]))]
    ids = [workload.ids[number] for number in nearest_first]
    assert workload.recall_at_k([request], [ids[:TOP_K]]) == 1
    assert workload.recall_at_k([request], [ids[3 : TOP_K + 3]]) == 0.7
