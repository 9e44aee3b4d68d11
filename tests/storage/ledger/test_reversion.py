"""Going back to an earlier text. The clock stands still, so no result rests on its moving."""

import pytest

from loredb.internal.storage_pb2 import ReadRequest
from loredb.model.edge_kinds import COEXISTS, CONFLICTS, SUPPORTED_BY
from loredb.v1.curation_pb2 import ConflictsRequest

NOTE = {"data": "A", "metadata": '{"note": {"origin": "stated"}}'}


@pytest.fixture
def store(open_store):
    return open_store()


def edit(store, note, *texts):
    for text in texts:
        store.write({"update": {"id": note, "data": text}})


def relate(store, source, target, kind):
    store.write({"relate": {"from_id": source, "to_id": target, "kind": kind}})


def turn_behind(store, *notes):
    (turn,) = store.insert({"type": "MEMORY_TYPE_EPISODIC"})
    for note in notes:
        relate(store, note, turn, SUPPORTED_BY)
    return turn


def standing(store, *turns):
    records = store.call("read", ReadRequest(ids=turns)).records
    return [each.id for each in records if not each.HasField("ended_at")]


def conflicts(store):
    return [(each.a, each.b) for each in store.call("conflicts", ConflictsRequest()).conflicts]


def test_each_text_gets_back_its_own_turns_alone(store):
    (note,) = store.insert(NOTE)
    of_a = turn_behind(store, note)
    edit(store, note, "B")
    of_b = turn_behind(store, note)
    for text, turns in (("C", []), ("B", [of_b]), ("A", [of_a]), ("B", [of_b]), ("C", [])):
        edit(store, note, text)
        assert standing(store, of_a, of_b) == turns
        store.reopen()


def test_a_turn_that_has_ended_for_another_reason_too_stays_so(store):
    note, other = store.insert(NOTE, NOTE)
    of_both = turn_behind(store, note, other)
    by_hand = turn_behind(store, note)
    store.write({"update": {"id": by_hand, "ended_at": store.now}})
    edit(store, note, "B")
    store.write({"delete": {"id": other}})
    edit(store, note, "A")
    assert standing(store, of_both, by_hand) == []
    store.write({"undo": {"id": other}})
    assert standing(store, of_both, by_hand) == [of_both]


def test_conflicts_return_with_the_text_that_had_them(store):
    older, note, newer = store.insert(NOTE, NOTE, NOTE)
    relate(store, note, older, CONFLICTS)
    relate(store, newer, note, CONFLICTS)
    edit(store, note, "B", "C", "B")
    assert conflicts(store) == []
    relate(store, note, older, CONFLICTS)
    edit(store, note, "A")
    assert conflicts(store) == [(newer, note), (note, older)]
    edit(store, note, "B")
    assert conflicts(store) == [(note, older)]


@pytest.mark.parametrize("meanwhile", ["edited", "settled", "unlisted before"])
def test_a_conflict_that_is_out_of_date_does_not_return(store, meanwhile):
    other, note = store.insert(NOTE, NOTE)
    relate(store, note, other, CONFLICTS)
    if meanwhile == "unlisted before":
        removal = {"from_id": note, "to_id": other, "kind": CONFLICTS, "remove": True}
        store.write({"relate": removal})
    edit(store, note, "B")
    store.now += 1000
    if meanwhile == "edited":
        edit(store, other, "C")
    elif meanwhile == "settled":
        relate(store, note, other, COEXISTS)
    edit(store, note, "A")
    assert conflicts(store) == []
