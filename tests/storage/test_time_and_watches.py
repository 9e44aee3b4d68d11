"""Seeded random writes, against a plain model of both time axes and of the stream of changes."""

import asyncio
import random
from contextlib import closing
from copy import deepcopy

import pytest

from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE, Caller, Grant
from loredb.model.edge_kinds import CONFLICTS
from loredb.model.errors import Code, LoreError
from loredb.model.limits import DAY_MS
from loredb.v1.changes_pb2 import Change, ChangesRequest
from loredb.v1.curation_pb2 import ConflictsRequest
from loredb.v1.memory_pb2 import CountRequest, TraverseRequest
from loredb_query.api.graph import traverse
from tests.storage.harness import Store

WORLD = range(0, 100, 10)


def holds(span, time):
    start, end = span
    return time is None or ((start is None or start <= time) and (end is None or time < end))


def change_something(store, rng, memories, edges):
    """Make a random change to the store and the model, and list what a watcher should hear."""
    store.now += 10
    span = rng.choice(WORLD), rng.choice([None, *WORLD])
    times = {"occurred_at": span[0], "ended_at": span[1]}
    action = rng.choice(["insert", "update", "relate", "relate", "unrelate", "delete"])
    if len(memories) < 4 or action == "insert":
        (new,) = store.insert(times | {"data": "word"})
        memories[new] = span
        return [(Change.KIND_INSERT, new)]
    one, other = rng.sample(sorted(memories), 2)
    if action == "update":
        store.write({"update": times | {"id": one}})
        memories[one] = span[0], memories[one][1] if span[1] is None else span[1]
        return [(Change.KIND_UPDATE, one)]
    if action == "delete":
        store.write({"delete": {"id": one}})
        del memories[one]
        return [(Change.KIND_DELETE, one)]
    before = dict(edges)
    if action == "unrelate":
        one, other = rng.choice([pair for pair in edges if pair[0] in memories] or [(one, other)])
        store.write({"relate": {"from_id": one, "to_id": other, "remove": True}})
        edges.pop((one, other), None)
    else:
        store.write({"relate": times | {"from_id": one, "to_id": other}})
        edges[one, other] = span
    return [] if edges == before else [(Change.KIND_RELATE, one)]


@pytest.mark.parametrize("seed", range(4))
def test_both_axes_agree_with_the_model(tmp_path, seed):
    rng = random.Random(seed)
    memories = {}
    edges = {}
    past = {}
    with closing(Store(tmp_path)) as store:
        for step in range(120):
            change_something(store, rng, memories, edges)
            past[store.now] = deepcopy((memories, edges))
            if step == 60:
                store.reopen()
        for _ in range(150):
            as_of = rng.choice([None, *past])
            valid_at = rng.choice([None, *WORLD])
            known, links = past[as_of or store.now]
            true = {each for each, span in known.items() if holds(span, valid_at)}
            times = {"as_of": as_of, "valid_at": valid_at}
            assert set(store.candidates(text="word", limit=999, filter=times).ids) == true
            assert set(store.call("scan", st.ScanRequest(filter=times, limit=999)).ids) == true
            read = store.call("read", st.ReadRequest(ids=range(1, 120), **times))
            assert {record.id for record in read.records} == true

            start = rng.choice(sorted(known))
            usable = [ends for ends, span in links.items() if holds(span, valid_at)]
            near = {a + b - start for a, b in usable if start in (a, b)} | {start}
            walk = TraverseRequest(id=start, direction="DIRECTION_BOTH", **times)
            walked = store.run(traverse(store.node, walk, ANYONE)).records
            assert {record.id for record in walked} == (near & true if start in true else set())


@pytest.mark.parametrize("seed", range(4))
def test_a_watch_has_each_change_once_and_in_order_across_disconnects_and_restarts(tmp_path, seed):
    rng = random.Random(seed)
    memories = {}
    edges = {}
    expected = []
    heard = []
    with closing(Store(tmp_path)) as store:
        position = store.call("changes", ChangesRequest()).position

        async def begin():
            ask = ChangesRequest(namespace="", after=position, wait_ms=20)
            return asyncio.create_task(store.node.changes(ask, ANYONE))

        async def finish(waiting, drop):
            if drop:
                waiting.cancel()
            return (await asyncio.gather(waiting, return_exceptions=True))[0]

        for step in range(80):
            waiting = store.run(begin())
            is_last = step == 79  # which only hears what is left
            drop = not is_last and rng.random() < 0.3
            for _ in range(0 if is_last else rng.randrange(3)):
                store.insert({"namespace": "unwatched"})
                expected += change_something(store, rng, memories, edges)
            reply = store.run(finish(waiting, drop))
            if not drop:
                heard += [(change.kind, change.id) for change in reply.changes]
                position = reply.position
            if rng.random() < 0.1:
                store.reopen()
    assert heard == expected


def test_a_time_before_retention_is_refused_with_the_earliest_that_can_be_asked(tmp_path):
    with closing(Store(tmp_path, retention_days=1)) as store:
        start = store.call("changes", ChangesRequest()).position
        born = store.now
        gone, kept = store.insert({}, {})
        store.now = died = born + 1000
        store.write({"delete": {"id": gone}})
        store.now += 2 * DAY_MS
        store.until(lambda: store.node.log.counters.trimmed_seq and not store.stats().tombstones)
        for name, request in (
            ("count", CountRequest(filter={"as_of": born})),
            ("read", st.ReadRequest(ids=[gone], as_of=born)),
            ("candidates", st.CandidatesRequest(text="x", filter={"as_of": born}, context={})),
            ("changes", ChangesRequest(after=start)),
            ("changes", ChangesRequest(since=born)),
        ):
            with pytest.raises(LoreError, match="before retention") as refusal:
                store.call(name, request)
            assert refusal.value.code is Code.OUT_OF_RANGE
        assert store.call("count", CountRequest(filter={"as_of": died})).count == 1
        assert store.call("read", st.ReadRequest(ids=[kept], as_of=born)).records


def test_a_memory_made_private_is_not_reached_in_the_past_through_another(open_store):
    store = open_store()
    bob = Caller("bob", grants=(Grant("", writable=True),))
    old, one, other = store.insert({"occurred_at": 10}, {}, {})
    store.insert({"key": "rule", "occurred_at": 20, "supersedes": [old]})
    store.write({"relate": {"from_id": other, "to_id": one, "kind": CONFLICTS}})
    then = store.now + 1000

    def seen():
        earlier = store.call("read", st.ReadRequest(key="rule", valid_at=15, as_of=then), bob)
        listed = store.call("conflicts", ConflictsRequest(as_of=then), bob)
        return len(earlier.records), listed.total

    store.now += 2000
    assert seen() == (1, 1)
    store.write(*({"update": {"id": i, "visibility": "VISIBILITY_PRIVATE"}} for i in (old, one)))
    assert seen() == (0, 0)
