"""The parts that LoreDB needs in a host's files. Each can add and remove itself.

A `document` is a file's parsed JSON or TOML, which is changed in place. `command` is always the
words that start LoreDB.
"""

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

from loredb.settings.places import xdg_folder
from loredb_agent import Json
from loredb_agent.state import digest

Document = MutableMapping[str, Any]

NAME = "loredb"
TIMEOUT_S = 5
OUR_HOOK = r"(?:loredb|loredb_cli)['\"]? hook(?: \|\| true)?$"
_AS_WE_WRITE_IT = r"(?:'[^']*'|[^\s=;&|]+)(?: -m loredb_cli)? hook(?: \|\| true)?"
_ALONE = rf"^[^;&|]*{OUR_HOOK}"  # with no command of the user's before it


class Hooks(NamedTuple):
    """The entries that make a host run `loredb hook` at each of these events."""

    path: Path
    events: tuple[str, ...]
    matchers: Mapping[str, str] = {}  # by event: which tools or triggers it is limited to
    timeout: int = TIMEOUT_S  # in the host's unit
    is_flat: bool = False  # whether an event lists its hooks directly, and not in groups

    def add(self, document: Document, command: list[str]) -> None:
        """Give each event our hook, or bring the one that it has up to date."""
        if self.is_flat:
            document.setdefault("version", 1)
        for event in self.events:
            line = shlex.join([*command, "hook"])
            if event == "PreToolUse":
                # Copilot denies the tool if this hook fails, as it does where LoreDB is missing.
                line += " || true"
            entries = document.setdefault("hooks", {}).setdefault(event, [])
            ours = [hook for hook in _hooks_in(entries) if re.search(OUR_HOOK, command_line(hook))]
            for hook in ours:
                # A line that its user has added to stays as it is.
                if re.fullmatch(_AS_WE_WRITE_IT, command_line(hook)):
                    hook.pop("args", None)
                    hook["command"] = line
            if not ours:
                entries.append(self._entry(event, line))

    def remove(self, document: Document) -> None:
        drop_hooks(document, _ALONE)
        if self.is_flat and set(document) == {"version"}:
            document.clear()

    def _entry(self, event: str, line: str) -> Json:
        hook = {"type": "command", "command": line, "timeout": self.timeout}
        entry: Json = {"matcher": self.matchers[event]} if event in self.matchers else {}
        return entry | (hook if self.is_flat else {"hooks": [hook]})


class McpEntry(NamedTuple):
    """The entry that makes a host start `loredb mcp`."""

    path: Path
    table: str = "mcpServers"
    project: str = ""  # for a host that does not start its servers in the project
    settings: Mapping[str, object] = {}  # further ones, which the user may change
    name: str = NAME
    has_one_command_list: bool = False  # whether `command` holds the arguments too

    def add(self, document: Document, command: list[str]) -> None:
        """Add the entry or bring it up to date, keeping what the user has changed in it."""
        entry = document.get(self.table, {}).get(self.name, {})
        if _is_remote(entry):
            return
        words = [*command, "mcp", *self._options(entry)]
        wanted: Json
        if self.has_one_command_list:
            wanted = {"command": words}
        else:
            wanted = {"command": words[0], "args": words[1:]}
        wanted |= {key: value for key, value in self.settings.items() if key not in entry}
        if entry:
            entry.update(wanted)
        else:  # in one piece, as tomlkit loses what is put later into a table that is split up
            document.setdefault(self.table, {})[self.name] = wanted

    def _options(self, entry: Json) -> list[str]:
        """Give the words after `mcp`, keeping those that the user has put there."""
        words = list(entry.get("command" if self.has_one_command_list else "args", []))
        options = words[words.index("mcp") + 1 :] if "mcp" in words else []
        if self.project and "--project" not in options:
            options += ["--project", self.project]
        return options

    def remove(self, document: Document) -> None:
        if not _is_remote(document.get(self.table, {}).get(self.name, {})):
            drop(document, self.table, self.name)


class DesktopMcpEntry(NamedTuple):
    """For an application that has one list of servers, and tells them of no project.

    Each project gets an entry of its own, so that setting up one never redirects another's tools.
    """

    path: Path
    root: Path

    def add(self, document: Document, command: list[str]) -> None:
        import shutil

        # An application that is started from the desktop does not have the shell's PATH.
        program = shutil.which(command[0]) or command[0]
        self._entry(document).add(document, [program, *command[1:]])

    def remove(self, document: Document) -> None:
        self._entry(document).remove(document)

    def _entry(self, document: Document) -> McpEntry:
        """Give this project's entry, under the name that it has or else a free one."""
        project = str(self.root)
        servers = document.get("mcpServers", {})
        for name, entry in servers.items():
            if name.startswith(NAME) and project in entry.get("args", []):
                return McpEntry(self.path, project=project, name=name)
        # Hosts put the name before each tool's, and limit the two together.
        name = f"{NAME}-{re.sub(r'[^A-Za-z0-9]+', '-', self.root.name)[:20]}"
        if name in servers:
            name += f"-{digest(project)[:4]}"
        return McpEntry(self.path, project=project, name=name)


class Setting(NamedTuple):
    """Any other change to a file."""

    path: Path
    change: Callable[[Document], None]
    undo: Callable[[Document], None] | None = None

    def add(self, document: Document, command: list[str]) -> None:
        self.change(document)

    def remove(self, document: Document) -> None:
        if self.undo:
            self.undo(document)


class Plugin(NamedTuple):
    """A script that is wholly ours, for a host that has no command hooks."""

    path: Path
    text: Callable[[list[str]], str]


Part = Hooks | McpEntry | DesktopMcpEntry | Setting | Plugin


def applications_folder() -> Path:
    """Give the folder in which desktop applications keep their settings."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return xdg_folder("CONFIG", ".config")


def command_line(entry: Any) -> str:
    """Give the command of a hook or an MCP server, with its arguments."""
    return " ".join(map(str, (entry.get("command", ""), *entry.get("args", ()))))


def hook_commands(document: Document) -> set[str]:
    """Give the commands of all of the hooks in a file."""
    listed = document.get("hooks", {}).values()
    return {command_line(hook) for entries in listed for hook in _hooks_in(entries)}


def drop_hooks(document: Document, pattern: str) -> None:
    """Remove the hooks whose commands match, and whatever that leaves empty."""
    for event, entries in list(document.get("hooks", {}).items()):
        for entry in list(entries):
            hooks = entry.get("hooks", [entry])
            kept = [hook for hook in hooks if not re.search(pattern, command_line(hook))]
            if len(kept) == len(hooks):
                continue
            if kept:
                entry["hooks"] = kept
                continue
            entries.remove(entry)
            if not entries:
                drop(document, "hooks", event)


def drop(document: Document, table: str, name: str) -> None:
    """Remove a key or an item, and its table or list if that is then empty."""
    entries = document.get(table, ())
    if name not in entries:
        return
    if isinstance(entries, list):
        entries.remove(name)
    else:
        del entries[name]
    if not entries:
        del document[table]


def _hooks_in(entries: list[Json]) -> Iterator[Json]:
    """Give the hooks of one event, whether it lists them directly or in groups."""
    for entry in entries:
        yield from entry.get("hooks", [entry])


def _is_remote(entry: Json) -> bool:
    """Tell whether the user has pointed the entry at a server's own MCP port."""
    return any(key in entry for key in ("url", "httpUrl", "serverUrl"))
