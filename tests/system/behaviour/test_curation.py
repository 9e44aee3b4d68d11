"""Curation through the public API. tests/query/curation/test_ageing.py has what needs a clock."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from loredb.model.note_kinds import KINDS
from tests.older import GUESS, imported
from tests.support import Wire, loredb

SECTION = {"metadata": {"kind": "document", "checkout_time": 1}}


@pytest.fixture
def curate(server, wire, embedded):
    embedded(server)

    def run(**fields):
        actions = wire.ok("curate", **fields)["actions"]
        return [(each["kind"], each["id"], each["other_id"]) for each in actions]

    return run


def pairs(wire):
    return [(each["a"], each["b"]) for each in wire.ok("conflicts")["conflicts"]]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Use Redis for the job queue", "drop Redis, use SQS"),
        ("The retry limit is 10", "the limit is now 20, not 10"),
    ],
)
def test_a_statement_retires_what_it_says_it_replaces_until_that_is_undone(
    wire, curate, older, newer
):
    old, new = wire.put(older), wire.put(newer)
    assert curate(dry_run=True) == [("retired", old, new)]
    assert "ended_at" not in wire.get(old)
    assert curate() == [("retired", old, new)]
    assert wire.ids("recall", query=older) == [new]
    assert wire.ok("curate")["examined"] == 0

    wire.ok("undo", id=old)
    wire.ok("update", id=new, data=f"{newer}.")
    assert (curate(), set(wire.ids("recall", query=older))) == ([], {old, new})


def listed_pair(wire):
    old, new = (wire.put(f"The session cookie lasts {days} days") for days in (14, 30))
    wire.ok("relate", from_id=new, to_id=old, kind="conflicts")
    return old, new


def test_what_only_looks_like_a_contradiction_is_not_listed(wire, curate):
    wire.put_many([{"data": f"The session cookie lasts {days} days"} for days in (14, 30)])
    wire.put_many([{"data": f"The {name} limit is 10"} for name in ("retry", "upload")])
    wire.put("the limit is now 20, not 10")
    assert curate() == []


@pytest.mark.parametrize(
    ("of_older", "of_newer"),
    [({"pinned": True}, {}), ({"key": "queue"}, {}), ({}, {"ttl_ms": 3_600_000})],
)
def test_what_may_not_be_retired_is_listed_once(wire, curate, of_older, of_newer):
    old = wire.put("Use Redis for the job queue", **of_older)
    new = wire.put("drop Redis, use SQS", **of_newer)
    wire.ok("update", id=old, importance=0.6)  # so that the pair is judged from both sides
    assert curate(dry_run=True) == curate() == [("conflict", old, new)]
    assert pairs(wire) == [(new, old)]


@pytest.mark.parametrize("no_note", [GUESS, SECTION, {"type": "episodic"}])
def test_only_notes_are_judged_and_only_against_notes(wire, curate, no_note):
    wire.put("Use Redis for the job queue")
    imported(wire, "drop Redis, use SQS", **no_note)
    imported(wire, "Tags are signed", **no_note | {"key": "2"})
    wire.put("Tags are signed")
    assert curate() == []


def test_a_guess_is_judged_once_a_person_has_edited_it(wire, curate):
    old = wire.put("Use Redis for the job queue")
    new = imported(wire, "drop Redis, use SQS", **GUESS)
    wire.ok("update", id=new, importance=0.6)
    assert curate() == []
    wire.ok("update", id=new, data="Drop Redis, use SQS.")
    assert curate() == [("retired", old, new)]


def test_a_distilled_note_retires_nothing_but_is_merged_and_retired(wire, curate):
    distilled = {"metadata": {"note": {"origin": "distilled"}}}
    wire.put("Use Redis for the job queue")
    wire.put("drop Redis, use SQS", **distilled)
    old, copy = wire.put_many([{"data": "The retry limit is 10"} | distilled] * 2)
    assert curate() == [("merged", copy, old)]
    new = wire.put("the limit is now 20, not 10")
    assert curate() == [("retired", old, new)]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    ("operation", "fields"),
    [
        ("delete", {}),
        ("update", {"ended_at": None}),
        ("update", {"data": "The admin cookie lasts a day"}),
    ],
    ids=["deleted", "ended", "edited"],
)
def test_a_conflict_goes_when_either_memory_does(wire, operation, fields, side):
    changed = listed_pair(wire)[side]
    assert "may contradict" in wire.ok("recall", query="session cookie")["context"]
    if "ended_at" in fields:
        fields = {"ended_at": wire.get(changed)["created"]}
    wire.ok(operation, id=changed, **fields)
    reply = wire.ok("recall", query="session cookie")
    assert reply["records"]
    assert not any("conflicts_with" in record for record in reply["records"])
    assert "contradict" not in reply["context"] + wire.ok("briefing")["context"]
    assert pairs(wire) == []


def test_a_conflict_is_shown_newest_first_until_someone_settles_it(wire, curate):
    old, new = listed_pair(wire)
    assert pairs(wire) == [(new, old)]
    reply = wire.ok("recall", query="does the session cookie last 14 days?")
    assert [(r["id"], r["conflicts_with"]) for r in reply["records"]] == [
        (new, [old]),
        (old, [new]),
    ]
    assert f"may contradict #{new}]" in reply["context"]
    assert f"may contradict #{new}]" in wire.ok("briefing")["context"]
    listed_at = wire.get(new)["updated"]

    wire.ok("resolve", id=old, other_id=new)
    assert (pairs(wire), wire.ids("recall", query="cookie")) == ([], [old])
    assert wire.ok("conflicts", as_of=listed_at)["total"] == 1
    wire.ok("undo", id=new)
    assert pairs(wire) == [(new, old)]
    wire.ok("resolve", id=old, other_id=new, keep_both=True)
    assert (pairs(wire), curate()) == ([], [])
    assert "contradict" not in wire.ok("recall", query="cookie")["context"]
    wire.ok("undo", id=old)
    assert pairs(wire) == [(new, old)]
    error = wire.send("undo", id=old)["error"]
    assert (error["code"], f"#{old} is not deleted" in error["message"]) == ("CONFLICT", True)
    error = wire.send("resolve", id=old, other_id=new + 999)["error"]
    assert error["message"].startswith(f"other_id: no such memory as #{new + 999}:")


def test_forty_copies_become_one_that_knows_where_they_came_from(wire, curate):
    text = "Never force-push to a release branch"
    first = wire.put(text, tags=["git"])
    copies = wire.put_many(
        [{"data": "Reminder: never force-push to the release branch!", "tags": ["rule"]}] * 39
    )
    assert curate() == [("merged", copy, first) for copy in copies]
    (kept,) = wire.ok("search")["records"]
    assert (kept["id"], kept["tags"], kept["importance"] > 0.5) == (first, ["git", "rule"], True)
    assert [edge["to_id"] for edge in kept["relationships"]] == copies
    assert kept["metadata"]["merged"][-1]["id"] == copies[-1]

    assert wire.ok("undo", id=copies[0])["record"]["tags"] == ["rule"]
    assert (curate(), wire.ids()) == ([], [first, copies[0]])
    assert wire.ok("erase", id=first)["derived"] == 38
    assert wire.ok("count", collection="_archive")["count"] == 0


def state(wire, session, turn):
    turns = [{"id": turn, "kind": "user", "text": "Never force-push to a release branch."}]
    return wire.ok("capture", session_id=session, turns=turns)["ids"]


def test_stating_a_note_again_in_another_session_adds_support_and_counts_as_a_repeat(wire, curate):
    _, note = state(wire, "monday", "1")
    state(wire, "monday", "2")
    curate()
    details = wire.get(note)["metadata"]["note"]
    assert (details["sessions"], details["repeats"]) == (1, 0)

    turn, _ = state(wire, "friday", "3")
    state(wire, "friday", "4")
    curate()
    details = wire.get(note)["metadata"]["note"]
    assert (details["sessions"], details["repeats"]) == (2, 1)
    assert [each["session"] for each in details["support"]] == ["monday"] * 2 + ["friday"] * 2
    assert wire.ok("report")["total"]["repeated"] == 1

    wire.ok("delete", id=note)
    assert "ended_at" in wire.get(turn)


def test_a_saved_note_that_is_stated_again_outlasts_that_session(wire, curate):
    saved = wire.put("Never force-push to a release branch")
    turn, copy = state(wire, "monday", "1")
    assert curate() == [("merged", copy, saved)]
    wire.ok("erase", id=turn)
    assert wire.get(saved)["metadata"]["note"]["repeats"] == 1


def test_merging_joins_the_people_and_takes_any_metadata(wire, curate):
    details = [
        {"people": ["ann"], "sessions": 2**63, "support": [{"time": 1, "session": []}], "own": 1},
        {"people": ["bob", "ann"], "sessions": 2**63, "repeats": "many", "general": True},
        "no object",
    ]
    first, *_ = (wire.put("Tags are signed", metadata={"note": each}) for each in details)
    assert len(curate()) == 2
    merged = wire.get(first)["metadata"]["note"]
    assert (merged["people"], merged["general"], merged["own"]) == (["ann", "bob"], True, 1)


def test_the_wiki_holds_notes_alone_under_their_own_kinds(wire):
    for kind in KINDS:
        wire.put(f"It never fails: {kind}", metadata={"kind": kind}, tags=["run:bin/make", "ci"])
    wire.put("Builds must be green", tags=["run:make", "ci"])
    wire.put("Tags are signed", tags=["run:make"])
    for no_note in (GUESS, SECTION):
        imported(wire, "Rounding happens in billing/tax.py", **no_note)
    reply = wire.ok("wiki")
    assert [page["area"] for page in reply["pages"]] == ["ci", "General"]
    assert {
        section["title"]: [record["data"].split()[-1] for record in section["records"]]
        for section in reply["pages"][0]["sections"]
    } == {
        "Decisions": ["decision"],
        "Conventions": ["green", "rule"],
        "Gotchas": ["gotcha"],
        "Dead ends": ["dead_end"],
        "Procedures": ["how_to"],
        "What is where": ["map"],
    }
    assert "billing" not in str(reply)


def test_look_alikes_payloads_and_keys_are_never_merged(wire, curate):
    texts = [
        *(f"The webhook retry limit is {n}" for n in ("10", "100", "-10", "1.0", "< 10", "> 10")),
        *(f"Settings live in {path}" for path in ("conf/a.toml", "conf/b.toml", "conf/A.toml")),
        *(f"Deploys are {word} allowed on Fridays" for word in ("", "not")),
        *("Billing calls pricing", "Pricing calls billing", "Use plan A", "Use plan"),
        *['{"limit": 10}'] * 2,
    ]
    wire.put_many([{"data": text} for text in texts])
    wire.put_many([{"data": "Both have keys", "key": key} for key in "ab"])
    wire.put_many([{"data": "Their metadata differs", "metadata": {"tenant": n}} for n in (1, 2)])
    assert curate() == []
    assert wire.ok("count")["count"] == len(texts) + 4


def test_saying_it_again_after_the_opposite_makes_it_the_latest(wire, curate):
    first, other, again = (wire.put(f"The session cookie lasts {n} days") for n in (14, 30, 14))
    curate()
    assert (wire.ids("recall", query="session cookie"), wire.code("get", id=first)) == (
        [again, other],
        "NOT_FOUND",
    )


def test_curation_can_be_turned_off(wire, curate):
    wire.ok("curate", enabled=False)
    wire.put_many([{"data": "Tags are signed"}] * 2)
    assert (curate(), wire.ok("curate")["enabled"]) == ([], False)
    wire.ok("curate", enabled=True)
    assert len(curate()) == 1


def test_entities_link_the_memories_that_name_them(wire, curate):
    one = wire.put("Rounding happens in billing/tax.py, which uses Decimal")
    other = wire.put("Only the finance group may approve edits of billing/tax.py")
    assert curate() == []
    walk = {"id": one, "depth": 2, "kinds": ["mentions"], "direction": "both"}
    names = {r["data"]: r["tags"] for r in wire.ok("traverse", **walk)["records"][1:3]}
    assert (names, wire.ids("traverse", **walk)[-1]) == (
        {"billing/tax.py": ["file"], "Decimal": ["tool"]},
        other,
    )
    hits = wire.ok("recall", query="where does rounding happen?", explain=True)["records"]
    assert hits[1]["explain"]["parts"]["graph"] > 0
    assert (wire.get(one)["version"], wire.ids("traverse", id=one, direction="both")) == (1, [one])

    wire.ok("update", id=one, data="Rounding happens in billing/tax.py")
    curate()
    assert [r["data"] for r in wire.ok("list_memories", collection="_entities")["records"]] == [
        "billing/tax.py"
    ]


def test_nothing_private_is_merged_into_or_retires_what_is_shared(launch):
    server = launch(auth_token="root")
    root = Wire(server.port, token="root")
    ann, bob = (
        Wire(server.port, token=root.ok("token_add", name=name, namespace="team")["token"])
        for name in ("ann", "bob")
    )
    bob.put("Tags are signed"), bob.put("Use Redis for the job queue")
    for wire in (ann, bob):
        wire.put("Tags are signed", visibility="private")
    ann.put("drop Redis, use SQS", visibility="private")
    ann.put("The move is laid out in secret/plan.py", visibility="private")
    assert bob.ok("curate")["actions"] == []
    assert root.ok("count")["count"] == 6
    assert (len(pairs(ann)), pairs(bob)) == (1, [])
    assert "contradict" not in bob.ok("recall", query="job queue")["context"]
    assert "secret" not in str(bob.ok("list_memories", collection="_entities")) + str(
        ann.ok("wiki")
    )
    assert "secret" in str(ann.ok("wiki", include_private=True))


def test_the_server_curates_by_itself(launch):
    wire = Wire(launch(curate_sec=1).port)
    start = wire.ok("changes")["position"]
    _, copy = wire.put_many([{"data": "Tags are signed"}] * 2)
    after = wire.ok("changes", after=start)["position"]
    changes = wire.ok("changes", after=after, wait_ms=20_000)["changes"]
    assert (changes[-1]["id"], changes[-1]["record"]["archived"]) == (copy, True)


@pytest.mark.parametrize("wiring", ["serve", "apart"])
def test_requests_that_never_pause_do_not_stop_curation(launch, wiring):
    port = launch(wiring=wiring).port
    wire = Wire(port)
    wire.put_many([{"data": "Tags are signed"}] * 3)
    done = threading.Event()

    def keep_asking():
        asker = Wire(port)
        while not done.is_set():
            asker.ok("recall", query="signed tags")

    with ThreadPoolExecutor() as threads:
        askers = [threads.submit(keep_asking) for _ in range(4)]
        try:
            assert wire.ok("curate")["counts"] == {"merged": 2}
        finally:
            done.set()
    for asker in askers:
        asker.result()


def test_the_commands(server, wire, namespace, embedded, tmp_path):
    embedded(server)

    def run(*arguments):
        done = loredb(*arguments, "--port", server.port, "-n", namespace)
        assert done.returncode == 0, done.stderr
        return done.stdout

    old = wire.put("Use Redis for the job queue", tags=["jobs"])
    wire.put("drop Redis, use SQS", tags=["jobs"])
    rule = wire.put("Never retry <b>paid</b> jobs\n# see `a|b`", tags=["jobs"])
    wire.put("The cookie lifetime is 14 days", pinned=True)
    wire.put_many([{"data": "We raised the cookie lifetime from 14 to 30 days"}] * 2)
    assert "1 conflict, 1 merged, 1 retired" in run("curate")
    assert "30 days" in run("conflicts") and "30 days" in run("archive", "cookie")
    assert "true until" in run("history", old)
    assert "Redis" in run("recall", "job queue", "--as-of", wire.get(old)["created"])
    assert "+ #" in (learned := run("diff", "--since", "1h")) and "job queue" not in learned
    wire.ok("recall", query="cookie")
    assert "1 replaced, 1 merged" in (report := run("report")) and "2 recalls" in report

    (tmp_path / "notes.md").write_text("mine")
    run("wiki", tmp_path)
    page = (tmp_path / "jobs.md").read_text()
    assert rf"- Never retry \<b\>paid\</b\> jobs \# see `a|b` (memory {rule}," in page
    assert "## Conventions" in page and "job queue" not in page
    wire.ok("delete", tags=["jobs"])
    run("wiki", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"README.md", "general.md", "notes.md"}
    (tmp_path / "README.md").write_text("mine too")
    assert "not a page of the wiki" in loredb("wiki", tmp_path, "--port", server.port).stderr


def test_the_profile_is_what_the_notes_name_twice(wire):
    wire.put_many({"data": f"Rounding happens in {name}"} for name in ("a.py", "a.py", "b.py"))
    wire.put_many([{"data": "Rounding broke in b.py", "type": "episodic"}] * 2)
    assert wire.ok("wiki")["profile"] == "Files most mentioned: a.py."


def test_a_stated_rule_retires_the_one_whose_choice_it_reverses(wire, curate):
    rules = {
        "monday": "No. From now on, use pnpm in this repository, never npm.",
        "friday": "From now on, use yarn in this repository, never pnpm.",
    }
    for session, text in rules.items():
        wire.ok("capture", session_id=session, turns=[{"id": "1", "kind": "user", "text": text}])
    assert [kind for kind, _, _ in curate()] == ["retired"]
    context = wire.ok("briefing")["context"]
    assert "use yarn" in context
    assert "use pnpm" not in context
