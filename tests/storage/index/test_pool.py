"""Indexes are loaded when they are needed, and freed when they are not."""

import asyncio
import gc
import weakref
from math import inf

import numpy as np

from loredb.model.vectors import from_bytes
from loredb.runtime.priority import foreground
from loredb.v1.safety_pb2 import EraseRequest
from loredb_storage.index.linking import link_batch


def test_cold_namespaces_hold_no_index(open_store):
    store = open_store()
    store.insert(*({"namespace": f"n{n}", "data": "word"} for n in range(600)))
    store.reopen()
    assert (store.stats().records, store.stats().indexes.loaded < 10) == (600, True)
    assert len(store.candidates(text="word", limit=1).ids) == 600
    assert store.stats().indexes.loaded < 300


def test_out_of_time_a_recall_gets_what_the_index_holds_so_far(open_store):
    store = open_store()
    early = store.insert({"data": "word"})
    store.candidates(text="word", limit=9)
    store.insert(*[{"data": "other " * 50}] * 1000)
    hurried = store.candidates(text="word", limit=9, context={"index_wait_ms": 0})
    assert (list(hurried.ids), hurried.partial) == (early, True)
    assert not store.candidates(text="word", limit=9, context={"index_wait_ms": 60_000}).partial


def test_a_dropped_index_is_freed_without_a_garbage_collection(open_store, monkeypatch):
    store = open_store()
    store.insert({"data": "alpha", "metadata": '{"kept": true}'})
    assert store.candidates(text="alpha", limit=1, filter={"metadata": '{"kept": true}'}).ids
    pool = store.node.upkeep.pool
    (index,) = map(weakref.ref, pool.loaded.values())
    monkeypatch.setattr("loredb_storage.index.pool.IDLE_S", 0)
    gc.disable()
    try:
        store.run(pool.tidy())
        assert index() is None
    finally:
        gc.enable()


def _with_vectors(count):
    vectors = np.random.default_rng(1).normal(size=(count, 4))
    return [{"embeddings": [from_bytes(each.astype("<f4").tobytes())]} for each in vectors]


def test_an_index_and_its_graph_are_built_though_requests_never_pause(open_store):
    store = open_store(ann_threshold=10)
    pool = store.node.upkeep.pool
    store.insert(*_with_vectors(1))
    store.candidates(text="x", limit=1)
    (index,) = pool.loaded.values()
    with foreground:
        store.insert(*_with_vectors(99))
        store.until(lambda: index.caller_vectors.in_graph == 100)


def test_linking_stops_for_a_search_that_waits_and_still_makes_progress(open_store):
    store = open_store()  # whose graph would begin only at many more vectors
    store.insert(*_with_vectors(300))
    store.candidates(text="x", limit=1)
    (index,) = store.node.upkeep.pool.loaded.values()
    index.read_at = -inf
    space = index.caller_vectors

    async def search():
        async with index.graph_lock:
            return space.in_graph

    async def link_with_a_search_behind():
        async with index.graph_lock:
            both = asyncio.gather(link_batch(index, space), search())
            await asyncio.sleep(0)
        return (await both)[1]

    assert 0 < store.run(link_with_a_search_behind()) < 300
    store.run(link_batch(index, space))
    assert space.in_graph == 300


def test_after_an_erasure_searches_never_go_without_a_graph(open_store):
    store = open_store(ann_threshold=10)
    pool = store.node.upkeep.pool
    ids = store.insert(*_with_vectors(300))
    store.until(lambda: store.stats().indexes.hnsw == 300)
    ((number, old),) = pool.loaded.items()
    store.call("erase", EraseRequest(id=ids[0]))

    async def first_size_of_the_new_graph():
        while pool.loaded[number] is old:
            await asyncio.sleep(0)
        return pool.loaded[number].caller_vectors.in_graph

    assert store.run(first_size_of_the_new_graph()) == 299
