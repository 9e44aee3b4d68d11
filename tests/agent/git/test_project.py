"""Which project a folder belongs to, and the namespace that it would like."""

import pytest

from loredb_agent.git.project import find_project
from tests.support import git


def namespace(folder):
    return find_project(folder).default_namespace()


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Acme/api.git",
        "https://ann:secret@example.com/acme/api",
        "ssh://git@example.com:2222/acme/api.git/",
        "work-alias:acme/api",
    ],
)
def test_every_spelling_of_a_remote_gives_one_namespace(tmp_path, url):
    git(tmp_path, "init")
    git(tmp_path, "remote", "add", "origin", url)
    (tmp_path / "src").mkdir()
    assert namespace(tmp_path / "src") == "acme/api"


def test_worktrees_and_clones_share_a_namespace_and_namesakes_do_not(tmp_path):
    first, second = tmp_path / "a/api", tmp_path / "b/api"
    for folder in (first, second):
        git(folder, "init")
    git(first, "commit", "--allow-empty", "-m", "start")
    git(first, "worktree", "add", tmp_path / "tree")
    git(tmp_path, "clone", first, "clone")
    assert namespace(first) == namespace(tmp_path / "tree") == namespace(tmp_path / "clone")
    assert namespace(first) != namespace(second)
    (first / ".loredb.toml").write_text('namespace = "chosen"')
    assert find_project(tmp_path / "tree").settings_file == first / ".loredb.toml"
