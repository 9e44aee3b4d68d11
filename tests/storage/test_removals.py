"""An index answers on through an erasure, and a jump of the clock removes nothing."""

from loredb.model.access import ANYONE
from loredb.model.limits import DAY_MS
from loredb.v1 import memory_pb2 as api
from loredb.v1 import storage_pb2 as st
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC as SEMANTIC
from loredb.v1.safety_pb2 import AuditRequest, EraseRequest
from loredb_query.api.bulk_delete import forget
from loredb_storage.ledger.clock import BELIEVED_AFTER_MS
from tests.support import files_holding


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


def test_a_jump_of_the_clock_destroys_nothing_and_leaves_no_wrong_dates(open_store, caplog):
    store = open_store()
    lasting, deleted = store.insert({"ttl_ms": 30 * DAY_MS}, {})
    store.write({"delete": {"id": deleted}})
    store.clock_error = 365 * DAY_MS
    store.insert({"ttl_ms": 1})  # so that the timers are looked at now
    store.now += 3000
    store.until(lambda: store.stats().tombstones == 2)
    assert "the system clock has jumped by +31536000 s" in caplog.text
    forgotten = store.run(forget(store.node, api.ForgetRequest(type=SEMANTIC), ANYONE)).forgotten
    assert forgotten == 0
    store.clock_error = 0
    store.reopen()

    assert store.call("read", st.ReadRequest(ids=[lasting])).records
    assert store.write({"undo": {"id": deleted}}).records
    assert store.call("audit", AuditRequest()).events[-1].ids == [lasting, deleted]
    (brief,) = store.insert({"ttl_ms": 500})
    assert store.call("history", api.HistoryRequest(id=brief)).versions[0].created == store.now
    store.now += 500
    assert not store.call("read", st.ReadRequest(ids=[brief])).records


def test_a_jump_that_lasts_is_believed(open_store):
    store = open_store()
    store.clock_error = DAY_MS
    assert store.node.log.now() == store.now
    store.now += BELIEVED_AFTER_MS
    assert store.node.log.now() == store.now + DAY_MS
