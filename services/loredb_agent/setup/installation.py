"""Planning the edits that put LoreDB into the hosts' files, and those that take it out."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from loredb_agent.hosts import every_host, host_named
from loredb_agent.hosts.host import Host
from loredb_agent.hosts.parts import (
    DesktopMcpEntry,
    Document,
    Hooks,
    Part,
    Plugin,
    command_line,
    drop,
    drop_hooks,
)
from loredb_agent.setup.edits import Change, Edit, plan, text_of
from loredb_agent.setup.journal import Journal
from loredb_agent.setup.program import own_command

_AEGISDB = r"aegisdb-(?:mcp|recall-hook|capture-hook)|aegis_mcp"


def parts_of(host: Host, root: Path) -> list[Part]:
    """List what a host needs under `root`, which is a project's or the user's home."""
    return host.parts(root, for_user=root == Path.home())


def hook_files(host: Host, root: Path) -> list[Path]:
    """List the files that make the host run the hook."""
    return [part.path for part in parts_of(host, root) if isinstance(part, Hooks | Plugin)]


def hosts_in_use(root: Path) -> list[Host]:
    """List the hosts that `init` sets up unless it is told which."""
    return [host for host in every_host() if host.is_in_use(root)]


def _all_parts(hosts: Iterable[Host], root: Path) -> list[Part]:
    return [part for host in hosts for part in parts_of(host, root)]


class Installation:
    """Gathers the changes to each file, as several hosts or parts may share one."""

    def __init__(self, hosts: Iterable[Host], root: Path) -> None:
        self.changes: dict[Path, list[Change]] = defaultdict(list)
        self._scripts: dict[Path, str] = {}
        command = own_command()
        for part in _all_parts(hosts, root):
            if isinstance(part, Plugin):
                self._scripts[part.path] = part.text(command)
            else:
                self.changes[part.path].append(partial(part.add, command=command))

    @property
    def paths(self) -> list[Path]:
        return [*self.changes, *self._scripts]

    def edits(self) -> list[Edit]:
        """Plan an edit for each file that is not yet as it should be."""
        planned = [plan(path, *changes) for path, changes in self.changes.items()]
        planned += [Edit(path, text_of(path), text) for path, text in self._scripts.items()]
        return [edit for edit in planned if edit and edit.before != edit.after]


def removal(root: Path, journal: Journal) -> list[Edit]:
    """Plan to take out all that was put in for `root`, but for what other projects still use."""
    removals: dict[Path, list[Change]] = {path: [] for path in journal.paths}
    shared = journal.needed_elsewhere()
    edits = []
    for part in _all_parts(every_host(), root):
        if part.path not in removals and not part.path.is_relative_to(root):
            continue
        if isinstance(part, Plugin):
            removals.pop(part.path, None)
            if part.path.exists():
                edits.append(Edit(part.path, text_of(part.path), None))
        elif part.path not in shared or isinstance(part, DesktopMcpEntry):
            removals.setdefault(part.path, []).append(part.remove)
    for path, changes in removals.items():
        edit = plan(path, *changes) if path in shared else journal.reversal(path, changes)
        if edit:
            edits.append(edit)
    return edits


def files_with_aegisdb(root: Path) -> list[Path]:
    """List those of Claude Code's files that have AegisDB's hooks or MCP server."""
    files = {part.path for part in parts_of(host_named("claude"), root)}
    files.add(root / ".claude/settings.local.json")
    return [path for path in sorted(files) if plan(path, remove_aegisdb)]


def remove_aegisdb(document: Document) -> None:
    """Take AegisDB's hooks and MCP server out of a file's document."""
    drop_hooks(document, _AEGISDB)
    for name, entry in list(document.get("mcpServers", {}).items()):
        if re.search(_AEGISDB, command_line(entry)):
            drop(document, "mcpServers", name)
