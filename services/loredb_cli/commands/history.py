"""history, diff and watch."""

import json
from collections import defaultdict
from dataclasses import asdict
from typing import Annotated

import typer

from loredb_cli.invocation.options import (
    Id,
    OfType,
    Tags,
    moment,
    split_tags,
)
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import brief, console, local_time, plain
from loredb_client import Change, Code, LoreError, Memory
from loredb_client.results import Json
from loredb_transfer.exporting import edge_changes, versions_of

app = typer.Typer()

_SHOWN = ("tags", "importance", "confidence", "visibility", "pinned", "source", "metadata")
_SIGNS = {
    "learned": ("+", "green"),
    "changed": ("~", "yellow"),
    "retired": ("-", "red"),
    "deleted": ("-", "red"),
}
_VERBS = {"insert": "learned", "update": "changed", "relate": "linked", "expire": "expired"}


@command(app)
def history(session: Session, id: Id) -> None:
    """Show each version of a memory, oldest first."""
    before: Json = {}
    versions = versions_of(session.client, id=id)
    session.answer({"ok": True, "id": id, "versions": versions, "count": len(versions)})
    for version in versions:
        head = plain(f"v{version['version']}", "bold cyan") + plain(
            f" {local_time(version['updated'])}", "dim"
        )
        what = "; ".join(_differences(before, version)) or "written again"
        console.print(head + plain(f" {what}{_by(before, version)}"), soft_wrap=True)
        if version["data"] != before.get("data"):
            print("  " + plain(version["data"]).plain.replace("\n", "\n  "))
        before = version


@command(app)
def diff(
    session: Session,
    since: Annotated[str, typer.Option(help="Such as 2026-03-04, or 7d.")] = "7d",
    episodes: Annotated[
        bool, typer.Option("--episodes", help="Also what was said and done.")
    ] = False,
) -> None:
    """Show what the team has learned, changed and dropped."""
    start, first, last = moment("--since", since), dict[int, Change](), dict[int, Memory]()
    page = session.client.call("changes", namespace=session.home, since=start)
    while True:
        for change in map(Change.from_json, page["changes"]):
            if change.record and (episodes or change.record.type != "episodic"):
                first.setdefault(change.id, change)
                last[change.id] = change.record
        if not page["has_more"]:
            break
        page = session.client.call("changes", namespace=session.home, after=page["position"])

    groups: dict[str, list[Json]] = defaultdict(list)
    for now in last.values():
        was = (
            None
            if first[now.id].kind == "insert"
            else _as_of(session, now.id, first[now.id].time - 1)
        )
        if outcome := _outcome(was, now):
            old = {"was": was.data} if was and was.data != now.data else {}
            who = {"author": now.author, "editor": now.editor}
            groups[outcome].append({"id": now.id, "data": now.data} | who | old)
    session.answer({"ok": True, "since": start} | {name: groups[name] for name in _SIGNS})
    for name, (sign, colour) in _SIGNS.items():
        if groups[name]:
            console.print(plain(name.title(), "bold"))
        for each in groups[name]:
            user = each["author"] if name == "learned" else each["editor"]
            by = f" ({user})" if user else ""
            console.print(
                plain(f"{sign} #{each['id']} {brief(each['data'], 200)}{by}", colour),
                soft_wrap=True,
            )
            if "was" in each:
                console.print(plain(f"  was: {brief(each['was'], 200)}", "dim"), soft_wrap=True)
    if not any(groups.values()):
        print(f"Nothing has changed since {local_time(start or 0)}.")


@command(app)
def watch(
    session: Session,
    tags: Tags = None,
    type: OfType = None,
    key_prefix: Annotated[str, typer.Option(help="Only keys that start so.")] = "",
    collection: Annotated[str, typer.Option(help="In place of the default one.")] = "",
    since: Annotated[str | None, typer.Option(help="Start in the past, such as 2h.")] = None,
    after: Annotated[str, typer.Option(help="Go on from a position that --json gave.")] = "",
) -> None:
    """Follow the team's changes as they are made, until Ctrl-C."""
    where: Json = {
        "namespace": session.home,
        "tags": split_tags(tags),
        "type": type,
        "key_prefix": key_prefix,
        "collection": collection,
    }
    start: Json = {"since": moment("--since", since), "after": after}
    for number, batch in enumerate(session.client.watch(**where, **start)):
        if session.as_json:
            if batch.changes or not number:
                print(json.dumps(asdict(batch), ensure_ascii=False), flush=True)
            continue
        if not number and console.is_terminal:
            console.print(plain(f"Watching {session.home or 'every namespace'}.", "dim"))
        for change in batch.changes:
            place = "" if session.home else change.namespace
            head = f"{local_time(change.time)} {change.user} {place}"
            text = brief(change.record.data, 200) if change.record else ""
            what = plain(f" {_verb(change)} ", "bold") + plain(
                f"#{change.id} {text}" * bool(change.id)
            )
            console.print(plain(" ".join(head.split()), "dim") + what, soft_wrap=True)


def _by(before: Json, version: Json) -> str:
    """Name who made a version. Release 0.1.0 recorded only who wrote each text, as its author."""
    editor = version.get("editor")
    if not editor and version["data"] != before.get("data"):
        editor = version.get("author")
    return f" by {editor}" if editor else ""


def _differences(before: Json, version: Json) -> list[str]:
    if version["deleted"]:
        return ["archived" if version.get("archived") else "deleted"]
    if not before or before["deleted"]:
        return ["brought back" if before.get("data") == version["data"] else "written"]
    said = ["rewritten"] * (version["data"] != before["data"])
    said += [
        f"{n} {json.dumps(version.get(n), ensure_ascii=False)}"
        for n in _SHOWN
        if version.get(n) != before.get(n)
    ]
    if (end := version.get("ended_at")) != before.get("ended_at"):
        said.append("current again" if end is None else f"true until {local_time(end)}")
    for edge, is_removed in edge_changes(before, version):
        link = f"{edge.get('kind', 'links to')} #{edge['to_id']}"
        said.append(f"no longer {link}" if is_removed else link)
    return said


def _as_of(session: Session, memory_id: int, time: int) -> Memory | None:
    try:
        return session.client.get(memory_id, as_of=time)
    except LoreError as error:
        if error.code is not Code.NOT_FOUND:
            raise
        return None


def _outcome(was: Memory | None, now: Memory) -> str:
    stood, stands = (bool(m and not m.deleted and m.ended_at is None) for m in (was, now))
    if stands:
        return "learned" if not stood else "changed" if was and was.data != now.data else ""
    return "" if not stood or now.archived else "deleted" if now.deleted else "retired"


def _verb(change: Change) -> str:
    if change.record and change.record.archived:
        return "archived"
    if change.kind == "update" and change.record and change.record.ended_at is not None:
        return "retired"
    return _VERBS.get(change.kind, f"{change.kind}d")
