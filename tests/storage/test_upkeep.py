"""What the storage node does by itself over time, and when its disk lets it down."""

import asyncio
import threading

import pytest

from loredb.model.access import ANYONE, SYSTEM
from loredb.model.errors import Code, LoreError
from loredb.model.ids import COLLECTION_BITS
from loredb.model.limits import DAY_MS, MIB
from loredb.v1 import memory_pb2 as api
from loredb.v1 import storage_pb2 as st
from loredb_storage.disk.database import Database
from tests.support import files_holding


def test_a_write_is_neither_acknowledged_nor_seen_before_its_sync(open_store, monkeypatch):
    store = open_store()
    (first,) = store.insert({"data": "old"})
    release, syncs = threading.Event(), []
    monkeypatch.setattr(Database, "sync", lambda _: syncs.append(release.wait(30)))

    async def scenario():
        mutations = [{"update": {"id": first, "data": "new"}}]
        mutations += [{"insert": {"type": 3, "data": "new"}}] * 20
        requests = [st.WriteRequest(mutations=[mutation]) for mutation in mutations]
        writes = [asyncio.create_task(store.node.write(each, ANYONE)) for each in requests]
        await asyncio.sleep(0.2)
        seen = await store.node.read(st.ReadRequest(ids=range(1, 30)), ANYONE)
        by_word = await store.node.candidates(st.CandidatesRequest(text="new", limit=99), ANYONE)
        assert ([record.data for record in seen.records], list(by_word.ids)) == (["old"], [])
        assert not any(write.done() for write in writes)
        release.set()
        await asyncio.gather(*writes)

    store.run(scenario())
    assert len(store.candidates(text="new", limit=99).ids) == 21
    assert len(syncs) == 2  # the first write's, and one shared by all that arrived during it


def test_no_collection_gets_a_number_that_a_locator_cannot_hold(open_store):
    store = open_store()
    store.node.log.counters.number = (1 << COLLECTION_BITS) - 3
    ids = store.insert({"data": "last"})
    for place in ({"namespace": "another"}, {"collection": "another"}):
        with pytest.raises(LoreError, match="numbers for namespaces and collections"):
            store.insert(place)
    ids += store.insert({"data": "last"})
    read = st.ReadRequest(locators=store.candidates(text="last", limit=9).locators)
    assert sorted(record.id for record in store.call("read", read).records) == ids


def test_after_a_failed_sync_writes_stop_and_reads_go_on(open_store, monkeypatch):
    store = open_store()
    ids = store.insert({"data": "safe"})

    def fail(_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(LoreError, match="may be lost"):
        patch.setattr(Database, "sync", fail)
        store.insert({"data": "safe"})
    with pytest.raises(LoreError, match="No space left") as refusal:
        store.insert({})
    assert refusal.value.code is Code.READ_ONLY
    assert list(store.candidates(text="safe", limit=9).ids) == ids


def test_history_leaves_when_retention_ends_and_ids_are_not_reused(open_store):
    store = open_store(retention_days=7, checkpoint_min_rows=1)
    kept, doomed = store.insert({"data": "word"}, {"data": "word", "key": "k"})
    store.candidates(text="word", limit=9)
    store.reopen()
    (checkpoint,) = store.config.data_dir.glob("*/*.index")
    before_the_deletion = checkpoint.read_bytes()
    store.write({"relate": {"from_id": doomed, "to_id": kept}}, {"delete": {"id": doomed}})

    store.now += 6 * DAY_MS
    store.reopen()
    assert store.call("history", api.HistoryRequest(id=doomed)).count == 3
    store.now += 2 * DAY_MS
    store.until(lambda: store.stats().tombstones == 0)
    store.reopen(lambda: checkpoint.write_bytes(before_the_deletion))
    with pytest.raises(LoreError, match="no such memory"):
        store.call("history", api.HistoryRequest(id=doomed))
    assert list(store.candidates(text="word", limit=9).ids) == [kept]
    assert store.insert({"key": "k"}) == [doomed + 1]


def test_history_stays_ordered_when_the_clock_steps_back(open_store):
    store = open_store()
    (memory,) = store.insert({})
    store.now -= 5000
    store.reopen()
    store.write({"update": {"id": memory, "data": "later"}})
    first, second = store.call("history", api.HistoryRequest(id=memory)).versions
    assert first.updated < second.updated


def test_a_purge_that_was_cut_short_finishes_after_a_restart(open_store):
    store = open_store(checkpoint_min_rows=1)
    store.insert({"namespace": "secretname", "data": "zzmarker"})
    store.stats()
    store.reopen()
    assert any(p.suffix == ".index" for p in files_holding(store.config.data_dir, b"zzmarker"))
    store.call("purge", api.PurgeRequest(namespace="secretname", compact=False))
    store.reopen()
    for marker in (b"zzmarker", b"secretname"):
        store.until(lambda marker=marker: not files_holding(store.config.data_dir, marker))


def test_another_model_starts_the_backlog_again(open_store):
    store = open_store()
    ids = store.insert({"data": "a"}, {"data": "b"}, {"data": "c"})
    store.write({"delete": {"id": ids.pop()}})

    def backlog(model):
        return store.call("stats", st.StorageStatsRequest(model=model)).embedding_backlog

    for model, width in (("first", 2), ("second", 3)):
        assert backlog(model) == 2
        assert not store.candidates(model=model, vector={"values": [1] * width}, limit=9).ids
        ask = st.ClaimTextsRequest(model=model, limit=9, max_chars=99)
        work = store.call("claim_texts", ask, SYSTEM)
        assert not store.call("claim_texts", ask, SYSTEM).HasField("claim")  # it is leased
        vectors = [b"\0\0\x80?" * width] * len(work.texts)
        for _ in range(2):
            done = st.PutVectorsRequest(claim=work.claim, dimensions=width, vectors=vectors)
            store.call("put_vectors", done, SYSTEM)
        assert backlog(model) == 0
        assert (
            list(store.candidates(model=model, vector={"values": [1] * width}, limit=9).ids) == ids
        )
        assert not store.candidates(vector={"values": [1] * 4}, limit=9).ids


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


@pytest.mark.parametrize("field", ["data", "indexed_text"])
def test_working_memory_is_capped_in_bytes_whichever_field_holds_them(open_store, field):
    store = open_store()
    store.insert(*[{"type": "MEMORY_TYPE_WORKING", "session_id": "s", field: "x" * MIB}] * 40)
    assert store.stats().indexes.working == 31
