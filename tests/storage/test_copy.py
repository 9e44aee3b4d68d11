"""What a copy is told of retention and of private memories. tests/system/sql has the rest."""

from contextlib import closing

import pytest

from loredb.model.access import Caller, Grant
from loredb.model.errors import Code, LoreError
from loredb.model.limits import DAY_MS, MIB
from loredb.v1.copy_pb2 import CopyChange, CopyRequest, CopyVectorsRequest
from tests.storage.harness import Store

ANN = Caller("ann", grants=(Grant("", writable=True),))
BOB = Caller("bob", grants=(Grant("", writable=True),))
PRIVATE = "VISIBILITY_PRIVATE"


def told(response):
    return [(change.kind, change.id) for change in response.changes]


def test_retention_reaches_a_copy_and_one_that_is_further_behind_starts_again(tmp_path):
    with closing(Store(tmp_path, retention_days=1)) as store:
        behind = store.call("copy", CopyRequest()).position
        gone, kept = store.insert({}, {})
        store.write({"delete": {"id": gone}})
        level = store.call("copy", CopyRequest(after=behind)).position
        store.now += 2 * DAY_MS
        store.until(lambda: store.node.log.counters.trimmed_seq and not store.stats().tombstones)
        assert told(store.call("copy", CopyRequest(after=level))) == [(CopyChange.KIND_DROP, gone)]
        with pytest.raises(LoreError, match="before retention") as refusal:
            store.call("copy", CopyRequest(after=behind))
        assert refusal.value.code is Code.OUT_OF_RANGE
        assert told(store.call("copy", CopyRequest())) == [(CopyChange.KIND_VERSION, kept)]


def test_a_teammate_hears_only_of_the_private_memory_that_was_once_shared(open_store):
    store = open_store()
    memory = {"type": "MEMORY_TYPE_SEMANTIC", "data": "x", "embeddings": [{"values": [1] * 4}]}
    inserts = [{"insert": memory}, {"insert": memory | {"visibility": PRIVATE}}]
    shared, private = (each.id for each in store.write(*inserts, caller=ANN).records)
    position = store.call("copy", CopyRequest(include_private=True), BOB).position
    asked = CopyVectorsRequest(include_private=True, memory_ids=[shared, private])
    assert [each.id for each in store.call("copy_vectors", asked, BOB).memories] == [shared]

    store.write({"update": {"id": shared, "visibility": PRIVATE}}, caller=ANN)
    store.write({"update": {"id": private, "data": "y"}}, caller=ANN)
    store.run(store.node._eraser.remove([shared, private], "ann"))
    response = store.call("copy", CopyRequest(include_private=True, after=position), BOB)
    assert told(response) == [(CopyChange.KIND_DROP, shared)]


def test_a_history_too_long_for_a_response_comes_in_a_new_copy(open_store):
    store = open_store()
    (memory_id,) = store.insert({"data": "x" * MIB})
    for _ in range(17):
        store.write({"update": {"id": memory_id, "importance": 0.5}})
    store.write({"update": {"id": memory_id, "visibility": PRIVATE}})
    position = store.call("copy", CopyRequest()).position
    store.write({"update": {"id": memory_id, "visibility": "VISIBILITY_SHARED"}})
    with pytest.raises(LoreError, match="very long history"):
        store.call("copy", CopyRequest(after=position))

    responses = [store.call("copy", CopyRequest())]
    while responses[-1].has_more:
        responses.append(store.call("copy", CopyRequest(after=responses[-1].position)))
    versions = [change.version for response in responses for change in response.changes]
    assert versions == list(range(1, 21))
