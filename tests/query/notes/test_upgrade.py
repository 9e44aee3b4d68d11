"""What release 0.1.0 captured stays searchable, and is injected only if a person stands by it."""

import tarfile

import pytest

from bench.harness.deployment import Deployment
from bench.harness.host import HostSession
from tests.frozen.recording import RELEASES, SETTINGS
from tests.older import GUESS, imported
from tests.query.notes.people import CORRECTION, Person, add
from tests.support import assistant, user

CAPTURED = "From now on, always lint before you commit."


def captured(person, number, **fields):
    """Store a fact as that release's capture did."""
    shape = GUESS | {"session_id": "old", "key": str(number)}
    return imported(person, f"Guess number {number}", **shape | fields)


def test_its_own_data_is_redone_and_that_can_be_undone(tmp_path):
    with tarfile.open(min(RELEASES) / "plain.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    with Deployment(tmp_path, "serve", **SETTINGS, embedder="none").running() as server:
        web = Person(server.port, token="web")
        assert "lint" not in web.ok("briefing")["context"] + str(web.ok("wiki"))
        assert "Orders live in Postgres 16" in web.notes()
        (fact,) = web.ids(query="lint", type="semantic")

        task = web.task()
        assert f"USER: {CAPTURED}" in task["text"]
        reply = web.answer(task, add("Lint before each commit.", "always lint before"))
        assert reply["retired"] == [fact] and "Lint before each commit." in web.notes()
        assert fact not in web.ids("recall", query="lint")
        web.ok("undo", id=fact)
        assert fact in web.ids("recall", query="lint")


def test_a_fact_that_a_person_stands_by_is_a_note_and_is_not_retired(ann):
    plain, pinned, edited, helpful, weighed = (captured(ann, number) for number in range(5))
    shared = captured(ann, 5, visibility="private")
    ann.ok("relate", from_id=pinned, to_id=plain, kind="conflicts")
    ann.ok("update", id=pinned, pinned=True)
    ann.ok("update", id=edited, data="An edited guess")
    ann.ok("update", id=edited, tags=["later"])
    ann.ok("feedback", id=helpful, helpful=True)
    ann.ok("update", id=weighed, importance=0.9)
    ann.ok("update", id=shared, visibility="shared")
    briefing = ann.ok("briefing")
    assert {record["id"] for record in briefing["records"]} == {pinned, edited, helpful, shared}
    assert "contradict" not in briefing["context"] + ann.recalled("guess")
    assert ann.ok("conflicts")["total"] == 0

    ann.say("Port the exporter.", session="old")
    assert ann.distil()["retired"] == [plain, weighed]


@pytest.mark.parametrize(
    ("its_fact", "asked", "expected"),
    [("shared", "shared", "shared"), ("shared", None, "private"), ("private", "shared", "private")],
)
def test_an_old_session_is_shared_only_on_its_authors_word(ann, its_fact, asked, expected):
    ann.put(f"user: {CORRECTION}", type="episodic", session_id="old", visibility="private")
    captured(ann, 1, visibility=its_fact)
    assert ann.distil(add(), visibility=asked)["added"][0]["visibility"] == expected


def test_a_user_with_sessions_is_told_once_and_nothing_is_spent(team, namespace, tmp_path, ann):
    def start(**settings):
        usual = {"port": team.port, "token": "ann", "namespace": namespace}
        return HostSession(tmp_path, **usual | settings)

    spent = ann.ok("distil_status")["spent_today_tokens"]
    first = start()
    assert "systemMessage" not in first.fire("SessionStart")
    first.converse(user("Port the exporter."), assistant("The exporter is ported."))
    first.fire("SessionEnd")
    assert "systemMessage" not in start(distil="off").fire("SessionStart")
    assert "loredb distil" in start().fire("SessionStart")["systemMessage"]
    assert "systemMessage" not in start().fire("SessionStart")
    status = ann.ok("distil_status")
    assert (status["waiting"], status["spent_today_tokens"]) == (1, spent)
