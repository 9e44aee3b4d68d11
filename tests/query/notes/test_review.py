"""Which notes await review, what a reviewer is shown of each, and the latest versions."""

import pytest

from loredb_storage.config import StorageConfig
from tests.query.notes.people import RULE
from tests.support import Wire, eventually

LONG_AGO = 1_700_000_000_000


def waiting(person, **fields):
    return [note["record"]["id"] for note in person.ok("review", **fields)["notes"]]


def keep(person, note_id, time=1, **fields):
    metadata = person.get(note_id).get("metadata", {})
    details = metadata.get("note", {}) | {"reviewed": {"user": "ann", "time": time}}
    person.ok("update", id=note_id, metadata=metadata | {"note": details}, **fields)


def pages(person, operation, name, **fields):
    cursor = None
    while cursor != 0:
        reply = person.ok(operation, cursor=cursor, **fields)
        cursor = reply["cursor"]
        yield from reply[name]


def test_only_the_person_who_said_it_is_shown_the_quotation(ann):
    ann.note()
    (testimony,) = ann.ok("review")["notes"][0]["support"]
    (quoted,) = testimony["quotations"]
    assert [quoted[part] for part in ("by_agent", "before", "text", "after")] == [
        False,
        "why did you start a server? ",
        "these tests need no server",
        "",
    ]
    for other in ("bob", "root"):
        assert ann.ok("review", token=other)["notes"][0]["support"] == [
            testimony | {"user": "ann", "quotations": []}
        ]


def test_a_personal_note_quotes_its_turn_from_the_project(ann, namespace):
    personal = f"{namespace}-ann"
    ann.say("I prefer short answers without a summary.", personal_namespace=personal)
    (note,) = ann.ok("review", agent_id=personal)["notes"]
    assert "short answers" in note["support"][0]["quotations"][0]["text"]


def test_a_kept_note_returns_when_its_text_changes_and_not_otherwise(ann, bob):
    note = ann.note()
    keep(ann, note)
    bob.ok("update", id=note, pinned=True)
    assert waiting(bob) == []
    assert waiting(bob, all=True) == [note]

    bob.ok("update", id=note, data="Start a server first.")
    (returned,) = ann.ok("review")["notes"]
    assert returned["earlier_text"] == RULE
    keep(ann, note, time=2, data="Start no server.")
    assert waiting(bob) == []


def test_turns_replaced_notes_and_what_is_private_to_others_do_not_wait(ann, bob):
    ann.put("A pinned turn", type="episodic", pinned=True)
    ann.put("From the host", metadata={"note": {"origin": "host"}})
    bob.put("Bob's habit", visibility="private")
    new = ann.put("Use SQS", supersedes=[ann.put("Use Redis")])
    for token in ("ann", "root"):
        reply = ann.ok("review", token=token)
        assert reply["total"] == 1
        assert [(each["record"]["id"], each["earlier_text"]) for each in reply["notes"]] == [
            (new, "Use Redis")
        ]


@pytest.mark.parametrize(
    "support",
    [
        "text",
        [None, {"time": "now"}],
        [{"time": 2**63, "user": [], "evidence": 7}],
        [{"time": -1, "evidence": [["k", 3, 1], ["", 0, 1], ["k", 0, 10**9]]}],
    ],
)
def test_metadata_of_any_shape_is_shown_without_evidence(ann, support):
    ann.put("A keyed memory", key="k")
    note = ann.put("A note", metadata={"note": {"support": support}})
    (shown,) = ann.ok("review", id=note)["notes"]
    assert not any(each["quotations"] for each in shown["support"])


@pytest.mark.parametrize("size", [10, 400_000])
def test_pages_give_everything_once_however_large(ann, size):
    notes = ann.put_many([{"data": "x" * size, "indexed_text": ""}] * 7)
    listed = [each["record"]["id"] for each in pages(ann, "review", "notes", limit=3)]
    assert listed == notes[::-1]
    for _ in range(4):
        ann.ok("update", id=notes[0], importance=0.5)
    versions = pages(ann, "list_versions", "versions", limit=3)
    assert [(each["id"], each["version"]) for each in versions] == [
        *((notes[0], version) for version in (5, 4, 3, 2)),
        *((note, 1) for note in listed),
    ]


def test_versions_include_edits_and_deletions_but_nothing_hidden_or_erased(ann, bob):
    def versions(**fields):
        listed = bob.ok("list_versions", **fields)["versions"]
        return [(each["data"], each["deleted"]) for each in listed]

    first, second, hidden, erased = map(ann.put, ("one", "two", "hidden", "erased"))
    ann.ok("relate", from_id=first, to_id=second)
    edited = ann.ok("update", id=first, data="one, edited")["record"]
    ann.ok("update", id=hidden, visibility="private")
    for each in (second, first, hidden, erased):
        ann.ok("delete", id=each)
    ann.ok("erase", id=erased)

    gone = [("one, edited", True), ("two", True)]
    written = [("one, edited", False), ("two", False), ("one", False)]
    assert versions() == gone + written
    assert versions(as_of=edited["updated"])[-3:] == written
    assert versions(deleted=True) == gone
    ann.ok("undo", id=first)
    assert versions(deleted=True) == gone[1:]


def test_reviews_and_deletions_are_listed_from_a_checkpoint_too(launch):
    server = launch(wiring="serve")
    wire = Wire(server.port)
    kept, dropped, new = map(wire.put, ("kept", "dropped", "new"))
    keep(wire, kept)
    wire.ok("delete", id=dropped)
    wire.put_many([{"type": "episodic"}] * StorageConfig.checkpoint_min_rows)
    assert waiting(wire) == [new]
    eventually(lambda: list(server.folder.rglob("*.index")))
    server.stop()
    server.start()
    wire = Wire(server.port)
    assert waiting(wire) == [new]
    assert [each["id"] for each in wire.ok("list_versions", deleted=True)["versions"]] == [dropped]


def test_only_new_text_changes_the_date_that_agents_are_told(ann):
    step = {"time": LONG_AGO, "content": {"type": "semantic", "data": "We ship on Tuesdays"}}
    ann.ok("ingest", items=[{"origin": "old", "steps": [step]}])
    (memory,) = ann.ids()
    other = ann.put("Lunch is at noon")
    for operation, fields in (
        ("relate", {"from_id": memory, "to_id": other}),
        ("update", {"id": memory, "pinned": True}),
        ("feedback", {"id": memory, "helpful": True}),
    ):
        ann.ok(operation, **fields)
        assert f"#{memory}, 2023-11-14" in ann.recalled("when do we ship?")
    ann.ok("update", id=memory, data="We ship on Mondays")
    assert "2023-11-14" not in ann.recalled("when do we ship?")
