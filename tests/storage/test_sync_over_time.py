"""Sync between servers whose clocks differ, and after longer apart than their history is kept."""

from contextlib import closing

import pytest

from loredb.internal import storage_pb2 as st
from loredb.model.limits import DAY_MS
from loredb.rpc.methods import PUBLIC
from loredb.v1.safety_pb2 import EraseRequest
from loredb_gateway.json.replies import to_json
from loredb_gateway.json.requests import Decoder
from loredb_transfer.sync.ends import End
from loredb_transfer.sync.pair import Pair
from loredb_transfer.sync.progress import Progress
from tests.storage.harness import Store


class AsClient:
    """Gives a store the calls that a server's client has."""

    timeout_s = 0

    def __init__(self, store):
        self._store = store

    def call(self, operation, **fields):
        as_json = {name: list(it) if type(it) is tuple else it for name, it in fields.items()}
        request = Decoder(PUBLIC[operation].request)(as_json, namespace="")
        return to_json(self._store.call(operation, request))


@pytest.fixture
def stores(tmp_path):
    with (
        closing(Store(tmp_path / "laptop", retention_days=7)) as laptop,
        closing(Store(tmp_path / "team", retention_days=7)) as team,
    ):
        ends = End("laptop", AsClient(laptop)), End("team", AsClient(team))
        yield laptop, team, Pair(*ends, Progress(tmp_path / "progress")).level


def ids_by_text(store):
    ids = store.call("scan", st.ScanRequest(limit=100)).ids
    return {each.data: each.id for each in store.call("read", st.ReadRequest(ids=ids)).records}


def test_deletions_and_erasures_travel_after_retention(stores):
    laptop, team, sync = stores
    texts = ("deleted", "erased", "edited", "archived", "kept")
    deleted, erased, edited, archived, _ = team.insert(*({"data": text} for text in texts))
    sync()
    theirs = ids_by_text(laptop)
    laptop.write({"update": {"id": theirs["edited"], "data": "edited offline"}})
    team.write(*({"delete": {"id": each}} for each in (deleted, edited)))
    team.write({"archive": {"id": archived}})
    team.call("erase", EraseRequest(id=erased))
    team.now += 8 * DAY_MS
    team.insert({"data": "new"})
    team.reopen()
    team.until(lambda: team.stats().tombstones == 0 and team.node.log.counters.trimmed_seq > 3)

    assert sync().started_again
    assert (
        ids_by_text(laptop).keys() == ids_by_text(team).keys() == {"edited offline", "kept", "new"}
    )
    assert ids_by_text(team)["edited offline"] == edited
    team.call("erase", EraseRequest(id=archived))
    assert sync().received.counts == {"erased": 1}


def test_a_change_replaces_what_it_has_seen_though_its_clock_is_behind(stores):
    laptop, team, sync = stores
    team.now += 365 * DAY_MS
    team.insert({"data": "first", "pinned": True})
    sync()
    update = {"id": ids_by_text(laptop)["first"], "data": "second", "pinned": False}
    laptop.write({"update": update})
    sync()
    (memory_id,) = ids_by_text(team).values()
    (record,) = team.call("read", st.ReadRequest(ids=[memory_id])).records
    assert (record.data, record.pinned) == ("second", False)
