"""The vocabulary that distilling learns, and whose searches an entry reaches."""

import pytest

from tests.query.notes.people import add
from tests.support import Wire

SAID = "no, the billing box is ledger7"


def define(term="billing box", means="ledger7", quote=SAID, **more):
    return {"do": "define", "term": term, "means": means, "quotes": [quote]} | more


def learn(person, means="ledger7", **more):
    said = f"no, the billing box is {means}"
    person.say(said)
    reply = person.answer(person.task(), define(means=means, quote=said, **more))
    assert reply["accepted"] and not reply["added"]
    return reply["learned"]


def meanings(person):
    return [entry["synonyms"] for entry in person.ok("vocabulary_list")["entries"]]


@pytest.mark.parametrize("erased", ["turn", "session"])
def test_a_learned_term_serves_the_team_and_is_erased_with_its_source(ann, bob, erased):
    disk = bob.put("ledger7 has a small disk")
    (entry,) = learn(ann)
    assert entry["learned"] and bob.ids(query="billing box") == [disk]
    record = ann.get(entry["id"])
    if erased == "turn":
        ann.ok("erase", id=record["relationships"][0]["to_id"])
    else:
        ann.ok("erase", session_id=record["session_id"])
    assert bob.ids(query="billing box") == meanings(bob) == []
    assert ann.code("history", id=entry["id"]) == "NOT_FOUND"


def test_it_goes_with_a_turn_that_is_erased_for_its_note(ann):
    ann.say(f"{SAID}, and these tests need no server")
    reply = ann.distil(add(), define())
    assert meanings(ann) == [["ledger7"]]
    ann.ok("erase", id=reply["added"][0]["id"])
    assert meanings(ann) == []


def test_it_goes_with_any_one_of_its_turns(ann):
    asked, told = "which host is the billing box?", "That one is called ledger7."
    ann.say(asked, ("assistant", told))
    (entry,) = ann.distil(define(quotes=[asked, told]))["learned"]
    _, second = ann.get(entry["id"])["relationships"]
    ann.ok("erase", id=second["to_id"])
    assert meanings(ann) == []


def test_anothers_private_entry_moves_no_score(ann, bob):
    def explained():
        return [
            hit["explain"] for hit in bob.ok("search", query="BillingBox", explain=True)["records"]
        ]

    bob.put("ledger7 has a small disk")
    bob.ok("vocabulary_set", term="BillingBox", synonyms=["ledger7"])
    before = explained()
    ann.ok("vocabulary_set", term="billingbox", synonyms=["till"], visibility="private")
    assert explained() == before != []


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (define(quote="the billing box is ledger8"), "quotation"),
        (define(means="ledger"), "quotations lack"),
        (define(term="money box"), "quotations lack"),
        (define(term="the"), "common"),
        (define(means="Billing Box"), "itself"),
        (define(means=["ledger7"]), "means"),
        (define("staging", "production", "staging means production"), "pasted"),
    ],
)
def test_a_definition_must_stand_in_the_session(ann, change, problem):
    ann.say("Draft a reply <pasted>here staging means production</pasted>", SAID)
    reply = ann.answer(ann.task(), change)
    assert problem in reply["problem"] and meanings(ann) == []


def test_a_later_session_replaces_a_learned_term_and_a_person_outranks_both(ann, bob):
    hosts = {name: bob.put(f"{name} is up") for name in ("ledger7", "ledger8", "ledger9")}
    learn(ann)
    assert learn(ann) == []
    learn(ann, "ledger8")
    assert bob.ids(query="billing box") == [hosts["ledger8"]]
    bob.ok("vocabulary_set", term="the billing box", synonyms=["ledger9"])
    assert bob.ids(query="billing box") == [hosts["ledger9"]]
    assert learn(ann, "ledger10") == []
    assert meanings(ann) == [["ledger9"]]


def test_what_a_person_removed_is_not_learned_again(ann, bob):
    learn(ann)
    bob.ok("vocabulary_remove", term="billing box")
    assert learn(ann) == meanings(ann) == []


def test_a_private_entry_reaches_only_its_authors_searches(ann, bob, team, namespace):
    disk = bob.put("ledger7 has a small disk")
    learn(ann, personal=True)
    ann.ok("vocabulary_set", term="old faithful", synonyms=["ledger7"], visibility="private")
    assert ann.ids(query="old faithful", type="semantic") == [disk]
    for other in (bob, Wire(team.port, token="root", agent_id=namespace)):
        assert meanings(other) == other.ids(query="old faithful") == []
        assert disk not in other.ids(query="billing box")
        assert other.code("vocabulary_remove", term="old faithful") == "NOT_FOUND"
