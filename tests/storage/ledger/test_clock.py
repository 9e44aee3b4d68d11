"""The system's clock steps back or jumps, and nothing is lost or misdated."""

from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE
from loredb.model.limits import DAY_MS
from loredb.v1 import memory_pb2 as api
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC as SEMANTIC
from loredb.v1.safety_pb2 import AuditRequest
from loredb_query.api.bulk_delete import forget
from loredb_storage.ledger.clock import BELIEVED_AFTER_MS


def test_history_stays_ordered_when_the_clock_steps_back(open_store):
    store = open_store()
    (memory,) = store.insert({})
    store.now -= 5000
    store.reopen()
    store.write({"update": {"id": memory, "data": "later"}})
    first, second = store.call("history", api.HistoryRequest(id=memory)).versions
    assert first.updated < second.updated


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
