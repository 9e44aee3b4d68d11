"""history: the versions of one memory."""

import json

import typer

from loredb_cli.invocation.options import Id
from loredb_cli.invocation.session import Session, command
from loredb_cli.notes.reader import is_private
from loredb_cli.terminal.output import (
    local_time,
    plain,
    print_indented,
    print_line,
)
from loredb_client.results import Json
from loredb_transfer.exports.histories import edge_changes, versions_of

app = typer.Typer()

_COMPARED_FIELDS = (
    "tags",
    "importance",
    "confidence",
    "visibility",
    "pinned",
    "source",
    "metadata",
)


@command(app)
def history(session: Session, id: Id) -> None:
    """Show each version of a memory, oldest first."""
    versions = versions_of(session.client, id=id)
    session.exit_if_json({"ok": True, "id": id, "versions": versions, "count": len(versions)})
    before: Json = {}
    for version in versions:
        number = plain(f"v{version['version']}", "bold cyan")
        head = number + plain(f" {local_time(version['updated'])}", "dim")
        if is_private(version):
            head += plain(" (private)")
        what = "; ".join(_differences(before, version)) or "written again"
        print_line(head + plain(f" {what}{_by(before, version)}"))
        if version["data"] != before.get("data"):
            print_indented(version["data"])
        before = version


def _by(before: Json, version: Json) -> str:
    """Name who made a version. Release 0.1.0 recorded only who wrote each text, as its author."""
    editor = version.get("editor")
    if not editor and version["data"] != before.get("data"):
        editor = version.get("author")
    return f" by {editor}" if editor else ""


def _differences(before: Json, version: Json) -> list[str]:
    """Say how a version differs from the one before, which is empty for the first."""
    if version["deleted"]:
        return ["archived" if version.get("archived") else "deleted"]
    if not before or before["deleted"]:
        return ["brought back" if before.get("data") == version["data"] else "written"]
    differences = []
    if version["data"] != before["data"]:
        differences.append("rewritten")
    for name in _COMPARED_FIELDS:
        if version.get(name) != before.get(name):
            differences.append(f"{name} {json.dumps(version.get(name), ensure_ascii=False)}")
    end = version.get("ended_at")
    if end != before.get("ended_at"):
        differences.append("current again" if end is None else f"true until {local_time(end)}")
    for edge, is_removed in edge_changes(before, version):
        link = f"{edge.get('kind', 'links to')} #{edge['to_id']}"
        differences.append(f"no longer {link}" if is_removed else link)
    return differences
