"""What retention, purging and erasure take, and what they leave."""

import asyncio

import pytest

from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE
from loredb.model.errors import LoreError
from loredb.model.limits import DAY_MS
from loredb.v1 import memory_pb2 as api
from loredb.v1.safety_pb2 import EraseRequest
from tests.support import files_holding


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


@pytest.mark.parametrize("is_from_the_chosen", [True, False])
def test_an_erasure_takes_what_is_derived_while_it_runs(open_store, is_from_the_chosen):
    store = open_store()
    chosen, derived, other = store.insert({}, {}, {})
    store.write({"relate": {"from_id": derived, "to_id": chosen, "kind": "derived_from"}})
    source = chosen if is_from_the_chosen else derived
    late = [
        {"insert": {"type": "MEMORY_TYPE_SEMANTIC", "data": "zqlate"}},
        {"relate": {"from_id": other + 1, "to_id": source, "kind": "derived_from"}},
    ]

    async def at_once():
        """The write is waiting for the disk, and so is unseen, when the erasure begins."""
        writing = store.node.write(st.WriteRequest(mutations=late), ANYONE)
        return await asyncio.gather(writing, store.node.erase(EraseRequest(id=chosen), ANYONE))

    _, response = store.run(at_once())
    assert (response.erased, response.derived) == (1, 2)
    assert store.call("scan", st.ScanRequest(limit=9, with_deleted=True)).ids == [other]
    assert not files_holding(store.config.data_dir, b"zqlate")


def test_an_erasure_leaves_the_others_to_be_found_with_no_wait(open_store):
    store = open_store(checkpoint_min_rows=1)
    erased, *others = store.insert({"data": "queue zqsecret"}, *[{"data": "queue"}] * 999)
    then = store.now
    store.stats()
    store.reopen()
    store.call("erase", EraseRequest(id=erased))

    for where in ({}, {"as_of": then}):
        found = store.candidates(text="queue", limit=1000, filter=where, context={})
        assert (sorted(found.ids), found.partial) == (others, False)
    assert store.call("scan", st.ScanRequest(limit=1, with_deleted=True)).ids == others[:1]

    checkpoints = store.config.data_dir / "loredb.checkpoints"
    store.until(lambda: list(checkpoints.glob("*.index")))
    assert files_holding(store.config.data_dir, b"zqsecret") == []
