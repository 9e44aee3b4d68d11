"""Memories that cite files, as the hook shows them while the code moves on."""

import os

import pytest

from bench.harness.host import HostSession
from tests.support import Wire, git, user

DECISION = "We decided that src/pool.py must never open more than two connections."


@pytest.fixture
def repo(tmp_path):
    git(repo := tmp_path / "repo", "init", "-b", "main")
    (repo / "src").mkdir()
    (repo / "src/pool.py").write_text("".join(f"line {n}\n" for n in range(20)))
    git(repo, "add", ".")
    git(repo, "commit", "-m", "start")
    return repo


@pytest.fixture
def session(team, project, repo, tmp_path):
    return lambda: HostSession(
        tmp_path / "home", repo, port=team.port, token="bob", namespace=project
    )


def marks(session):
    (note,) = (
        line
        for line in session().context("SessionStart").split("\n")
        if line.endswith(DECISION) and "user:" not in line
    )
    return note.partition("] ")[2].removesuffix(DECISION).strip("() ")


def read(host, path):
    return host.context("PostToolUse", tool_name="Read", tool_input={"file_path": str(path)})


def test_changes_renames_and_removals_are_marked(session, repo):
    session().converse(user(DECISION))
    assert marks(session) == ""
    assert DECISION in read(host := session(), repo / "src/pool.py")
    assert read(host, repo / "src/pool.py") == ""
    git(repo, "mv", "src/pool.py", "src/db.py")
    git(repo, "commit", "-m", "rename")
    assert marks(session) == "src/pool.py: now src/db.py"
    assert DECISION in read(session(), repo / "src/db.py")
    with (repo / "src/db.py").open("a") as file:
        file.write("more\n")
    assert marks(session) == "src/pool.py: now src/db.py, this file has changed since"
    (repo / "src/db.py").unlink()
    assert marks(session) == "src/pool.py: file is gone"


@pytest.mark.parametrize("merge", ["--no-ff", "--squash"])
def test_a_branch_is_unmerged_until_it_is_merged(session, repo, merge):
    git(repo, "switch", "-c", "idea")
    git(repo, "commit", "--allow-empty", "-m", "try")
    session().converse(user(DECISION))
    assert marks(session) == ""
    (repo / "src/pool.py").write_text("two\n")
    git(repo, "commit", "-am", "cap it")
    session().converse(user(DECISION))
    git(repo, "switch", "main")
    assert marks(session).endswith("from an unmerged branch, idea")
    git(repo, "merge", merge, "idea")
    git(repo, "commit", "--allow-empty", "-m", "merge")
    assert marks(session) == ""


def test_stored_paths_and_commits_reach_nothing_outside(session, repo, team, project, tmp_path):
    (outside := tmp_path / "outside").write_text("x")
    (repo / "link").symlink_to(outside)
    os.mkfifo(repo / "pipe")
    wire = Wire(team.port, token="bob", agent_id=project)
    for path in ("../outside", str(outside), "link", "pipe", ".git/config", "a\0b"):
        code = {"commit": f"--output={tmp_path}/written", "branch": "--x", "files": {path: "0"}}
        memory = wire.put(DECISION, metadata={"code": code})
        assert marks(session).endswith(": file is gone")
        wire.ok("delete", id=memory)
    wire.put(DECISION, metadata={"code": {"files": 7}})
    assert (marks(session), (tmp_path / "written").exists()) == ("", False)
