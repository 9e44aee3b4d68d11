"""An erasure takes what it would on one server, by whichever routes a turn and its notes went."""

import pytest

from tests.query.notes.people import CORRECTION, RULE, add
from tests.system.sync.places import Place
from tests.system.sync.sessions import REPLY, person_at, texts_ever, turn_id

LOGS = "Keep the logs short."
BOTH = f"{CORRECTION}, and please keep the logs short"


@pytest.mark.parametrize("whole_session", [False, True])
def test_a_turn_takes_a_note_that_went_by_another_link(
    laptop, desktop, ann, link, sync, whole_session
):
    person = person_at(laptop)
    session = person.say(CORRECTION, REPLY)
    at_home = link(laptop, desktop).sync
    at_home()
    person.distil(add())
    sync()
    assert RULE in ann.texts()
    assert RULE not in desktop.texts()
    chosen = {"session_id": session} if whole_session else {"id": turn_id(desktop)}
    desktop.call("erase", **chosen)
    at_home()
    sync()
    for place in (laptop, desktop, ann):
        assert RULE not in texts_ever(place)


@pytest.mark.parametrize("has_the_turn", [False, True])
def test_a_server_in_between_passes_on_all_of_an_erasure(
    laptop, desktop, ann, bob, link, sync, has_the_turn
):
    person = person_at(laptop)
    person.say(CORRECTION, REPLY)
    link(laptop, desktop).sync()
    if has_the_turn:
        sync()
    person.distil(add())
    third = Place(desktop.server, f"{desktop.namespace}-other")
    link(laptop, third).sync()
    desktop.call("erase", id=turn_id(desktop))
    link(desktop, ann).sync()
    sync()
    link(laptop, third).sync()
    for place in (laptop, third, bob):
        assert RULE not in texts_ever(place)


def test_a_note_takes_its_turn_from_a_server_that_never_had_that(laptop, desktop, bob, link, sync):
    person = person_at(laptop)
    person.say(BOTH, REPLY)
    person.distil(add(), add(LOGS, "please keep the logs short"))
    sync()
    as_admin = link(desktop, Place(bob.server, bob.namespace, "root")).sync
    as_admin()
    assert desktop.texts() == [LOGS, RULE]
    desktop.call("erase", id=desktop.id(RULE))
    as_admin()
    sync()
    assert bob.texts() == [LOGS]
    assert not [text for text in texts_ever(laptop) if CORRECTION in text]


def test_a_teammate_cannot_widen_an_erasure(laptop, desktop, ann, bob, link, sync):
    person = person_at(laptop)
    person.say(BOTH, REPLY)
    person.distil(add(), add(LOGS, "please keep the logs short"))
    laptop.call("update", id=turn_id(laptop), visibility="shared")
    sync()
    bobs_sync = link(desktop, bob).sync
    bobs_sync()
    for text in (RULE, LOGS):  # so that his laptop erases only the turn
        desktop.call(
            "relate",
            from_id=desktop.id(text),
            to_id=desktop.put(f"more {text}"),
            kind="derived_from",
        )
    desktop.call("erase", id=turn_id(desktop))
    assert bobs_sync().refused
    laptop.call("erase", id=laptop.id(RULE))
    sync()
    assert LOGS in ann.texts()


@pytest.mark.parametrize("is_chosen", [True, False])
def test_only_a_chosen_turn_takes_its_personal_note(laptop, ann, link, is_chosen):
    personal = Place(ann.server, f"{ann.namespace}-personal", "ann")
    person = person_at(ann)
    turn = f"I prefer short commit messages, always. And {CORRECTION}"
    person.say(turn, REPLY, personal_namespace=personal.namespace)
    person.distil(add())
    (preference,) = personal.texts()
    sync = link(laptop, ann).sync
    sync()
    laptop.call("erase", id=turn_id(laptop) if is_chosen else laptop.id(RULE))
    sync()
    assert not [text for text in texts_ever(ann) if CORRECTION in text]
    assert texts_ever(personal) == (set() if is_chosen else {preference})


def test_a_note_spares_the_other_notes_of_its_turn_that_were_not_synced_yet(laptop, ann, sync):
    person = person_at(laptop)
    person.say(BOTH, REPLY)
    person.distil(add())
    sync()
    ann.call("erase", id=ann.id(RULE))
    logs = laptop.put(LOGS)
    laptop.call("relate", from_id=logs, to_id=turn_id(laptop), kind="derived_from")
    sync()
    assert laptop.texts() == ann.texts() == [LOGS]
