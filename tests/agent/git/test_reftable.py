"""Repositories that keep their refs in tables. `make test-reftable` installs a git that can."""

import os
import subprocess

import pytest

from bench.harness.host import HostSession
from loredb_agent.git.checkout import Checkout
from loredb_agent.git.project import find_project
from tests.support import git, user

DECISION = "We decided that pool.py must never open more than two connections."
VERSION = subprocess.check_output(["git", "version"], text=True).split()[2]
needs_reftable = pytest.mark.skipif(
    tuple(map(int, VERSION.split(".")[:2])) < (2, 45) and not os.environ.get("NEEDS_REFTABLE"),
    reason="git is older than 2.45; `make test-reftable` runs this",
)
FORMATS = [
    pytest.param(["--object-format=sha256"], id="sha256"),
    pytest.param(["--ref-format=reftable"], id="reftable", marks=needs_reftable),
    pytest.param(
        ["--ref-format=reftable", "--object-format=sha256"], id="both", marks=needs_reftable
    ),
]


@pytest.fixture(params=FORMATS)
def repo(request, tmp_path, monkeypatch):
    """With one file, and no commit yet."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    git(repo := tmp_path / "repo", "init", "-b", "main", *request.param)
    (repo / "pool.py").write_text("".join(f"line {n}\n" for n in range(20)))
    git(repo, "add", ".")
    return repo


def test_head_and_ids_are_gits_own(repo, tmp_path):
    def head(folder=repo):
        return Checkout(find_project(folder)).head

    assert head() == ("", "main")
    assert Checkout(find_project(repo)).hashes("pool.py") == [git(repo, "hash-object", "pool.py")]
    git(repo, "commit", "-m", "start")
    first = git(repo, "rev-parse", "HEAD")
    assert head() == (first, "main")
    git(repo, "worktree", "add", "-b", "topic/one", tree := tmp_path / "tree")
    assert head(tree) == (first, "topic/one")
    git(tree, "commit", "--allow-empty", "-m", "more")
    git(repo, "pack-refs", "--all")
    assert (head(), head(tree)) == ((first, "main"), (git(tree, "rev-parse", "HEAD"), "topic/one"))
    git(tree, "switch", "--detach", first)
    assert head(tree) == (first, "")


def test_a_renamed_file_is_followed_in_a_clone_on_another_host(repo, team, project, tmp_path):
    git(repo, "commit", "-m", "start")
    git(repo, "remote", "add", "origin", f"git@one.example:{project}")
    HostSession(tmp_path / "bob", repo, port=team.port, token="bob").converse(user(DECISION))
    git(repo, "mv", "pool.py", "db.py")
    git(repo, "commit", "-m", "rename")
    git(repo, "remote", "set-url", "origin", f"git@two.example:{project}")
    reader = HostSession(tmp_path / "reader", repo, port=team.port, token="reader")
    assert f"(pool.py: now db.py) {DECISION}" in reader.context("SessionStart")
