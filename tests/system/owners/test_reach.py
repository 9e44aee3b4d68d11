"""What goes along with an erasure, or a memory made private, is no teammate's to decide."""

import json

import pytest

from tests.support import Wire, files_holding

SAME = "The zqtwin queue is drained every night."


@pytest.mark.parametrize("kind", ["precedes", "derived_from"])
def test_a_teammates_edge_does_not_widen_an_erasure(ann, bob, kind):
    important, scratch = ann.put("important"), ann.put("scratch")
    bob.ok("relate", from_id=important, to_id=scratch, kind=kind)
    assert ann.get(important)["relationships"] == [
        {"from_id": important, "to_id": scratch, "kind": kind}
    ]
    assert ann.ok("erase", id=scratch, dry_run=True)["ids"] == [scratch]
    ann.ok("relate", from_id=important, to_id=scratch, kind=kind)
    assert ann.ok("erase", id=scratch)["ids"] == [scratch, important]


def test_nor_does_an_edge_that_a_teammate_removes(ann, bob):
    digest, one, other = ann.put_many([{}] * 3)
    for source in (one, other):
        ann.ok("relate", from_id=digest, to_id=source, kind="derived_from")
    bob.ok("relate", from_id=digest, to_id=other, kind="derived_from", remove=True)
    assert ann.ok("erase", id=one)["ids"] == [one]


def test_a_teammates_edge_shields_nothing_from_one(ann, bob):
    memory = ann.put("first", key="k", occurred_at=1)
    ann.put("second", key="k", occurred_at=2)
    (earlier,) = set(ann.ids()) - {memory}
    bob.ok("relate", from_id=earlier, to_id=bob.put("bob's"), kind="precedes")
    assert ann.ok("erase", id=memory)["ids"] == [memory, earlier]


@pytest.mark.parametrize("how", [("erase", {}), ("update", {"visibility": "private"})])
def test_a_teammate_cannot_tie_a_summary_to_their_own_memory(ann, bob, how):
    reply = ("assistant", "The exporter reads its limits before it opens any file.")
    ann.say("Where are the limits read?", reply, "And in the tests?", reply, time=1_700_000_000_000)
    ann.distil()
    (summary,) = (each["id"] for each in ann.ok("curate")["actions"])
    ann.ok("update", id=summary, visibility="shared")
    bobs = bob.put("bob's")
    bob.ok("relate", from_id=summary, to_id=bobs, kind="derived_from")
    bob.ok(how[0], id=bobs, **how[1])
    assert ann.get(summary)["author"] == "ann"


def merged_twin(ann, bob):
    ann.put_many([{"data": SAME}] * 2)
    bob.ok("curate")


def consolidated_twin(ann, bob):
    ann.put_many([{"data": SAME, "embedding": [1, 0, 0, 0]}] * 2)
    bob.ok("consolidate")


def corrected_episode(ann, _):
    old, new = ann.put_many([{"data": SAME, "type": "episodic"}] * 2)
    ann.ok("relate", from_id=new, to_id=old, kind="supersedes")
    ann.ok("delete", id=old)


@pytest.mark.parametrize("make_twins", [merged_twin, consolidated_twin, corrected_episode])
def test_a_twin_is_hidden_and_erased_with_the_memory(team, ann, bob, make_twins):
    def bob_reads_it():
        pages = [bob.ok("export", history=True, collection=name) for name in ("", "_archive")]
        return "zqtwin" in json.dumps(pages)

    make_twins(ann, bob)
    (survivor,) = ann.ids()
    assert bob_reads_it()
    ann.ok("update", id=survivor, visibility="private")
    assert not bob_reads_it()
    assert ann.ok("erase", id=survivor)["derived"] == 1
    assert files_holding(team.data_dir, b"zqtwin") == []


def test_a_writers_purge_is_no_news_to_the_hooks_of_others(ann, bob, root):
    bob.put("bob's")
    bob.ok("purge")
    assert ["purged_age_ms" in each.ok("erasures") for each in (ann, bob)] == [False, True]
    bob.put("bob's")
    root.ok("purge")
    assert "purged_age_ms" in ann.ok("erasures")


def test_no_teammate_puts_a_deletion_beyond_undo_by_filling_the_history(launch):
    server = launch("--auth-token", "root", "--tenant-max-bytes", 10_000)
    root = Wire(server.port, token="root")
    ann, bob = (Wire(server.port, token=root.ok("token_add", namespace="a")["token"]) for _ in "ab")
    anns = ann.put("ann's")
    for _ in range(2):
        bob.ok("delete", id=(bobs := bob.put("x" * 6000)))
    bob.ok("delete", id=anns)
    assert bob.code("undo", id=bobs) == "QUOTA_EXCEEDED"
    assert ann.ok("undo", id=anns)["record"]["data"] == "ann's"
