"""Counts that come close together go to storage in one call, and none is lost."""

import asyncio

from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE
from loredb.model.limits import DAY_MS
from loredb.v1.curation_pb2 import Tally
from loredb_query.records.usage import note_usage
from tests.storage.harness import Store


def test_a_burst_of_counts_takes_few_calls_and_each_day_keeps_its_own(tmp_path):
    store = Store(tmp_path)
    store.now += 2 * DAY_MS
    store.insert({})
    locators = store.call("scan", st.ScanRequest(limit=1)).locators
    calls = []

    class Storage:
        async def note_usage(self, request, caller):
            await store.node.note_usage(request, caller)
            calls.append((request.tally.day, request.tally.recalls))

    async def burst(storage):
        for _ in range(20):
            note_usage(storage, ANYONE, "", Tally(recalls=1), locators)
            await asyncio.sleep(0)
        note_usage(storage, ANYONE, "", Tally(day=DAY_MS, recalls=1))

    store.run(burst(Storage()))
    store.until(lambda: sum(recalls for _, recalls in calls) == 21)
    assert (calls[0], len(calls) < 10, (DAY_MS, 1) in calls) == ((0, 1), True, True)
    (record,) = store.call("read", st.ReadRequest(locators=locators, include_usage=True)).records
    assert record.recall_count == 20
    store.close()
