"""Small inserts that arrive together: one batch for RocksDB, and an outcome for each."""

import asyncio
import threading

from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller, Grant
from loredb.model.errors import Code
from loredb.v1.safety_pb2 import AuditRequest
from loredb_storage.disk.database import Database

ANN = Caller("ann", grants=(Grant("a*", writable=True),))
BOB = Caller("bob", grants=(Grant("a*", writable=True),))


def inserting(*texts, namespace="a", key="", **fields):
    memories = ({"type": 3, "data": text, "namespace": namespace} | fields for text in texts)
    return st.WriteRequest(mutations=[{"insert": each} for each in memories], idempotency_key=key)


def together(store, *requests, callers=()):
    """Send the requests during a sync, and give each one's response or error."""

    async def send():
        writes = map(store.node.write, requests, callers or [ANN] * len(requests))
        _, *answers = await asyncio.gather(store.node.log.sync(), *writes, return_exceptions=True)
        return answers

    return store.run(send())


def stored(store):
    found = store.call("scan", st.ScanRequest(limit=1000))
    return store.call("read", st.ReadRequest(locators=found.locators)).records


def test_they_are_one_write_with_a_log_entry_each(open_store):
    store = open_store()
    log = store.node.log
    answers = together(store, *(inserting(f"m{number}") for number in range(10)))
    assert (log.counters.writes, [answer.seq for answer in answers]) == (1, list(range(1, 11)))
    entries = [log.entry(answer.seq) for answer in answers]
    assert [(entry.actor, [change.id for change in entry.changes]) for entry in entries] == [
        ("ann", [answer.records[0].id]) for answer in answers
    ]


def test_one_that_fails_leaves_no_trace_and_harms_no_other(open_store):
    store = open_store(tenant_max_records=3)
    half_bad = inserting("lost", "lost", namespace="another", ttl_ms=5)
    half_bad.mutations[1].insert.embeddings.add(values=[1])
    answers = together(
        store,
        inserting("one"),
        half_bad,
        inserting("lost", namespace="forbidden"),
        inserting("two"),
        inserting("lost", "lost"),
        inserting("three"),
    )
    assert [getattr(answer, "code", None) for answer in answers] == [
        None,
        Code.INVALID_REQUEST,
        Code.FORBIDDEN,
        None,
        Code.QUOTA_EXCEEDED,
        None,
    ]
    store.reopen()
    assert [(each.id, each.data) for each in stored(store)] == [
        (1, "one"),
        (2, "two"),
        (3, "three"),
    ]
    assert list(store.node.log.view.catalog.namespaces) == ["a"]
    assert (store.stats().records, store.node.log.counters.seq) == (3, 3)


def test_a_repeat_among_them_is_stored_once(open_store):
    store = open_store()
    first, repeat, other = together(
        store, inserting("m", key="k"), inserting("m", key="k"), inserting("n", key="k")
    )
    (later,) = together(store, inserting("m", key="k"))
    assert first == repeat == later
    assert (other.code, len(stored(store))) == (Code.CONFLICT, 1)


def test_each_is_by_its_own_caller(open_store):
    store = open_store()
    together(store, inserting("ann"), inserting("bob"), inserting("ann"), callers=[ANN, BOB, ANN])
    assert sorted((each.data, each.author, each.editor) for each in stored(store)) == [
        ("ann",) * 3,
        ("ann",) * 3,
        ("bob",) * 3,
    ]


def test_one_that_is_given_up_while_it_waits_is_not_made(open_store):
    store = open_store()

    async def send():
        syncing = asyncio.create_task(store.node.log.sync())
        writes = [asyncio.create_task(store.node.write(inserting(text), ANN)) for text in "abc"]
        await asyncio.sleep(0)
        writes[0].cancel()
        await asyncio.wait([syncing, *writes])

    store.run(send())
    assert [each.data for each in stored(store)] == ["b", "c"]


def test_a_failed_sync_fails_them_all(open_store, monkeypatch):
    store = open_store()

    syncs = []

    def fail_after_the_first(_):
        syncs.append(None)
        if len(syncs) > 1:
            raise OSError("the disk has gone")

    monkeypatch.setattr(Database, "sync", fail_after_the_first)
    answers = together(store, inserting("a"), inserting("b"))
    assert [answer.code for answer in answers] == [Code.INTERNAL] * 2
    assert not stored(store)


def held_syncs(monkeypatch):
    """Make every sync wait for an event. Give that event, and a list with an item for each."""
    release = threading.Event()
    syncs = []
    monkeypatch.setattr(Database, "sync", lambda _: syncs.append(release.wait(30)))
    return release, syncs


def test_all_callers_who_come_during_a_sync_share_the_next(open_store, monkeypatch):
    store = open_store()
    release, syncs = held_syncs(monkeypatch)

    async def send():
        writes = [asyncio.create_task(store.node.write(inserting("first"), ANN))]
        await asyncio.sleep(0.05)
        for request, caller in ((inserting("a"), ANN), (inserting("b"), BOB)):
            writes.append(asyncio.create_task(store.node.write(request, caller)))
        await asyncio.sleep(0.05)
        release.set()
        await asyncio.gather(*writes)

    store.run(send())
    assert (len(syncs), len(stored(store))) == (2, 3)


def test_without_durable_commits_none_waits_for_a_sync(open_store, monkeypatch):
    store = open_store(durability="interval")
    release, syncs = held_syncs(monkeypatch)

    async def send():
        syncing = asyncio.create_task(store.node.log.sync())
        await asyncio.sleep(0)
        await store.node.write(inserting("a"), ANN)
        assert not syncs
        release.set()
        await syncing

    store.run(send())


def test_a_shards_audit_page_never_ends_among_them(open_store):
    store = open_store(in_cluster=True)
    together(store, inserting("earlier"))
    store.now += 1
    together(store, *(inserting(text) for text in "abcde"))
    page = store.call("audit", AuditRequest(limit=2))
    assert (len(page.events), page.cursor) == (5, 1)
