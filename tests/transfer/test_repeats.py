"""Importing again: the source is followed, and what people did here is kept."""

import pytest

from loredb_agent.state import digest
from loredb_client import Client
from tests.support import git
from tests.transfer.running import commit, counts, current, reasons, write


def test_a_removed_or_untracked_file_ends_and_can_come_back(run, client, repo):
    commit(repo, {"docs/old.md": "Old.", "docs/own.md": "Own.", "pinned.md": "Pinned."})
    run("import", repo)
    first = current(client)
    client.update(first["Pinned."].id, pinned=True)
    git(repo, "rm", "docs/old.md", "pinned.md")
    git(repo, "rm", "--cached", "docs/own.md")
    git(repo, "commit", "-m", "wip")
    reply = run("import", repo, token="bob", rehearsed=True)
    assert reasons(reply, "retired") == {"its file is gone": 2}
    assert list(current(client)) == ["Pinned."]
    assert "retired" not in counts(run("import", repo))

    commit(repo, {"docs/old.md": "Old."})
    assert counts(run("import", repo))["changed"] == 2
    assert current(client)["Old."].id == first["Old."].id


def test_a_document_of_another_branch_is_not_retired(run, client, repo):
    commit(repo, {"a.md": "On both."})
    git(repo, "checkout", "-b", "feature")
    commit(repo, {"b.md": "On the branch."})
    run("import", repo)
    git(repo, "checkout", "-")
    commit(repo, {"a.md": "Edited."})
    run("import", repo)
    assert set(current(client)) == {"Edited.", "On the branch."}


def test_what_people_set_is_kept_when_the_text_changes(run, client, tmp_path):
    write(
        tmp_path, {"a.md": "---\ntags: [old, unwanted]\n---\n# Deploy\nFridays.\n# Test\nPytest."}
    )
    run("import", "a.md")
    deploy, test = current(client).values()
    client.update(deploy.id, pinned=True, tags=["old", "mine"], importance=0.9)
    client.update(test.id, "Test\nPytest, with -x.")
    assert counts(run("import", "a.md")) == {"unchanged": 2}

    write(tmp_path, {"a.md": "---\ntags: [new, unwanted]\n---\n# Deploy\nMondays.\n# Test\nNose."})
    reply = run("import", "a.md", rehearsed=True)
    assert counts(reply) == {"changed": 1, "skipped": 1}
    assert reasons(reply, "skipped") == {"its text has been edited here": 1}
    now = client.get(deploy.id)
    assert (now.data, now.pinned, now.importance) == ("Deploy\nMondays.", True, 0.9)
    assert now.tags == ["mine", "new"]
    assert client.get(test.id).data == "Test\nPytest, with -x."

    write(tmp_path, {"a.md": "Something else."})
    assert counts(run("import", "a.md")) == {"added": 1}  # neither is retired


def test_a_renamed_file_or_heading_keeps_its_memory(run, client, tmp_path):
    write(
        tmp_path, {"notes/a.md": "# Ops\n## Deploy\nFridays.\n## Test\nPytest.", "notes/b.md": "B."}
    )
    run("import", "notes")
    ids = [each.id for each in current(client).values()][:2]
    (tmp_path / "notes/b.md").unlink()
    (tmp_path / "notes/a.md").rename(tmp_path / "notes/ops.md")
    assert counts(run("import", "notes", rehearsed=True)) == {"changed": 2, "retired": 1}
    write(tmp_path, {"notes/ops.md": "# Running it\n## Deploy\nFridays.\n## Test\nPytest."})
    assert counts(run("import", "notes")) == {"changed": 2}
    found = current(client)
    assert [(each.id, each.source) for each in found.values()] == [(n, "ops.md") for n in ids]
    assert "Running it › Test\nPytest." in found


@pytest.mark.parametrize("removal", ["erase", "delete"])
def test_a_removed_text_never_comes_back_and_a_new_one_does(run, client, tmp_path, removal):
    def imported(text):
        write(tmp_path, {"a.md": f"# Access\n{text}"})
        return counts(run("import", "a.md"))

    imported("Log in with tulip-42.")
    (memory,) = current(client).values()
    client.call(removal, id=memory.id)
    assert imported("Log in with tulip-42.") == {"unchanged": 1}
    assert imported("Log in through the vault.") == {"added": 1}
    assert imported("Log in with tulip-42.") == {"skipped": 1}
    assert list(current(client)) == ["Access\nLog in through the vault."]


def test_a_private_import_leaves_no_shared_copy(run, client, repo):
    commit(repo, {"a.md": "Salaries are reviewed in May."})
    run("import", repo / "a.md", token="ann")
    (memory,) = current(client).values()
    refused = run("import", repo / "a.md", "--private", token="bob")
    assert f"memory #{memory.id} is shared already" in refused["faults"][0]
    assert counts(run("import", repo / "a.md", "--private", token="ann")) == {"changed": 1}
    commit(repo, {"a.md": "Salaries are reviewed in June."})
    assert counts(run("import", repo / "a.md", token="ann")) == {"changed": 1}
    assert [(each.id, each.visibility) for each in client.search()] == [(memory.id, "private")]


def test_a_row_replaces_no_pinned_memory_and_no_teammates(run, team, project, client, tmp_path):
    ann, bob = (Client(port=team.port, token=name, namespace=project) for name in ("ann", "bob"))
    pinned = ann.remember("Deploy from main.", key="deploy", pinned=True)
    own_pinned = bob.remember("Mine, pinned.", key="pinned", pinned=True)
    own = bob.remember("Mine.", key="own", tags=["kept"])
    write(tmp_path, {"ann.csv": "key,text\nqueue,Use SQS."})
    run("import", "ann.csv", token="ann")
    rows = "key,text\ndeploy,Deploy from any branch.\npinned,No.\nqueue,Use Redis.\nown,Mine now."
    write(tmp_path, {"bob.csv": rows})
    reply = run("import", "bob.csv", token="bob", rehearsed=True)
    assert counts(reply) == {"changed": 1, "refused": 3}
    assert reply["faults"][:2] == [
        f"bob.csv:2: memory #{pinned.id} has this key, and is pinned",
        f"bob.csv:3: memory #{own_pinned.id} has this key, and is pinned",
    ]
    assert set(current(client)) == {"Deploy from main.", "Mine, pinned.", "Use SQS.", "Mine now."}
    assert client.get(own.id).tags == ["kept"]


def test_a_tables_edits_and_deletions_are_followed_unless_a_row_is_refused(run, client, tmp_path):
    write(tmp_path, {"a.csv": "key,text\nk,One\n,Two\n,Three\n,Moves\n", "b.csv": "text\nOther\n"})
    run("import", "a.csv", "b.csv")
    write(tmp_path, {"a.csv": "key,text\nk,Eins\n,Two,oops\n"})
    assert counts(run("import", "a.csv")) == {"changed": 1, "refused": 1}
    write(tmp_path, {"a.csv": "key,text\nk,Eins\n,Zwei\n", "b.csv": "text\nOther\nMoves\n"})
    assert counts(run("import", "a.csv", "b.csv", rehearsed=True))["retired"] == 2
    assert set(current(client)) == {"Eins", "Zwei", "Other", "Moves"}


def test_what_the_first_release_imported_is_taken_over(run, client, repo):
    """The items are as 0.1.0 sent them, with its origins and without `mirror`."""

    def as_before(name, title, body):
        metadata = {"document": digest(name, False)[:16], "checkout_time": 1}
        content = {
            "type": "semantic",
            "data": f"{title}\n{body}",
            "source": name,
            "importance": 0.45,
        }
        item = {
            "origin": f"{name}#{digest(title, 1)}",
            "fingerprint": digest(content["data"], None),
            "steps": [{"content": content | {"metadata": metadata}}],
        }
        return client.call("ingest", items=[item])["results"][0]["id"]

    commit(repo, {"gone.md": "# Gone\nYes."})
    (repo / "gone.md").unlink()
    commit(repo, {"a.md": "# Pinned\nNew.\n# Edited\nSame.\n# Erased\nSecret."})
    pinned = as_before("a.md", "Pinned", "Old.")
    client.update(pinned, pinned=True)
    client.update(as_before("a.md", "Edited", "Same."), "Edited\nBy hand.")
    client.call("erase", id=as_before("a.md", "Erased", "Secret."))
    as_before("a.md", "Dropped", "Yes.")
    as_before("gone.md", "Gone", "Yes.")
    assert counts(run("import", repo, rehearsed=True))["retired"] == 2
    found = current(client)
    assert set(found) == {"Pinned\nNew.", "Edited\nBy hand."}
    assert (found["Pinned\nNew."].id, found["Pinned\nNew."].pinned) == (pinned, True)
    assert counts(run("import", repo)) == {"unchanged": 3, "skipped": 2}


def test_an_erased_text_stays_out_wherever_it_moves_in_its_file(run, client, tmp_path):
    secret = "Log in with tulip-42.\n\nThen ask for the pager."
    filler = "Some other words. " * 64  # so that a cut falls between the two lines
    write(tmp_path, {"notes/a.md": f"# Access\n{secret}", "notes/a.csv": "text\nUse daisy-17."})
    run("import", "notes")
    for memory in client.search():
        client.call("erase", id=memory.id)
    write(tmp_path, {"notes/a.csv": "text,owner\nUse daisy-17.,ops"})
    for text in (
        f"# Signing in\n{secret}",
        f"---\nstatus: deprecated\n---\n# Access\nNew.\n# Access\n{secret}",
        f"# Access\n{filler}\n\n{secret}",
    ):
        write(tmp_path, {"notes/a.md": text})
        assert "its text was deleted or erased here" in reasons(run("import", "notes"), "skipped")
        assert not [
            each for each in client.search() if "tulip" in each.data or "daisy" in each.data
        ]
    write(tmp_path, {"notes/a.md": "# Access\nUse the vault.\n\nThen ask for the pager."})
    run("import", "notes")
    assert list(current(client)) == ["Access\nUse the vault.\nThen ask for the pager."]


def test_a_pin_stays_with_its_text(run, client, tmp_path):
    write(tmp_path, {"a.md": "# Note\nAlpha"})
    run("import", "a.md")
    client.update(client.search()[0].id, pinned=True)
    write(tmp_path, {"a.md": "# Note\nZero\n# Note\nAlpha"})
    assert counts(run("import", "a.md")) == {"added": 1, "unchanged": 1}
    (tmp_path / "a.md").unlink()
    write(tmp_path, {"b.md": "# Note\nZero\n# Hint\nAlpha"})
    assert counts(run("import", "b.md")) == {"changed": 2}
    write(tmp_path, {"b.md": "# Note\nZero\n# Hint\nBeta"})
    run("import", "b.md")
    pins = {text: each.pinned for text, each in current(client).items()}
    assert pins == {"Hint\nBeta": True, "Note\nZero": False}


def test_all_of_a_private_file_stays_private(run, stored, client, tmp_path):
    files = {"a.csv": "text\nOne", "a.md": "# A\nOne"}
    write(tmp_path, files | {".notes/own.csv": "text\nIn a hidden folder"})
    run("import", *files, "--private")
    write(tmp_path, {"a.csv": "text\nTwo", "a.md": "# A\nOne\n# B\nTwo"})
    assert counts(run("import", *files, ".notes", rehearsed=True))["added"] == 3
    assert stored("bob") == []


def test_a_hosts_worktree_is_the_teams_repository(run, stored, repo):
    commit(repo, {"a.md": "For the team."})
    run("import", repo)
    git(repo, "worktree", "add", ".claude/worktrees/w")
    assert counts(run("import", repo / ".claude/worktrees/w"))["unchanged"] == 1
    assert stored("bob") == ["For the team."]


def test_a_side_branch_undoes_nothing_and_never_locks_main_out(run, client, repo, monkeypatch):
    def commit_in(year, files):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        commit(repo, files)

    git(repo, "checkout", "-b", "main")
    commit_in(2020, {"a.md": "# One\nOld."})
    git(repo, "branch", "side")
    commit_in(2021, {"a.md": "# One\nOld.\n# Two\nNew."})
    run("import", repo)
    git(repo, "checkout", "side")
    commit_in(2022, {"code.py": ""})
    assert "pull first" in run("import", repo)["faults"][0]
    assert set(current(client)) == {"One\nOld.", "Two\nNew."}

    commit_in(2023, {"a.md": "# One\nOn the side."})
    assert run("import", repo)["ok"]
    git(repo, "checkout", "main")
    assert run("import", repo)["ok"]
    assert set(current(client)) == {"One\nOld.", "Two\nNew."}


def test_a_shallow_clone_retires_and_an_untracked_file_is_not_gone(run, client, repo, tmp_path):
    commit(repo, {"a.md": "Stays.", "b.md": "Goes."})
    write(repo, {"draft.md": "A draft."})
    run("import", repo / "draft.md")
    assert "retired" not in counts(run("import", repo))
    git(repo, "rm", "b.md")
    git(repo, "commit", "-m", "wip")
    git(repo, "remote", "add", "origin", "https://example.com/acme/shop")
    git(tmp_path, "clone", "--depth", "1", f"file://{repo}", "shallow")
    git(tmp_path / "shallow", "remote", "set-url", "origin", "https://example.com/acme/shop")
    write(repo, {"a.md": "Stays, edited."})
    run("import", repo / "a.md")  # which records the repository's name
    run("import", "shallow")
    assert set(current(client)) == {"Stays.", "A draft."}


def test_a_renamed_private_file_is_still_private(run, stored, tmp_path):
    write(tmp_path, {"a.csv": "text\nOne", "a.md": "# A\nOne"})
    run("import", "a.csv", "a.md", "--private")
    for name in ("a.csv", "a.md"):
        (tmp_path / name).unlink()
    write(tmp_path, {"b.csv": "text\nOne\nTwo", "b.md": "# A\nOne\n# B\nTwo"})
    assert counts(run("import", "b.csv", "b.md"))["added"] == 2
    assert stored("bob") == []


def test_an_erased_text_stays_out_of_another_file_unless_it_is_a_mere_word(run, client, tmp_path):
    write(tmp_path, {"a.md": "# Login\nLog in with tulip-fortytwo.\n# Status\nOpen"})
    run("import", "a.md")
    for memory in client.search():
        client.call("erase", id=memory.id)
    write(tmp_path, {"b.md": "# Access\nLog in with tulip-fortytwo.\n# Status\nOpen"})
    assert counts(run("import", "b.md")) == {"added": 1, "skipped": 1}
    assert list(current(client)) == ["Status\nOpen"]


def test_a_clone_that_has_not_pulled_undoes_nothing(run, client, repo, tmp_path, monkeypatch):
    commit(repo, {"a.md": "Tuesdays.", "a.csv": "key,text\nport,80"})
    git(tmp_path, "clone", repo, "stale")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2080-01-01T00:00:00Z")
    commit(repo, {"a.md": "Fridays.", "a.csv": "key,text\nport,443\nhost,db"})
    run("import", repo, "--include", "*.csv", token="ann")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2081-01-01T00:00:00Z")
    commit(tmp_path / "stale", {"code.py": ""})
    assert counts(run("import", "stale", "--include", "*.csv", token="bob"))["refused"] == 2
    assert set(current(client)) == {"Fridays.", "443", "db"}


def test_a_private_import_leaves_a_teammates_shared_one_alone(run, repo):
    commit(repo, {"a.md": "For both."})
    run("import", repo / "a.md", "--private", token="ann")
    run("import", repo / "a.md", token="bob")
    assert counts(run("import", repo / "a.md", token="ann")) == {"unchanged": 1}
