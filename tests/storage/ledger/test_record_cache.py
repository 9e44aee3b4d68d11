"""Encoded records: that they say what the rows say, stay within their bound, and go with them."""

import orjson
import pytest

from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE, Caller, Grant
from loredb.model.limits import MIB
from loredb.model.record_json import record_json
from loredb.v1 import memory_pb2 as api
from loredb.v1 import safety_pb2 as safety
from loredb_storage.disk.database import Database

ANN = Caller("ann", grants=(Grant("*", writable=True),))
BOB = Caller("bob", grants=(Grant("*", writable=True),))


def locators(store):
    return store.call("scan", st.ScanRequest(limit=100_000)).locators[:]


def read(store, at, caller=ANYONE, **fields):
    """Read in both forms, which must agree, and give the JSON."""
    request = st.ReadRequest(locators=at, include_usage=True, **fields)
    messages = store.call("read", request, caller).records
    request.as_json = True
    encoded = store.call("read", request, caller).records_json
    records = [orjson.loads(each) for each in encoded]
    expected = orjson.dumps(list(map(record_json, messages)), option=orjson.OPT_SERIALIZE_NUMPY)
    assert records == orjson.loads(expected)
    return records


def cached_bytes(store):
    return store.node._records.cache.size_bytes


def test_a_record_that_has_been_read_is_not_read_from_disk_again(open_store, monkeypatch):
    store = open_store()
    store.insert({"data": 'a "quoted"\n}', "metadata": '{"a": [1]}', "tags": ["t"]})
    at = locators(store)
    first = read(store, at)
    monkeypatch.setattr(Database, "get", None)
    monkeypatch.setattr(store.node.log.view, "get", None)
    assert read(store, at) == first
    assert (first[0]["data"], first[0]["metadata"]) == ('a "quoted"\n}', {"a": [1]})


def test_one_readers_record_is_not_given_to_another(open_store):
    store = open_store()
    memories = ({"type": 3, "data": "open"}, {"type": 3, "data": "secret", "visibility": 2})
    written = store.write(*({"insert": each} for each in memories), caller=ANN)
    shared, private = (record.id for record in written.records)
    store.write({"relate": {"from_id": shared, "to_id": private}}, caller=ANN)
    at = locators(store)
    assert [len(each.get("relationships", ())) for each in read(store, at, ANN)] == [1, 0]
    assert [(each["data"], "relationships" in each) for each in read(store, at, BOB)] == [
        ("open", False)
    ]


def test_vectors_come_only_when_asked_for_whichever_was_asked_first(open_store):
    store = open_store()
    store.insert({"embeddings": [{"values": [1, 2, 3, 4]}]})
    at = locators(store)
    for wanted in (True, False, True, False):
        (record,) = read(store, at, include_embeddings=wanted)
        assert record.get("embedding") == ([1, 2, 3, 4] if wanted else None)


@pytest.mark.parametrize(
    ("call", "request_"),
    [
        ("erase", safety.EraseRequest(namespace="a", id=1)),
        ("purge", api.PurgeRequest(namespace="a")),
    ],
)
def test_what_is_erased_leaves_the_cache(open_store, call, request_):
    store = open_store()
    store.insert({"namespace": "a"})
    at = locators(store)
    assert read(store, at)
    store.call(call, request_)
    assert (read(store, at), cached_bytes(store)) == ([], 0)


def test_a_renamed_namespace_shows_its_new_name(open_store):
    store = open_store()
    store.insert({"namespace": "old"})
    at = locators(store)
    read(store, at)
    store.call("namespace_rename", api.NamespaceRenameRequest(old_name="old", new_name="new"))
    assert read(store, at)[0]["agent_id"] == "new"


def test_a_dry_run_leaves_nothing_behind(open_store):
    store = open_store()
    store.call("write", st.WriteRequest(mutations=[{"insert": {"type": 3}}], dry_run=True))
    assert cached_bytes(store) == 0


@pytest.mark.parametrize("megabytes", [0, 1])
def test_the_cache_keeps_to_its_bound(open_store, megabytes):
    store = open_store(record_cache_mb=megabytes)
    texts = [f"{number:600}" for number in range(1500)]
    store.insert(*({"data": text} for text in texts))
    assert [record["data"] for record in read(store, locators(store))] == texts
    assert 0.5 * megabytes * MIB <= cached_bytes(store) <= megabytes * MIB


def test_recalls_add_up_across_flushes_and_restarts(open_store):
    store = open_store()
    store.insert(*[{}] * 200)
    at = locators(store)[::7]
    for count in (1, 2, 3):
        store.call("note_usage", st.NoteUsageRequest(locators=at))
        if count == 1:
            store.run(store.node._usage.flush())
        elif count == 2:
            store.reopen()
        counts = [record["recall_count"] for record in read(store, locators(store))]
        assert counts == [0 if number % 7 else count for number in range(200)]
