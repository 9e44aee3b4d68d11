"""What a write waits for, and what happens when the disk lets it down."""

import asyncio
import threading

import pytest

from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE
from loredb.model.errors import Code, LoreError
from loredb.model.ids import COLLECTION_BITS
from loredb_storage.disk.database import Database


def test_a_write_is_neither_acknowledged_nor_seen_before_its_sync(open_store, monkeypatch):
    store = open_store()
    (first,) = store.insert({"data": "old"})
    release = threading.Event()
    syncs = []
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
