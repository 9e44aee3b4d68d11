"""Each agent host's files, and what LoreDB needs in them."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loredb_agent.setup.edits import Document

NAME = "loredb"
TIMEOUT_S = 5
_OURS = re.compile(r"(?:loredb|loredb_cli)['\"]? hook$")
_AEGIS = re.compile(r"aegisdb-(?:mcp|recall-hook|capture-hook)|aegis_mcp")

CLAUDE_EVENTS = (
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "PreCompact",
    "SessionEnd",
)
CODEX_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")
GEMINI_EVENTS = ("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "PreCompress")
# The other tools only search, and a hook would add its start-up time to every call.
_MATCHERS = dict.fromkeys(
    ("PostToolUse", "PostToolUseFailure"), "Bash|Read|Edit|Write|NotebookEdit"
) | {"PreToolUse": "Bash"}


@dataclass(frozen=True)
class Hooks:
    path: Path
    events: tuple[str, ...]
    timeout: int = TIMEOUT_S

    def add(self, document: Document, command: list[str]) -> None:
        hook = {
            "type": "command",
            "command": shlex.join([*command, "hook"]),
            "timeout": self.timeout,
        }
        for event in self.events:
            groups = document.setdefault("hooks", {}).setdefault(event, [])
            ours = [
                each
                for group in groups
                for each in group.get("hooks", ())
                if _OURS.search(_line(each))
            ]
            for each in ours:
                if each.pop("args", None) or each["command"] != hook["command"]:
                    each["command"] = hook["command"]
            if not ours:
                groups.append(
                    ({"matcher": _MATCHERS[event]} if event in _MATCHERS else {})
                    | {"hooks": [hook]}
                )

    def remove(self, document: Document) -> None:
        _drop_hooks(document, _OURS)


@dataclass(frozen=True)
class McpEntry:
    path: Path
    table: str = "mcpServers"
    folder_variable: str = ""  # for a host that starts its servers outside the project

    def add(self, document: Document, command: list[str]) -> None:
        arguments = [
            *command[1:],
            "mcp",
            *["--project", self.folder_variable] * bool(self.folder_variable),
        ]
        entry = document.setdefault(self.table, {}).setdefault(NAME, {})
        if "url" not in entry:
            entry.update(command=command[0], args=arguments)

    def remove(self, document: Document) -> None:
        if "url" not in document.get(self.table, {}).get(NAME, {}):
            _drop(document, self.table, NAME)


@dataclass(frozen=True)
class Approval:
    """Claude Code starts a project's MCP server only once it has been allowed to."""

    path: Path

    def add(self, document: Document, command: list[str]) -> None:
        if NAME not in (allowed := document.setdefault("enabledMcpjsonServers", [])):
            allowed.append(NAME)

    def remove(self, document: Document) -> None:
        _drop(document, "enabledMcpjsonServers", NAME)


@dataclass(frozen=True)
class Feature:
    """Some versions of Codex run no hook without it."""

    path: Path

    def add(self, document: Document, command: list[str]) -> None:
        document.setdefault("features", {}).setdefault("codex_hooks", True)

    def remove(self, document: Document) -> None:
        """Other hooks may need it by now."""


Part = Hooks | McpEntry | Approval | Feature
TITLES = {"claude": "Claude Code", "codex": "Codex CLI", "gemini": "Gemini CLI", "cursor": "Cursor"}


def parts_of(host: str, root: Path) -> Iterator[Part]:
    """`root` is a project's, or the user's home."""
    for_user = root == Path.home()
    if host == "claude":
        moved = for_user and os.environ.get("CLAUDE_CONFIG_DIR")
        settings = Path(moved or root / ".claude", "settings.json")
        yield Hooks(settings, CLAUDE_EVENTS)
        yield McpEntry(Path(moved or root, ".claude.json" if for_user else ".mcp.json"))
        yield from [] if for_user else [Approval(settings)]
    elif host == "codex":
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        yield Hooks((home if for_user else root / ".codex") / "hooks.json", CODEX_EVENTS)
        yield McpEntry(home / "config.toml", "mcp_servers")
        yield Feature(home / "config.toml")
    elif host == "gemini":
        yield Hooks(root / ".gemini/settings.json", GEMINI_EVENTS, 1000 * TIMEOUT_S)
        yield McpEntry(root / ".gemini/settings.json")
    else:
        yield McpEntry(root / ".cursor/mcp.json", folder_variable="${workspaceFolder}")


def hosts_in_use(root: Path) -> list[str]:
    folders = (root, Path.home())
    found = [h for h in TITLES if shutil.which(h) or any((f / f".{h}").is_dir() for f in folders)]
    return found or ["claude"]


def own_command() -> list[str]:
    """Bare if the PATH would find it outside any environment, so that teammates can share it."""
    script = Path(sys.executable).with_name(NAME)
    if (found := shutil.which(NAME)) and Path(found).parent != script.parent:
        return [NAME]
    return [str(script)] if script.exists() else [sys.executable, "-m", "loredb_cli"]


def hook_commands(document: Document) -> set[str]:
    groups = (group for groups in document.get("hooks", {}).values() for group in groups)
    lines = {_line(each) for group in groups for each in group.get("hooks", ())}
    if any(
        on and name.startswith(f"{NAME}@")
        for name, on in document.get("enabledPlugins", {}).items()
    ):
        lines.add(f"{NAME} hook")
    return set(filter(_OURS.search, lines))


def remove_aegisdb(document: Document) -> None:
    _drop_hooks(document, _AEGIS)
    for name, entry in list(document.get("mcpServers", {}).items()):
        if _AEGIS.search(_line(entry)):
            _drop(document, "mcpServers", name)


def to_paste(command: list[str]) -> dict[str, tuple[str, str]]:
    """For each other host, its file and what goes in it."""
    entry = {"command": command[0], "args": [*command[1:], "mcp"]}
    placed = entry | {"args": [*entry["args"], "--project", str(Path.cwd())]}
    snippets = {
        "vscode": (".vscode/mcp.json", {"servers": {NAME: {"type": "stdio"} | entry}}),
        "opencode": (
            "opencode.json",
            {"mcp": {NAME: {"type": "local", "command": [*command, "mcp"]}}},
        ),
        "windsurf": ("~/.codeium/windsurf/mcp_config.json", {"mcpServers": {NAME: placed}}),
        "cline": ("cline_mcp_settings.json", {"mcpServers": {NAME: placed}}),
        "claude-desktop": ("claude_desktop_config.json", {"mcpServers": {NAME: placed}}),
    }
    return {
        host: (file, json.dumps(snippet, indent=2)) for host, (file, snippet) in snippets.items()
    }


def _line(entry: Any) -> str:
    return " ".join(map(str, (entry.get("command", ""), *entry.get("args", ()))))


def _drop_hooks(document: Document, pattern: re.Pattern[str]) -> None:
    for event, groups in list(document.get("hooks", {}).items()):
        for group in list(groups):
            for hook in [each for each in group.get("hooks", ()) if pattern.search(_line(each))]:
                group["hooks"].remove(hook)
                if not group["hooks"]:
                    groups.remove(group)
                if not groups:
                    _drop(document, "hooks", event)


def _drop(document: Document, table: str, name: str) -> None:
    if name in (entries := document.get(table, ())):
        entries.remove(name) if isinstance(entries, list) else entries.pop(name)
        if not entries:
            del document[table]
