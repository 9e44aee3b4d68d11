"""How each real host is pointed at the mock model, and given one prompt."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.harness.deployment import LOREDB

SUBAGENT_PROMPT = "From now on never edit files under src."


@dataclass(frozen=True)
class Program:
    """A host's command, up to its prompt, and the calls that make it use each kind of tool."""

    name: str
    command: tuple[str, ...]
    shell: str
    shell_argument: str
    subagent: tuple
    mcp_prefix: str
    attaching: tuple[str, ...] = ()  # the words after the prompt that attach notes.md

    def runs(self, command):
        return self.shell, {self.shell_argument: command, "description": "A command"}


_TASK = {"description": "Look around", "prompt": SUBAGENT_PROMPT}
_ALLOWED = "Bash(ls *),Bash(make *),mcp__loredb,mcp__plugin_loredb_loredb"
PROGRAMS = (
    Program(
        "claude",
        ("claude", "--permission-mode", "default", "--allowedTools", _ALLOWED, "-p"),
        "Bash",
        "command",
        ("Agent", _TASK | {"subagent_type": "general-purpose", "run_in_background": False}),
        "mcp__loredb__",
    ),
    Program(
        "codex",
        ("codex", "exec", "--trust", "-s", "danger-full-access"),
        "exec_command",
        "cmd",
        ("multi_agent_v1.spawn_agent", {"message": SUBAGENT_PROMPT}),
        "mcp__loredb.",
    ),
    Program(
        "gemini",
        ("gemini", "--yolo", "-p"),
        "run_shell_command",
        "command",
        ("invoke_agent", {"agent_name": "generalist", "prompt": SUBAGENT_PROMPT}),
        "mcp_loredb_",
    ),
    Program(
        "copilot",
        ("copilot", "--trust-folder", "--allow-all-tools", "-p"),
        "bash",
        "command",
        ("task", _TASK | {"agent_type": "general-purpose", "name": "helper"}),
        "loredb-",
    ),
    Program(
        "opencode",
        ("opencode", "run"),
        "bash",
        "command",
        ("task", _TASK | {"subagent_type": "general"}),
        "loredb_",
        attaching=("-f", "notes.md"),
    ),
)


def environment_for(home, model_url):
    """Give a user all of the hosts, each with the mock as its model and nothing else to call."""
    _write_once(
        home / ".codex/config.toml",
        'model = "mock"\nmodel_provider = "mock"\n\n[model_providers.mock]\nname = "mock"\n'
        f'base_url = "{model_url}/v1"\nwire_api = "responses"\n',
    )
    gemini = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"name": "gemini-2.5-flash"},
    }
    _write_once(home / ".gemini/settings.json", json.dumps(gemini))
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1"},
        "models": {"mock": {}},
    }
    opencode = {"model": "mock/mock", "provider": {"mock": provider}, "autoupdate": False}
    _write_once(home / ".config/opencode/opencode.json", json.dumps(opencode))
    (home / "tmp").mkdir(exist_ok=True)
    node = Path(shutil.which("node")).parent
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": f"{os.environ['HOSTS_BIN']}:{node}:/usr/bin:/bin",
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": model_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_AUTOUPDATER": "1",
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": model_url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
        "COPILOT_MODEL": "mock",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "npm_config_offline": "true",  # or OpenCode waits a minute for its plugins' types
    }


def loredb(home, folder, *arguments, check=True):
    """Run a command as the user, with the hosts on the PATH."""
    environment = json.loads((home / "environment.json").read_text())
    done = subprocess.run(
        [*LOREDB, *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout


def approve_codex_hooks(home, folder):
    """Do what a person does in Codex's /hooks, with the hashes that Codex itself reports."""
    config = home / ".codex/config.toml"
    with config.open("a") as file:
        file.write(f'\n[projects."{folder}"]\ntrust_level = "trusted"\n')
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
    ]
    environment = json.loads((home / "environment.json").read_text())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["codex", "app-server"], env=environment, text=True, **pipes) as server:
        server.stdin.writelines(json.dumps(request) + "\n" for request in requests)
        server.stdin.flush()
        listed = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
    (found,) = listed["result"]["data"]
    assert found["hooks"] and not found["warnings"] and not found["errors"]
    with config.open("a") as file:
        for hook in found["hooks"]:
            file.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


def _write_once(path, text):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
