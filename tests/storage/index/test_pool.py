"""Indexes are loaded when they are needed, and freed when they are not."""

import gc
import weakref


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
