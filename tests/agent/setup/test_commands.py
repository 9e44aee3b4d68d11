"""init, login, service and doctor, as a user runs them."""

import json
import os
import plistlib
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from bench.harness.deployment import LOREDB, free_port
from bench.harness.host import HostSession, user_environment
from loredb_agent.hosts import host_named
from loredb_agent.setup import jsonc, service
from tests.support import ROOT, Wire, files_holding, git, user

THEIRS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}, "x": "é"}
AEGIS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "aegisdb-capture-hook"}]}]}}


@pytest.fixture
def repo(tmp_path):
    git(tmp_path / "repo", "init")
    git(tmp_path / "repo", "remote", "add", "origin", f"git@example.com:acme/{tmp_path.name}.git")
    (tmp_path / "repo/.claude").mkdir()
    return tmp_path / "repo"


@pytest.fixture
def run(tmp_path, repo):
    # Or they would ask whatever server the developer has running.
    (config := tmp_path / "home/.config/loredb/config.toml").parent.mkdir(parents=True)
    config.write_text(f"[client]\nport = {free_port()}\n")

    def loredb(*arguments, home="home", stdin="", cwd=repo, **environment):
        (tmp_path / home).mkdir(exist_ok=True)
        environment = user_environment(tmp_path / home, {}) | environment
        command = [*LOREDB, *map(str, arguments)]
        return subprocess.run(
            command, cwd=cwd, env=environment, input=stdin, capture_output=True, text=True
        )

    return loredb


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p: p.read_bytes() for p in files if not {".git", ".local", ".config"} & set(p.parts)}


def test_init_merges_repeats_and_undoes(run, repo, tmp_path):
    (repo / ".claude/settings.json").write_text(json.dumps(THEIRS, indent="\t"))
    (codex := tmp_path / "home/.codex/config.toml").parent.mkdir(parents=True)
    codex.write_text('# mine\nmodel = "o"\n')
    before = contents(tmp_path)
    assert '"SessionStart": [' in run("init", "--agent", "all", "--dry-run").stdout
    assert contents(tmp_path) == before

    assert "approve LoreDB's hooks in /hooks" in run("init", "--agent", "all").stdout
    settings = json.loads((repo / ".claude/settings.json").read_text())
    assert (settings["x"], settings["hooks"]["Stop"][0]) == ("é", THEIRS["hooks"]["Stop"][0])
    assert set(settings["hooks"]) == set(host_named("claude").moments)
    assert tomllib.loads(codex.read_text())["mcp_servers"]["loredb"]["args"][-1] == "mcp"
    assert codex.read_text().startswith("# mine")
    after = contents(tmp_path)
    assert {str(path.relative_to(repo)) for path in after if path.is_relative_to(repo)} == {
        *(".claude/settings.json", ".mcp.json", ".codex/hooks.json", ".gemini/settings.json"),
        *(".cursor/hooks.json", ".cursor/mcp.json", ".github/hooks/loredb.json"),
        *(".vscode/mcp.json", ".opencode/plugins/loredb.js", "opencode.json"),
    }
    assert "No file needs changing" in run("init", "--agent", "all").stdout
    assert contents(tmp_path) == after
    run("init", "--undo")
    assert contents(tmp_path) == before


def test_undo_keeps_what_was_added_since(run, tmp_path):
    run("init", "--user", "--agent", "claude")
    path = tmp_path / "home/.claude.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"later": 1}))
    run("init", "--user", "--undo")
    assert contents(tmp_path).keys() == {path}
    assert json.loads(path.read_text()) == {"later": 1}


def test_aegisdb_is_replaced_only_by_consent(run, repo):
    (settings := repo / ".claude/settings.json").write_text(json.dumps(AEGIS))
    assert "--yes replaces" in run("init").stderr
    assert "aegisdb" in settings.read_text()
    run("init", "--yes")
    assert "aegisdb" not in settings.read_text()


def test_a_file_that_cannot_be_merged_changes_nothing(run, repo):
    (repo / ".mcp.json").write_text("{ mine\n}")
    before, done = contents(repo), run("init")
    assert (done.returncode, ".mcp.json is not valid JSON" in done.stderr) == (1, True)
    assert contents(repo) == before


def test_comments_stay_through_init_and_undo(run, repo):
    path = repo / "opencode.jsonc"
    theirs = b'\xef\xbb\xbf{\r\n\t// My model\r\n\t"model": "a/b", /* quick */\r\n}\r\n'
    path.write_bytes(theirs)
    run("init", "--agent", "opencode")
    assert path.read_bytes().startswith(theirs.removesuffix(b"}\r\n"))
    assert jsonc.loads(path.read_text("utf-8-sig"))["mcp"]["loredb"]["command"][-1] == "mcp"
    path.write_bytes(path.read_bytes() + b"// Added later\r\n")
    run("init", "--undo")
    assert jsonc.loads(path.read_text("utf-8-sig")) == {"model": "a/b"}
    assert jsonc.comments_in(path.read_text()) == ["// My model", "/* quick */", "// Added later"]


def test_codexs_entry_from_the_first_release_is_brought_up_to_date(run, tmp_path):
    (config := tmp_path / "home/.codex/config.toml").parent.mkdir(parents=True)
    entry = '[mcp_servers.loredb]\ncommand = "loredb"\nargs = ["mcp"]\n'
    config.write_text(f"{entry}\n[features]\ncodex_hooks = true\n")
    run("init", "--agent", "codex")
    settings = tomllib.loads(config.read_text())
    assert settings.keys() == {"mcp_servers"}  # no flag, and no approval of our own
    server = settings["mcp_servers"]["loredb"]
    assert server["required"] and {"LOREDB_TOKEN", "LOREDB_NAMESPACE"} <= set(server["env_vars"])


@pytest.mark.parametrize("name", ["claude-desktop", "windsurf", "cline"])
def test_a_desktop_application_gets_an_entry_for_each_project(run, repo, tmp_path, name):
    git(namesake := tmp_path / "other/repo", "init")
    for folder in (repo, namesake, repo):
        run("init", "--agent", name, cwd=folder)
    (path,) = [path for path in (tmp_path / "home").rglob("*.json") if "loredb" not in path.parts]

    def projects():
        servers = json.loads(path.read_text())["mcpServers"].values()
        assert all(Path(server["command"]).is_absolute() for server in servers)
        return [server["args"][-1] for server in servers]

    assert projects() == [str(repo), str(namesake)]
    run("init", "--undo")
    assert projects() == [str(namesake)]
    run("init", "--undo", cwd=namesake)
    assert not path.exists()


def test_codexs_settings_stay_whole_however_they_are_laid_out(run, tmp_path):
    (config := tmp_path / "home/.codex/config.toml").parent.mkdir(parents=True)
    theirs = '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n'
    config.write_text(theirs)
    run("init", "--agent", "codex")
    assert tomllib.loads(config.read_text())["mcp_servers"]["loredb"]["args"] == ["mcp"]
    config.write_text(f"{config.read_text()}# My projects\n[projects]\n")
    run("init", "--undo")
    assert tomllib.loads(config.read_text()) == tomllib.loads(theirs) | {"projects": {}}
    assert "# My projects\n" in config.read_text()

    config.write_text(dotted := 'mcp_servers.a.command = "a"\nmodel = "m"\n')
    assert "dotted keys" in run("init", "--agent", "codex").stderr
    assert config.read_text() == dotted


def test_what_a_user_has_added_to_our_entries_stays(run, repo):
    line = "./notify.sh; LOREDB_CAPTURE=private loredb hook"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": line}]}]}
    (settings := repo / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    entry = {"command": "loredb", "args": ["mcp", "--namespace", "team"]}
    (repo / ".mcp.json").write_text(json.dumps({"mcpServers": {"loredb": entry}}))
    run("init", "--agent", "claude")
    assert json.loads(settings.read_text())["hooks"]["Stop"] == hooks["Stop"]
    kept = json.loads((repo / ".mcp.json").read_text())["mcpServers"]["loredb"]
    assert kept["args"] == entry["args"]
    run("init", "--undo")
    assert json.loads(settings.read_text()) == {"hooks": hooks}


def test_a_shared_entry_goes_with_the_last_project_that_needs_it(run, repo, tmp_path):
    config = tmp_path / "home/.codex/config.toml"
    for name in ("blog", "gone"):
        git(tmp_path / name, "init")
        run("init", "--agent", "codex", cwd=tmp_path / name)
    config.write_text(config.read_text().replace("/loredb", "/earlier/loredb"))
    run("init", "--agent", "codex")
    shutil.rmtree(tmp_path / "gone")
    run("init", "--undo", cwd=tmp_path / "blog")
    assert "mcp_servers.loredb" in config.read_text()
    run("init", "--undo")
    assert not config.exists()


def test_undo_never_deletes_the_file_behind_a_link(run, repo, tmp_path):
    (dotfile := tmp_path / "mcp.json").write_text('{"mcpServers": {}}')
    (repo / ".mcp.json").symlink_to(dotfile)
    run("init", "--agent", "claude")
    dotfile.write_text(dotfile.read_text() + "\n")
    run("init", "--undo")
    assert json.loads((repo / ".mcp.json").read_text()) == {}


def test_doctor_calls_a_host_ok_only_once_it_has_run_the_hook(run, repo, team, tmp_path):
    def verdicts():
        checks = json.loads(run("doctor", "--json").stdout)["checks"]
        return [check["verdict"] for check in checks if check["name"] == "hooks"]

    run("init", "--agent", "claude,codex", "--port", team.port, "--token", "bob")
    assert verdicts() == ["note", "fail"]
    claude = HostSession(tmp_path / "home", repo)
    claude.fire("SessionStart")
    claude.fire("UserPromptSubmit", prompt="Hello")
    assert verdicts() == ["note", "fail"]
    claude.fire("Stop")
    assert verdicts() == ["ok", "fail"]
    run("init", "--undo")
    run("init", "--agent", "claude", "--port", team.port, "--token", "bob")
    assert verdicts() == ["note"]


def test_a_teammate_joins_with_one_command_and_no_token_is_committed(
    run, repo, team, tmp_path, project
):
    run("init", "--port", team.port, "--token", "root", "--namespace", project)
    assert files_holding(repo, b'"root"') == []
    assert (tmp_path / "home/.config/loredb/config.toml").stat().st_mode & 0o077 == 0
    HostSession(tmp_path / "home", repo).converse(user("We always deploy with Argo."))

    bob = HostSession(tmp_path / "bob", repo)
    assert "loredb login" in bob.fire("SessionStart")["systemMessage"]
    assert run("login", f"localhost:{team.port}", home="bob", stdin="wrong\n").returncode == 1
    assert "as bob" in run("login", f"localhost:{team.port}", home="bob", stdin="bob\n").stdout
    assert "Argo" in bob.context("SessionStart")
    assert "[client]" not in (tmp_path / "bob/.config/loredb/config.toml").read_text()
    run("remember", "The deploy password is hunter2", home="bob")
    records = Wire(team.port, token="root", agent_id=project).ok("search", order="newest")[
        "records"
    ]
    assert records[0]["data"] == "The deploy password is [redacted]"


def test_init_offers_the_tokens_own_namespace(run, repo, launch, tmp_path):
    (tmp_path / "tokens").write_text("solo shop rw\n")
    where = "--port", launch(auth_token_file=tmp_path / "tokens").port, "--token", "solo"
    assert "only for shop" in run("init", *where).stderr
    run("init", "--yes", *where)
    assert tomllib.loads((repo / ".loredb.toml").read_text())["namespace"] == "shop"


def test_doctor_names_each_fault_and_its_remedy(run, team):
    def failures(*flags, **environment):
        done = run("doctor", "--json", *flags, **environment)
        checks = [each for each in json.loads(done.stdout)["checks"] if each["verdict"] == "fail"]
        assert done.returncode == bool(checks)
        return {each["name"]: each["remedy"] for each in checks}

    assert "loredb serve" in failures("--port", free_port())["server"]
    assert "loredb login" in failures("--port", team.port, "--token", "wrong")["token"]
    assert failures("--port", team.port, "--token", "bob").keys() == {"hooks"}
    run("init", "--port", team.port, "--token", "bob")
    assert failures(LOREDB_HOOKS="on") == {}
    assert failures(LOREDB_HOOKS="off").keys() == {"hooks"}
    assert "--namespace" in failures("--namespace", "rival")["token"]


def test_the_user_service(run, tmp_path):
    (stand_in := tmp_path / "bin/systemctl").parent.mkdir()
    stand_in.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n')
    stand_in.chmod(0o755)
    path = f"{stand_in.parent}:{os.environ['PATH']}"
    assert run("service", "install", PATH=path).returncode == 0
    unit = tmp_path / "home/.config/systemd/user/loredb.service"
    assert '"serve"' in unit.read_text()
    assert "--user enable loredb" in (tmp_path / "calls").read_text()
    run("service", "remove", PATH=path)
    assert not unit.exists()
    assert b'"/a b/100%%"' in service.definition(["/a b/100%"], "linux")
    assert plistlib.loads(service.definition(["/a b"], "darwin"))["ProgramArguments"] == ["/a b"]


def test_the_plugin_has_the_hooks_that_init_writes():
    plugin, expected = ROOT / "plugins/claude-code", {}
    host_named("claude").parts(plugin, for_user=False)[0].add(expected, ["loredb"])
    assert json.loads((plugin / "hooks/hooks.json").read_text()) == expected
