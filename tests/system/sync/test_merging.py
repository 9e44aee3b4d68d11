"""What two servers make of each other's writes."""

import time

from loredb.v1.record_pb2 import Memory
from loredb_query.curation.retention import fades_at
from tests.query.notes.people import RULE, add
from tests.support import eventually, files_holding
from tests.system.sync.places import Place
from tests.system.sync.sessions import person_at


def later():
    """Let the clock move on, so that what follows is the later of two changes."""
    time.sleep(0.02)


def test_a_memory_arrives_whole_and_nothing_echoes(laptop, ann, sync):
    fields = {"tags": ["a", "b"], "metadata": {"z": 1, "a": [2]}, "key": "k", "source": "s"}
    fields |= {"importance": 0.25, "occurred_at": 5, "ended_at": 9, "pinned": True}
    laptop.put("one", embedding=[1, 0, 0, 0], ttl_ms=3_600_000, indexed_text="uno", **fields)
    laptop.put("two")
    laptop.put("document", collection="papers", key="p")
    laptop.relate("one", "two", "cites", occurred_at=3)
    laptop.client.acquire_lease("job")

    assert sync().sent.counts == {"added": 3}
    same = (*fields, "created", "expires_at", "indexed_text")
    assert [ann["one"][name] for name in same] == [laptop["one"][name] for name in same]
    assert ann["one"]["relationships"][0]["occurred_at"] == 3
    assert ann.call("search", embedding=[1, 0, 0, 0])["records"][0]["data"] == "one"
    assert ann.texts(collection="papers") == ["document"]
    assert ann.texts(collection="leases") == []
    versions = len(laptop.versions()), len(ann.versions())
    assert not sync().received.counts
    assert (len(laptop.versions()), len(ann.versions())) == versions


def test_edits_that_cross_are_both_kept_and_either_side_resolves_them(laptop, ann, bob, sync):
    bob.put("14 days")
    sync()
    bob.edit("14 days", data="30 days")
    later()
    laptop.edit("14 days", data="7 days")

    assert len(sync().received.conflicts) == 1
    assert laptop.conflicts() == ann.conflicts() == [("7 days", "30 days")]
    assert (ann["7 days"]["author"], ann["7 days"]["rewritten_by"]) == ("bob", "ann")
    assert (ann["30 days"]["author"], ann["30 days"].get("rewritten_by")) == ("bob", None)

    bob.call("resolve", id=bob.id("30 days"), other_id=bob.id("7 days"))
    sync()
    assert laptop.conflicts() == []
    assert laptop.current_texts() == ["30 days"]


def test_of_opposite_resolutions_the_later_holds(laptop, ann, sync):
    laptop.put("first")
    sync()
    for ours, theirs, earlier, latest in (("a", "b", laptop, ann), ("c", "d", ann, laptop)):
        (text,) = laptop.current_texts()
        laptop.edit(text, data=ours)
        ann.edit(text, data=theirs)
        sync()
        earlier.call("resolve", id=earlier.id(ours), other_id=earlier.id(theirs))
        later()
        latest.call("resolve", id=latest.id(theirs), other_id=latest.id(ours))
        sync()
        assert laptop.current_texts() == ann.current_texts() == [theirs]
        assert laptop.edges() == ann.edges()


def test_changes_to_different_parts_are_no_conflict(laptop, ann, sync):
    laptop.put("text", tags=["old", "kept"], metadata={"gone": 1})
    laptop.put("target")
    laptop.relate("text", "target", "was")
    sync()
    laptop.edit("text", tags=["kept", "ours"], metadata={"ours": 1}, pinned=True)
    laptop.relate("text", "target", "was", remove=True)
    ann.relate("text", "target", "is")
    ann.edit("text", data="new", tags=["old", "kept", "theirs"], metadata={"gone": 1, "theirs": 1})
    sync()
    for place in (laptop, ann):
        assert sorted(place["new"]["tags"]) == ["kept", "ours", "theirs"]
        assert place["new"]["metadata"] == {"ours": 1, "theirs": 1}
        assert place["new"]["pinned"]
        assert place.edges() == {("new", "is", "target")}
        assert place.texts() == ["new", "target"]


def test_an_edit_outlives_a_deletion_that_had_not_seen_it(laptop, ann, sync):
    for text in ("edited", "pinned", "undone"):
        laptop.put(text)
    sync()
    laptop.edit("edited", data="edited again")
    laptop.edit("pinned", pinned=True)
    later()
    for record in ann.records():
        ann.call("delete", id=record["id"])
    undone = laptop.id("undone")
    sync()
    assert laptop.texts() == ann.texts() == ["edited again"]
    laptop.call("undo", id=undone)
    sync()
    assert ann.texts() == ["edited again", "undone"]


def test_a_key_made_on_both_sides_stays_with_the_older_memory(laptop, ann, bob, sync):
    bob.put("same", key="agreed")
    bob.put("theirs", key="disputed")
    later()
    laptop.put("same", key="agreed", pinned=True, tags=["ours"])
    laptop.put("ours", key="disputed")
    sync()
    for place in (laptop, ann):
        assert place.texts() == ["ours", "same", "theirs"]
        assert place.conflicts() == [("theirs", "ours")]
        assert place.client.get(key="disputed").data == "theirs"
        agreed = place.client.get(key="agreed")
        assert (agreed.author, agreed.pinned, list(agreed.tags)) == ("bob", True, ["ours"])


def test_a_conflict_in_another_collection_is_listed_and_resolved_there(laptop, ann, sync):
    where = {"collection": "papers"}
    laptop.put("draft", key="p", **where)
    sync()
    laptop.put("ours", key="p", **where)
    later()
    ann.put("theirs", key="p", **where)
    sync()
    assert laptop.conflicts(**where) == ann.conflicts(**where) == [("theirs", "ours")]
    (pair,) = laptop.call("conflicts", **where)["conflicts"]
    laptop.call("resolve", id=pair["a"], other_id=pair["b"], **where)
    sync()
    assert ann.conflicts(**where) == []


def test_an_erasure_wins_and_does_not_return_through_a_third(laptop, ann, desktop, link, sync):
    laptop.put("the secret zq1")
    ring = [sync, link(desktop, ann).sync, link(desktop, laptop).sync]
    for each in ring:
        each()
    desktop.edit("the secret zq1", data="the secret zq1, edited")
    ann.edit("the secret zq1", data="the secret zq1, crossed")
    ring[1]()
    laptop.call("erase", id=laptop.id("the secret zq1"))
    for each in (*reversed(ring), *ring):
        each()
    for place in (laptop, ann, desktop):
        assert place.versions() == []
        assert files_holding(place.server.data_dir, b"the secret zq1") == []


def test_a_server_that_heard_of_an_erasure_never_takes_the_memory(laptop, ann, desktop, link, sync):
    laptop.put("secret")
    link(desktop, laptop).sync()
    laptop.call("erase", id=laptop.id("secret"))
    sync()
    assert not link(desktop, ann).sync().sent.counts
    assert ann.versions() == desktop.versions() == []


def test_erasing_a_note_spares_the_other_notes_of_its_turn(laptop, ann, sync):
    person = person_at(laptop)
    person.say(
        "these tests need no server, and please keep the logs short", ("assistant", "I will.")
    )
    person.distil(add(), add("Keep the logs short.", "please keep the logs short"))
    sync()
    laptop.call("erase", id=laptop.id(RULE))
    sync()
    assert laptop.texts(type="procedural") + laptop.texts(type="semantic") == [
        "Keep the logs short."
    ]
    assert ann.texts() == laptop.texts()


def test_an_erasure_that_is_not_allowed_only_deletes(laptop, bob, root, sync):
    memory_id = bob.put("bob's")
    sync()
    laptop.call("erase", id=laptop.id("bob's"))
    ((server, reason),) = sync().refused
    assert (server, bob.texts()) == ("team", [])
    assert "only its author or an admin may erase it" in reason

    bob.call("undo", id=memory_id)
    assert sync().refused
    assert (bob.texts(), laptop.versions()) == (["bob's"], [])
    root.call("erase", id=memory_id)
    assert not sync().refused


def test_a_teammates_erasure_takes_nothing_of_ours_by_way_of_the_laptop(laptop, ann, bob, sync):
    laptop.put("ours")
    laptop.put("made from theirs")
    bob.put("theirs")
    sync()
    bob.relate("ours", "theirs", "derived_from")
    laptop.relate("made from theirs", "theirs", "derived_from")
    sync()
    bob.call("erase", id=bob.id("theirs"))
    sync()
    assert laptop.texts() == ann.texts() == ["made from theirs", "ours"]


def test_a_plain_token_speaks_only_for_its_user(laptop, ann, root, link, namespace):
    support = [{"user": user, "session": user, "time": 1} for user in ("", "bob")]
    note = {"note": {"people": ["", "bob"], "support": support}}
    content = {"type": "semantic", "data": "claimed", "author": "bob", "created": 5}
    steps = [{"content": content | {"metadata": note, "rewritten_by": "cy"}, "editor": "bob"}]
    laptop.call("ingest", items=[{"origin": "o", "steps": steps}])
    link(laptop, ann).sync()
    record = ann["claimed"]
    assert (record["author"], record["editor"], record.get("rewritten_by")) == ("ann", "ann", None)
    assert record["metadata"]["note"] == {
        "people": ["ann"],
        "support": [{"user": "ann", "session": "", "time": 1}],
    }
    by_admin = Place(root.server, f"{namespace}-admin", "root")
    link(laptop, by_admin).sync()
    assert (by_admin["claimed"]["author"], by_admin["claimed"]["rewritten_by"]) == ("bob", "cy")


def test_private_memories_go_only_to_their_authors_account(laptop, desktop, ann, bob, root, link):
    laptop.put("ann's", visibility="private")
    bob.put("bob's", visibility="private")
    link(laptop, ann).sync()
    assert (laptop.texts(), bob.texts()) == (["ann's"], ["bob's"])
    assert ann["ann's"]["author"] == "ann"
    link(desktop, root).sync()  # an admin could read both
    assert desktop.versions() == []

    elsewhere = Place(bob.server, f"{bob.namespace}-other", "bob")
    assert link(ann, elsewhere).sync().leaves_private
    assert elsewhere.versions() == []


def test_a_memory_that_turns_private_leaves_others_laptops_until_shared(laptop, ann, bob, sync):
    bob.put("bob's")
    laptop.put("ours")
    sync()
    laptop.edit("bob's", tags=["unsent"])
    bob.edit("bob's", visibility="private", data="only for bob")
    assert sync().received.counts == {"withdrawn": 1}
    assert laptop.texts() == ["ours"]
    assert "only for bob" not in str(laptop.versions())
    assert bob["only for bob"]["tags"] == []

    bob.relate("ours", "only for bob", "cites")
    sync()
    bob.edit("only for bob", visibility="shared", data="for all")
    assert not sync().refused
    assert laptop["for all"]["tags"] == ann["for all"]["tags"] == ["unsent"]
    assert laptop.edges() == {("ours", "cites", "for all")}


def test_an_edit_made_before_a_memory_was_withdrawn_is_kept(laptop, ann, bob, sync):
    bob.put("bob's")
    sync()
    laptop.edit("bob's", data="ann's edit")
    later()
    bob.edit("bob's", visibility="private")
    assert sync().received.kept == [laptop.id("ann's edit")]
    assert (ann["ann's edit"]["visibility"], bob.texts()) == ("private", ["bob's"])
    bob.edit("bob's", visibility="shared", data="bob's edit")
    sync()
    assert laptop.conflicts() == ann.conflicts() == [("bob's edit", "ann's edit")]


def test_sharing_does_not_publish_a_private_edit_that_it_crossed(laptop, ann, bob, sync):
    laptop.put("draft", visibility="private")
    sync()
    laptop.edit("draft", data="secret")
    later()
    ann.edit("draft", visibility="shared")
    sync()
    assert (ann.texts(), bob.texts()) == (["secret"], [])


def test_a_laptop_cannot_hide_a_teammates_memory(laptop, ann, bob, sync):
    bob.put("bob's")
    sync()
    laptop.edit("bob's", visibility="private")
    ((_, reason),) = sync().refused
    assert "only the author or an admin may change it" in reason
    assert ann["bob's"]["visibility"] == "shared"


def test_an_admin_who_hides_a_memory_leaves_it_to_its_author(laptop, bob, root, link):
    bob.put("bob's")
    sync = link(laptop, root).sync
    sync()
    laptop.edit("bob's", visibility="private")
    sync()
    assert bob["bob's"]["visibility"] == "private"
    bob.edit("bob's", visibility="shared", data="for all")
    sync()
    assert laptop["for all"]["visibility"] == "shared"


def test_an_episode_fades_only_where_it_was_written(laptop, ann, sync):
    content = {"type": "episodic", "data": "a passing remark", "created": 1}
    laptop.call("ingest", items=[{"origin": "o", "steps": [{"content": content, "time": 1}]}])
    sync()
    assert fades_at(Memory(type="MEMORY_TYPE_EPISODIC", data="x", synced=True)) is None
    assert ann["a passing remark"]["synced"]
    assert laptop.call("curate")["counts"] == {"archived": 1}
    sync()
    assert (ann.texts(), ann.texts(collection="_archive")) == ([], ["a passing remark"])


def test_a_session_is_distilled_once_and_support_adds_up(laptop, ann, bob, sync):
    person_at(laptop).note()
    sync()
    assert ann[RULE]["metadata"]["note"]["people"] == ["ann"]
    assert ann.edges() == laptop.edges() != set()
    assert bob.texts() == [RULE]
    assert ann.call("distil_status")["waiting"] == 0

    for place in (laptop, bob):
        person = person_at(place)
        person.say("as I said, these tests need no server", ("assistant", "Understood, no server."))
        person.distil(add())
    sync()
    for place, own_name in ((laptop, ""), (ann, "ann")):
        note = place[RULE]["metadata"]["note"]
        assert (note["sessions"], set(note["people"])) == (3, {own_name, "bob"})
        assert sorted(each["user"] for each in note["support"]) == [own_name, own_name, "bob"]

    laptop.call("delete", id=laptop.id(RULE))
    sync()
    assert not [text for text in bob.current_texts() if "need no server" in text]


def test_both_servers_curate_to_the_same_end(laptop, ann, sync):
    laptop.put("Use Redis for the job queue")
    laptop.put("The deploy script is in tools/deploy.sh")
    later()
    ann.put("For the job queue, drop Redis and use SQS")
    ann.put("FYI the deploy script is in tools/deploy.sh")
    turns = [f"step {number} of the plan is done" for number in range(5)]
    person_at(laptop).say(*turns, time=round(time.time() - 3600) * 1000)
    for _ in range(2):
        sync()
        for place in (laptop, ann):
            place.call("curate")
    sync()
    notes = ["For the job queue, drop Redis and use SQS", "The deploy script is in tools/deploy.sh"]
    for place in (laptop, ann):
        current = [each for each in place.records(type="semantic") if "ended_at" not in each]
        assert sorted(each["data"] for each in current) == notes
        everything = place.records() + place.records(collection="_archive")
        assert sum("derived_by" in each for each in everything) == 1
        assert place.call("curate")["counts"] == {}
    assert laptop.texts() == ann.texts()


def test_a_renewal_outlives_the_expiry_that_it_crossed(laptop, ann, sync):
    laptop.put("held", key="k", ttl_ms=3_600_000)
    sync()
    ann.put("held", key="k", ttl_ms=1)
    eventually(lambda: ann.call("count", deleted=True)["count"])
    later()
    laptop.put("held", key="k", ttl_ms=7_200_000)
    sync()
    assert laptop.texts() == ann.texts() == ["held"]


def test_large_memories_and_edges_to_later_pages_all_arrive(laptop, ann, sync):
    records = [{"type": "semantic", "data": f"{number}"} for number in range(250)]
    laptop.call("insert", records=records)
    for letter in "abc":
        laptop.put(letter * 700_000, indexed_text="")
    laptop.relate("0", "249", "cites")
    sync()
    assert ann.texts() == laptop.texts()
    assert ann.edges() == {("0", "cites", "249")}
