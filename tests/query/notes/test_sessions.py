"""Listing sessions, what they were shown, and what a briefing leaves out."""

from math import prod

from bench.harness.host import HostSession
from loredb.v1.safety_pb2 import AuditRequest, AuditResponse
from loredb_query.routing.answers import merged
from tests.query.notes.people import CORRECTION, RULE
from tests.support import Wire, assistant, eventually, user

DAY_MS = 86_400_000
MARCH_4 = 1_772_582_400_000  # of 2026


def every_session(person, **fields):
    page = {"cursor": ""}
    while (page := person.ok("sessions", cursor=page["cursor"], **fields))["sessions"]:
        yield from page["sessions"]
        if not page["cursor"]:
            return


def test_every_session_is_listed_once_with_the_counts_of_its_list(ann, bob):
    ann.put_many(
        {
            "type": "episodic" if turn else "semantic",
            "data": f"Turn {turn} of {number}",
            "session_id": f"s{number}",
            "occurred_at": MARCH_4 + number // 2 * DAY_MS + turn,
            "visibility": "private" if turn else "shared",
        }
        for turn in range(12)
        for number in range(25)
        if turn <= number
    )
    ann.put("Outside any session")
    listed = list(every_session(ann, limit=4))
    assert [each["session_id"] for each in listed] == [f"s{n}" for n in reversed(range(25))]
    for each in listed:
        in_all = ann.ok("count", session_id=each["session_id"])["count"]
        assert (each["notes"], each["episodes"], each["others"]) == (1, in_all - 1, 0)
    assert listed[0]["opening"]["data"] == "Turn 1 of 24"
    first = ann.ok("sessions")
    assert (first["total"], first["outside"]) == (25, 1)

    assert {each["episodes"] for each in every_session(bob)} == {0}
    assert "Turn 1 of" not in str(bob.ok("sessions"))
    assert (bob.ok("sessions", own=True)["total"], ann.ok("sessions", own=True)["total"]) == (0, 24)
    assert ann.code("sessions", cursor="soon") == "INVALID_REQUEST"


def test_a_session_keeps_what_it_was_shown_as_that_was(ann, bob, team, namespace, tmp_path):
    texts = ["Tags are signed", "We ship on Tuesdays", "Staging resets daily", "Logs are in UTC"]
    edited, dropped, erased, kept = map(bob.put, texts)
    host = HostSession(tmp_path, port=team.port, token="ann", namespace=namespace)
    briefing = host.context("SessionStart", source="startup")
    host.converse(user("add a retry to the uploader"), assistant("The uploader now retries."))
    host.converse(user("and to the downloader"), assistant("The downloader retries too."))
    bob.ok("update", id=edited, data="Tags are not signed")
    bob.ok("delete", id=dropped)
    bob.ok("erase", id=erased)

    shown = ann.ok("shown", session_id=host.id)
    (injection,) = shown["injections"]
    ids = [each["id"] for each in injection["memories"]]
    assert injection["occasion"] == "session start"
    assert ids == sorted(ids, key=lambda each: briefing.index(f"[#{each},"))
    assert {each["id"]: each["data"] for each in shown["records"]} == {
        edited: texts[0],
        dropped: texts[1],
        kept: texts[3],
    }
    assert (shown["edited"], shown["withdrawn"]) == ([edited], [dropped])
    assert ann.ok("sessions")["sessions"][0]["shown_memories"] == 4
    assert bob.ok("shown", session_id=host.id)["injections"] == []

    bob.ok("update", id=kept, visibility="private")
    assert texts[3] not in str(ann.ok("shown", session_id=host.id))
    ann.ok("erase", session_id=host.id)
    assert ann.ok("shown", session_id=host.id)["injections"] == []


def test_a_sessions_record_has_a_bound_and_takes_a_repeat(ann):
    def blocks(first):
        return [{"time": first + each, "occasion": "prompt"} for each in range(60)]

    for first, kept in ((0, 60), (0, 60), (60, 100)):
        ann.say(CORRECTION, session="long", injections=blocks(first))
        assert len(ann.ok("shown", session_id="long")["injections"]) == kept
    too_many = blocks(0) * 2
    assert ann.code("capture", session_id="long", injections=too_many) == "INVALID_REQUEST"


def test_a_briefing_says_what_it_left_out_and_why(ann):
    ann.put("Tags are signed.", importance=0.9)
    repeat = ann.put("Tags are signed", importance=0.8)
    ann.put_many({"data": f"Service {n} listens on port {n}", "importance": 0.5} for n in range(60))
    plain = ann.ok("briefing", budget_tokens=200)
    explained = ann.ok("briefing", budget_tokens=200, explain=True)
    assert (plain["context"], plain["missed"]) == (explained["context"], [])
    first, *rest = explained["missed"]
    assert (first["record"]["id"], first["reason"], first["rank"]) == (repeat, "duplicate", 2)
    assert [each["reason"] for each in rest] == ["budget"] * 19
    worth = [prod(each["record"]["explain"]["parts"].values()) for each in explained["missed"]]
    assert worth == sorted(worth, reverse=True)


def test_a_repeat_counts_on_the_day_that_it_was_said(ann):
    now = ann.get(ann.put("The clock"))["created"]
    ann.say(CORRECTION, time=now - 20 * DAY_MS)
    change = {"do": "add", "kind": "rule", "text": RULE, "quotes": ["need no server"]}
    ann.distil(change)
    ann.say(CORRECTION, time=now - 10 * DAY_MS)
    ann.distil(change)
    eventually(lambda: ann.ok("report")["total"]["distilled"] == 2)
    days = ann.ok("report", size_every_days=7)["days"]
    ago = {(now - day["day"]) // DAY_MS: day for day in days}
    assert [(ago[n]["sessions_read"], ago[n]["repeated"]) for n in (20, 10)] == [(1, 0), (1, 1)]
    assert (ago[7]["memories"], ago[0]["memories"]) == (0, ann.ok("count")["count"])


def test_the_audit_trail_names_users_and_says_what_was_done(ann, team, namespace):
    root = Wire(team.port, token="root")
    note = ann.put("Tags are signed")
    ann.ok("update", id=note, data="Tags are signed by CI", pinned=True)
    ann.ok("delete", id=note)
    ann.ok("undo", id=note)
    ann.put("My own habit", visibility="private")
    events = root.ok("audit", agent_id=namespace, describe=True, user="ann")["events"]
    assert [(each["targets"][0]["text"], each["targets"][0]["changes"]) for each in events] == [
        ("", []),
        ("Tags are signed by CI", ["restored"]),
        ("Tags are signed by CI", []),
        ("Tags are signed by CI", ["edited", "pinned"]),
        ("Tags are signed", []),
    ]
    assert "Tags" not in str(root.ok("audit", agent_id=namespace))
    ann.ok("erase", id=note)
    assert "Tags" not in str(root.ok("audit", agent_id=namespace, describe=True))

    token = root.ok("token_add", name="cleo", namespace="shop")["id"]
    root.ok("token_revoke", id=token)
    of_token = [each for each in root.ok("audit")["events"] if each["subject"] == token]
    assert [(each["action"], each["subject_user"]) for each in of_token] == [
        ("token_revoke", "cleo"),
        ("token_add", "cleo"),
    ]


def test_a_shard_may_look_far_back_and_find_no_event():
    found = AuditResponse(events=[{"time": 900}, {"time": 100}])
    nothing_yet = AuditResponse(cursor=7, reached_time=500)
    page = merged("audit", AuditRequest(), [found, nothing_yet])
    assert ([event.time for event in page.events], page.cursor) == ([900], 500)


def test_an_admin_looks_back_as_a_teammate_does(ann):
    note = ann.note()
    ann.ok("delete", id=ann.put("My old habit", visibility="private"))
    habit = ann.put("My habit", visibility="private")
    ann.ok("relate", from_id=habit, to_id=note, kind="conflicts")

    def seen(token, operation, **fields):
        reply = ann.ok(operation, token=token, track_usage=False, **fields)
        return [words for words in ("why did you start", "habit") if words in str(reply)]

    for operation, fields in (
        ("sessions", {}),
        ("list_versions", {}),
        ("list_versions", {"deleted": True}),
    ):
        assert seen("ann", operation, **fields)
        assert not seen("root", operation, **fields)
    assert [ann.ok("count", deleted=True, token=each)["count"] for each in ("ann", "root")] == [
        1,
        0,
    ]

    for operation, fields in (
        ("list_memories", {}),
        ("search", {"query": "habit"}),
        ("recall", {"query": "habit"}),
        ("traverse", {"id": note}),
        ("changes", {"since": 0}),
        ("conflicts", {}),
    ):
        assert seen("root", operation, **fields), operation
        assert seen("ann", operation, as_person=True, **fields), operation
        assert not seen("root", operation, as_person=True, **fields), operation
    assert ann.ok("count", token="root", as_person=True)["count"] == 1
    assert ann.ok("count", token="root")["count"] > 1
