"""Once a person has corrected or deleted a note, its old claim reaches no agent by any path."""

import time

import httpx
import pytest

from tests.query.notes.people import CORRECTION, RULE, add

DECISION = "We decided to use Redis for the export queue."
LONG_AGO = 1_700_000_000_000


def everything_told(person, team):
    """What the briefing, recall and the agent's tools give."""

    def tool(name, **arguments):
        call = {"name": name, "arguments": arguments}
        return httpx.post(
            f"http://127.0.0.1:{team.http_port}/mcp?namespace={person.defaults['agent_id']}",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            headers={
                "authorization": "Bearer ann",
                "accept": "application/json, text/event-stream",
            },
        ).text

    return [
        person.ok("briefing")["context"],
        person.recalled("a session began on the export queue"),
        tool("memory_search", query="export queue", top_k=20),
        tool("memory_search", start_time=0, top_k=20),
        tool("memory_timeline"),
    ]


@pytest.fixture
def decided(ann, team):
    """A session whose first turn is a note, which its reply and its summary repeat."""
    reply = "Understood: the export queue goes on Redis."
    turns = (
        DECISION,
        ("assistant", reply),
        "Now the invoices.",
        ("assistant", "Invoices are ported."),
    )
    ann.say(*turns, time=LONG_AGO)
    assert ann.ok("curate")["counts"] == {"derived": 1}
    assert all("Redis" in text for text in everything_told(ann, team))
    return ann.ids(notes=True)[0]


def test_an_edit_holds(ann, bob, team, decided):
    bob.ok("update", id=decided, data="We decided to use SQS for the export queue.")
    assert not [text for text in everything_told(ann, team) if "Redis" in text]
    assert "Invoices are ported" in ann.recalled("invoices")
    assert "Redis" not in ann.task()["text"]


def test_an_edit_is_undone_by_going_back_to_the_text(ann, bob, team, decided):
    for _ in range(2):
        bob.ok("update", id=decided, data="We decided to use SQS for the export queue.")
        assert "Redis" not in ann.recalled("export queue")
        bob.ok("update", id=decided, data=DECISION)
        assert "goes on Redis" in ann.recalled("export queue")
        assert all("Redis" in text for text in everything_told(ann, team))


@pytest.mark.parametrize("how", ["delete", "supersede", "end"])
def test_a_removal_holds_until_it_is_undone(ann, bob, team, decided, how):
    if how == "delete":
        bob.ok("delete", id=decided)
    elif how == "end":
        bob.ok("update", id=decided, ended_at=LONG_AGO + 1)
    else:
        bob.put("The export queue is SQS.", supersedes=[decided])
    *told, timeline = everything_told(ann, team)
    assert not [text for text in told if "Redis" in text]
    assert "Understood" not in timeline  # it is for history, so it still has a retired note
    bob.ok("undo", id=decided)
    assert "goes on Redis" in ann.recalled("export queue")


def test_a_turn_with_two_notes_stands_again_only_when_both_do(ann):
    ann.say(f"{DECISION} Never deploy on Fridays. The landlord called.")
    first, second = ann.ids(notes=True)
    for note in (first, second):
        ann.ok("delete", id=note)
    ann.ok("undo", id=first)
    assert "landlord" not in ann.recalled("landlord")
    ann.ok("undo", id=second)
    assert "landlord" in ann.recalled("landlord")


@pytest.mark.parametrize("how", ["delete", "edit"])
def test_distilling_does_not_bring_it_back_unless_the_person_says_it_again(ann, bob, how):
    note = ann.note()
    bob.say(CORRECTION)  # said before the correction, and distilled after it
    if how == "delete":
        ann.ok("delete", id=note)
    else:
        ann.ok("update", id=note, data="Start a mock server for the tests.")
    task = bob.task()
    assert (f"- {RULE}" in task["text"]) == (how == "delete")
    assert bob.answer(task, add("Run tests without starting any server."))["added"] == []

    time.sleep(0.05)
    bob.say(CORRECTION)
    assert len(bob.distil(add())["added"]) == 1


def test_an_earlier_session_cannot_rewrite_what_a_person_has_edited(ann):
    note = ann.note()
    ann.say(CORRECTION)
    time.sleep(0.01)
    ann.ok("update", id=note, data="Start a mock server for the tests.")
    ann.distil(add(do="rewrite", note=note, reverses=True))
    assert ann.notes() == ["Start a mock server for the tests."]


def test_deleting_a_wrong_note_does_not_keep_out_its_opposite(ann):
    wrong = ann.put("Always mock the database in tests.")
    ann.say("stop mocking the database in tests", time=LONG_AGO)
    ann.ok("delete", id=wrong)
    assert ann.distil(add("Never mock the database in tests.", "stop mocking the"))["added"]
