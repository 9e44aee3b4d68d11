"""Sync lets a token do nothing that it could not do by other means, nor anyone do it for them."""

from base64 import b64decode, b64encode

import pytest

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model.limits import MAX_TIME, MIB
from loredb.v1.record_pb2 import Memory
from loredb_client import LoreError
from loredb_storage.sync.parts import number_of
from tests.system.sync.places import Place, running
from tests.system.sync.test_merging import later


def elsewhere(place):
    """Give the same user's view of what stands in for a second server with tokens."""
    return Place(place.server, f"{place.namespace}-other", place.token)


def states_of(place):
    """Give each memory's uid and state, by its text."""
    items = place.call("sync_read", after="")["items"]
    pairs = ((item["uid"], SyncState.FromString(b64decode(item["state"]))) for item in items)
    return {state.memory.data: (uid, state) for uid, state in pairs}


def send(place, *pairs):
    items = [
        {"uid": uid, "state": b64encode(state.SerializeToString()).decode()} for uid, state in pairs
    ]
    return place.call("sync_write", protocol=1, items=items)["results"]


def test_an_admins_sync_publishes_no_private_text(ann, bob, root, link):
    ann.put("plain")
    sync = link(root, elsewhere(root)).sync
    sync()
    ann.edit("plain", visibility="private", data="secret")
    later()
    for visibility in ("private", "shared"):
        elsewhere(ann).edit("plain", visibility=visibility)
        states_of(elsewhere(ann))
    sync()
    assert "secret" not in bob.texts() + elsewhere(bob).texts()


def test_an_edit_that_crossed_its_memorys_hiding_stays_for_the_author(ann, bob, root, link):
    ann.put("ann's")
    sync = link(root, elsewhere(root)).sync
    sync()
    elsewhere(bob).edit("ann's", data="bob's edit")
    ann.edit("ann's", visibility="private")
    sync()
    link(ann, elsewhere(ann)).sync()
    assert ann.texts() == elsewhere(ann).texts() == ["bob's edit"]


def test_a_server_that_lacks_a_memory_passes_on_no_strangers_erasure(desktop, ann, bob, link):
    ann.put("ann's")
    link(desktop, bob).sync()
    desktop.call("erase", id=desktop.id("ann's"))
    link(desktop, elsewhere(bob)).sync()
    link(ann, elsewhere(ann)).sync()
    assert ann.texts() == elsewhere(ann).texts() == ["ann's"]


def test_a_teammate_cannot_outdate_the_authors_hiding(laptop, desktop, ann, bob, link, sync):
    laptop.put("ann's")
    sync()
    bobs_sync = link(desktop, bob).sync
    bobs_sync()
    laptop.edit("ann's", visibility="private")
    later()
    for visibility in ("private", "shared"):
        desktop.edit("ann's", visibility=visibility)
        bobs_sync()
    sync()
    assert bob.texts() == []


def test_an_erasure_takes_what_was_derived_on_the_other_side(laptop, ann, sync):
    laptop.put("source")
    sync()
    ann.put("derived")
    ann.relate("derived", "source", "derived_from")
    laptop.call("erase", id=laptop.id("source"))
    sync()
    assert laptop.versions() == ann.versions() == []


def test_a_displaced_text_takes_no_key_in_anothers_name(ann, bob):
    ann.put("doomed")
    ann.put("kept", key="k")
    states = states_of(bob)
    _, claim = states["kept"]
    claim.original = bytes.fromhex(states["doomed"][0])
    claim.memory.created = 1
    send(bob, ("1" * 32, claim))
    assert bob["kept"]["author"] == "bob"  # as if he had deleted hers, and written the key
    ann.call("erase", id=ann.id("doomed"))
    assert ann.texts(collection="_archive") == ["kept"]


def test_no_stamp_is_so_late_that_the_next_is_refused(laptop, ann, bob, sync):
    ann.put("first")
    uid, state = states_of(bob)["first"]
    state.text.clock[1] = 1 << 62
    assert send(bob, (uid, state))[0]["outcome"] == "refused"
    state.text.clock[1] = MAX_TIME
    assert send(bob, (uid, state))[0]["outcome"] == "unchanged"
    ann.edit("first", data="second")
    assert not sync().refused
    assert laptop.texts() == ["second"]


def test_small_items_cannot_store_very_much_at_once(ann):
    ann.put("x" * (MIB - 1), indexed_text="")
    ((uid, _),) = states_of(ann).values()
    pairs = []
    for number in range(1, 41):
        state = SyncState(times={number_of(("tags", f"t{number}")): number})
        state.memory.MergeFrom(Memory(type="MEMORY_TYPE_SEMANTIC", data="old", tags=[f"t{number}"]))
        state.memory.source = f"{number}"
        state.times[number_of(("source", ""))] = number
        pairs.append((uid, state))
    with pytest.raises(LoreError, match="split it"):
        send(ann, *pairs)


def test_a_full_history_stops_no_hiding(laptop, link, tmp_path):
    with running(tmp_path / "team", tokens=True, tenant_max_bytes=3000) as server:
        ann = Place(server, laptop.namespace, "ann")
        sync = link(laptop, ann).sync
        for text in ("a", "b", "c"):
            laptop.put(text * 2000, key="k")
            report = sync()
        assert report.refused
        laptop.put("b" * 2000, key="k")
        laptop.edit("b" * 2000, visibility="private")
        assert not sync().refused
        assert Place(server, laptop.namespace, "bob").texts() == []


@pytest.mark.parametrize("as_displaced", [True, False])
def test_no_episode_is_made_in_anothers_name(ann, bob, as_displaced):
    ann.put("ann said", type="episodic")
    uid, claim = states_of(bob)["ann said"]
    claim.memory.data = "forged"
    if as_displaced:
        claim.original = bytes.fromhex(uid)
        uid = "1" * 32
    else:  # an earlier text that crossed hers
        claim.text.clock.clear()
        claim.text.clock[1] = 1
        claim.text.time = 1
    send(bob, (uid, claim))
    assert [each["data"] for each in ann.records() if each["author"] == "ann"] == ["ann said"]
