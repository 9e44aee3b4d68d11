"""An erasure or a deletion takes all that it should, and nothing more."""

import time

import pytest

from bench.harness.host import HostSession
from tests.query.notes.people import CORRECTION, RULE
from tests.support import eventually, files_holding

DECISION = "We decided to use zqsqs for the export queue, because Redis lost jobs."
PREFERENCE = "I prefer zqtabs over spaces."


def texts(wire, **fields):
    return [record["data"] for record in wire.ok("list_memories", **fields)["records"]]


@pytest.mark.parametrize(
    "anothers", [{"visibility": "private"}, {}, {"type": "working", "session_id": "s"}]
)
def test_only_an_admin_purges_what_is_anothers(ann, bob, root, anothers):
    bob.put("The queue is set in src/queue.py")
    bob.ok("curate")
    assert bob.ok("purge", dry_run=True)["purged"] == 1
    ann.put("ann's", **anothers)
    assert bob.code("purge", dry_run=True) == bob.code("purge") == "FORBIDDEN"
    count = root.ok("count")["count"]
    assert root.ok("purge")["purged"] == count > 0


def test_a_writer_erases_only_their_own_by_any_route(ann, bob):
    anns = ann.put("ann's")
    bobs = bob.put("bob's")
    bob.ok("relate", from_id=anns, to_id=bobs, kind="derived_from")
    hidden = ann.put("ann's own", visibility="private")
    ann.ok("relate", from_id=hidden, to_id=bobs, kind="derived_from")
    assert bob.code("erase", id=anns) == "FORBIDDEN"
    reply = bob.ok("erase", type="semantic")
    assert (reply["ids"], reply["derived"], reply["kept"]) == ([bobs], 0, 1)
    assert ann.ids() == [anns, hidden]


def test_what_consolidate_took_from_its_author_comes_back_whole(ann, bob):
    anns = ann.put("Jobs go through Redis", embedding=[1, 0, 0, 0])
    bob.put("Something else", embedding=[1, 0, 0, 0])
    assert bob.ok("consolidate")["merged"] == 1
    ann.ok("undo", id=anns)
    assert "Jobs go through Redis" in ann.recalled("Redis")


def test_erasing_a_note_takes_its_turn_but_not_that_turns_other_notes(ann):
    ann.say(
        f"{DECISION} From now on, always lint before you commit.",
        ("assistant", "Understood, the export queue will use zqsqs from here on."),
    )
    (decision,) = ann.ids(query="zqsqs", type="semantic")
    assert ann.ok("erase", id=decision)["derived"] == 2
    assert texts(ann) == ["From now on, always lint before you commit."]


def test_a_teammates_turn_behind_a_note_stays_out_of_recall_and_the_reply_says_so(ann, bob):
    note = ann.note()
    bob.say(CORRECTION)
    bob.distil({"do": "support", "note": note, "quotes": ["these tests need no server"]})
    assert ann.ok("erase", id=note)["kept"] == 1
    assert (texts(ann), texts(bob)) == ([], [f"user: {CORRECTION}"])
    assert bob.recalled("server") == ""


def test_a_reworded_note_neither_comes_back_nor_outlives_an_erasure(ann):
    note = ann.note()
    ann.say("again: no server, not even a mock one")
    rewrite = {"do": "rewrite", "note": note, "kind": "rule", "quotes": ["not even a mock one"]}
    (new,) = ann.distil(rewrite | {"text": f"{RULE} A mock counts as one."})["added"]
    ann.ok("delete", id=new["id"])
    assert ann.notes() == []
    ann.ok("erase", id=new["id"])
    assert texts(ann) == []


@pytest.mark.parametrize("how", ["session", "note", "turn"])
def test_a_preference_and_its_turn_go_together(team, namespace, ann, how):
    personal = f"{namespace}-ann"
    session = ann.say(PREFERENCE, personal_namespace=personal)
    other = "I prefer dark themes over light ones."
    ann.say(other, personal_namespace=personal)
    which = {
        "session": {"session_id": session},
        "note": {"id": ann.ids(agent_id=personal)[0], "agent_id": personal},
        "turn": {"id": ann.ids()[0]},
    }[how]
    assert files_holding(team.data_dir, b"zqtabs")
    outlook = ann.ok("erase", dry_run=True, **which)
    assert ann.ok("erase", **which) == outlook | {"dry_run": False}
    assert (outlook["erased"], outlook["derived"]) == (1, 1)
    assert files_holding(team.data_dir, b"zqtabs") == []
    assert (texts(ann), texts(ann, agent_id=personal)) == ([f"user: {other}"], [other])


def test_a_session_goes_with_its_summary_entities_progress_and_working_memory(team, ann, root):
    session = f"zqsession{time.time_ns()}"
    said = "We decided to keep the limits in src/zqlimits.py, because it is read first."
    reply = ("assistant", "The exporter reads those limits before it opens any file.")
    turns = [said, reply, "And what about the exporter's tests?", reply]
    ann.say(*turns, session=session, time=1_700_000_000_000)
    ann.distil()
    ann.put("zqlimits", type="working", session_id=session)
    assert ann.ok("curate")["counts"] == {"derived": 1}
    assert all(texts(root, collection=name) for name in ("_entities", "_distilled"))
    assert ann.ok("erase", session_id=session)["working"] == 1
    assert ann.ids("list_working", session_id=session) == []
    for marker in (b"zqlimits", session.encode()):
        assert files_holding(team.data_dir, marker) == []


def test_a_filter_erases_the_working_memories_that_it_matches(ann, bob):
    working = {"type": "working", "session_id": "s"}
    ann.put("goes", tags=["tmp"], **working)
    staying = [ann.put("stays", **working), bob.put("bob's", tags=["tmp"], **working)]
    reply = ann.ok("erase", tags=["tmp"])
    assert (reply["working"], reply["kept"]) == (1, 1)
    assert ann.ids("list_working", session_id="s") == staying


def test_the_hook_clears_its_own_files_of_an_erased_session(team, namespace, ann, bob, tmp_path):
    settings = {"port": team.port, "token": "ann", "namespace": namespace}
    state = tmp_path / ".local"
    gone, kept = HostSession(tmp_path, **settings), HostSession(tmp_path, **settings)

    def leave_words(session, word):
        """Leave them in the cursor and, as the server cannot take them, in the spool."""
        failure = {"role": "tool", "name": "Bash", "command": f"make {word}", "failed": True}
        session.environment["LOREDB_TOKEN"] = "unknown"
        session.converse({"role": "user", "text": f"Now build {word}"}, failure)
        session.environment["LOREDB_TOKEN"] = "ann"

    for session in (gone, kept):
        session.converse({"role": "user", "text": DECISION})
    leave_words(gone, "zqgone")
    leave_words(kept, "zqkept")
    assert len(files_holding(state, b"zqgone")) > 1
    ann.ok("erase", session_id=gone.id)
    assert bob.ok("erasures")["sessions"] == []

    kept.fire("UserPromptSubmit", prompt="go on")
    assert files_holding(state, b"zqgone") == []
    assert files_holding(state, b"make zqkept")
    assert "user: Now build zqkept" in texts(ann)
    assert texts(ann, session_id=gone.id) == []

    gone.converse({"role": "user", "text": "The session goes on"})
    assert texts(ann, session_id=gone.id) == ["user: The session goes on"]

    leave_words(kept, "zqlate")
    ann.ok("purge")
    HostSession(tmp_path, **settings).fire("SessionStart", source="startup")
    assert (files_holding(state, b"zq"), texts(ann)) == ([], [])


@pytest.mark.parametrize("how", ["delete", "erase", "expire", "hide"])
def test_what_was_replaced_is_current_again_when_its_successor_goes(ann, bob, how):
    old = ann.put("The queue is Redis")
    new = bob.put("The queue is SQS", supersedes=[old], ttl_ms=200 if how == "expire" else 0)
    assert "ended_at" in ann.ok("history", id=old)["versions"][1]
    if how == "hide":
        bob.ok("update", id=new, visibility="private")
    elif how != "expire":
        bob.ok(how, id=new)
    eventually(lambda: ann.ids("recall", query="queue") == [old], 5 if how == "expire" else 0)
    if how == "delete":
        bob.ok("undo", id=new)
        assert ann.ids("recall", query="queue") == [new] and "ended_at" in ann.get(old)


@pytest.mark.parametrize("how", ["delete", "erase"])
@pytest.mark.parametrize("shape", ["chain", "rivals"])
def test_it_stays_retired_while_another_replaces_it(ann, how, shape):
    old = ann.put("The queue is Redis", occurred_at=1)
    second = ann.put("The queue is SQS", supersedes=[old], occurred_at=2)
    third = ann.put("The queue is NATS", supersedes=[second if shape == "chain" else old])
    ann.ok(how, id=second)
    assert ann.ids("recall", query="queue") == [third]
    ann.ok(how, id=third)
    assert ann.ids("recall", query="queue") == [old]


def test_an_end_that_was_set_by_hand_stays_and_a_bulk_delete_misses_nothing(ann):
    ended = ann.put("The queue was Kafka", occurred_at=1, ended_at=2)
    old = ann.put("The queue is Redis")
    second = ann.put("The queue is SQS", supersedes=[old, ended], tags=["tmp"])
    ann.put("The queue is NATS", supersedes=[second], tags=["tmp"])
    assert ann.ok("delete", tags=["tmp"])["deleted"] == 2
    assert ann.ids("recall", query="queue") == [old]


@pytest.mark.parametrize("first", [1001, 2**95])
def test_a_callers_key_protects_a_memory_however_it_is_spelled(ann, first):
    for key in (str(first), str(first + 1)):
        ann.put("The order is approved", session_id="s", key=key)
    assert ann.ok("curate")["actions"] == []


@pytest.mark.parametrize(
    "pair",
    [
        ("Storage limit is 5 Mb", "Storage limit is 5 MB"),
        ("Storage limit is 5 Mb", "Storage limit is 5 mb"),
        ("The storage key is aBcD", "The storage key is AbCd"),
    ],
)
def test_where_case_is_meaning_both_stay(ann, pair):
    both = {ann.put(text) for text in pair}
    assert ann.ok("curate")["actions"] == []
    assert set(ann.ids("recall", query="storage")) == both
