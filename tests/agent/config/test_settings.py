"""Which namespace and server a folder gets."""

import pytest

from loredb.model.errors import StartupError
from loredb_agent.config.settings import Server, load_settings, parse_server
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


def test_a_repository_chooses_among_its_users_servers_and_no_others(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {"LOREDB_CONFIG": str(config := tmp_path / "config.toml")})
    config.write_text('[client]\ncapture = "private"\n[profiles.team]\nhost = "t:1"\ntoken = "s"')

    def settings(text, **flags):
        (tmp_path / ".loredb.toml").write_text(text)
        return load_settings(tmp_path, flags)

    assert settings('profile = "team"').server == Server("t", 1, "s")
    assert settings('profile = "team"', host="elsewhere").server == Server("elsewhere")
    assert settings('capture = "shared"').capture == "private"
    assert settings('capture = "off"', capture="shared").capture == "off"
    for text, cause in (('host = "evil"', "may not set host"), ('profile = "x"', "loredb login")):
        with pytest.raises(StartupError, match=cause):
            settings(text)


@pytest.mark.parametrize("address", ["::1", "[::1]", "[::1]:9470"])
def test_an_ipv6_address_may_have_brackets(address):
    assert parse_server(address) == Server("::1", 9470)
