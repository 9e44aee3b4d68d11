"""diff: what has become of a namespace's memories since some time."""

from collections.abc import Iterator
from typing import Annotated

import typer

from loredb_cli.invocation.options import moment
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import (
    brief,
    console,
    local_time,
    numbered,
    plain,
    print_line,
)
from loredb_client import Change, Code, LoreError, Memory
from loredb_client.results import Json

app = typer.Typer()

# By outcome, in the order in which they are shown: a sign and a colour.
_SIGNS = {
    "learned": ("+", "green"),
    "changed": ("~", "yellow"),
    "retired": ("-", "red"),
    "deleted": ("-", "red"),
}


@command(app)
def diff(
    session: Session,
    since: Annotated[str, typer.Option(help="Such as 2026-03-04, or 7d.")] = "7d",
    episodes: Annotated[
        bool, typer.Option("--episodes", help="Also what was said and done.")
    ] = False,
) -> None:
    """Show what the team has learned, changed and dropped."""
    start = moment("--since", since)
    first_changes: dict[int, Change] = {}
    latest: dict[int, Memory] = {}
    for change in _changes_since(session, start):
        if change.record and (episodes or change.record.type != "episodic"):
            first_changes.setdefault(change.id, change)
            latest[change.id] = change.record

    groups: dict[str, list[Json]] = {outcome: [] for outcome in _SIGNS}
    for now in latest.values():
        was = _before(session, first_changes[now.id])
        if outcome := _outcome(was, now):
            groups[outcome].append(_entry(was, now))
    session.exit_if_json({"ok": True, "since": start} | groups)

    private_ids = {now.id for now in latest.values() if now.visibility == "private"}
    for outcome, entries in groups.items():
        if entries:
            _print_group(outcome, entries, private_ids)
    if not any(groups.values()):
        print(f"Nothing has changed since {local_time(start or 0)}.")


def _changes_since(session: Session, start: int | None) -> Iterator[Change]:
    page = session.client.call("changes", namespace=session.home, since=start)
    while True:
        yield from map(Change.from_json, page["changes"])
        if not page["has_more"]:
            return
        page = session.client.call("changes", namespace=session.home, after=page["position"])


def _before(session: Session, change: Change) -> Memory | None:
    """Read a memory as it was just before a change. Give None if it was not there."""
    if change.kind == "insert":
        return None
    try:
        return session.client.get(change.id, as_of=change.time - 1)
    except LoreError as error:
        if error.code is not Code.NOT_FOUND:
            raise
        return None


def _outcome(was: Memory | None, now: Memory) -> str | None:
    """Say what has become of a memory, or give None if it is nothing that a reader would miss."""
    if was is None or not _stands(was):
        return "learned" if _stands(now) else None
    if _stands(now):
        return "changed" if was.data != now.data else None
    if now.archived:
        return None
    return "deleted" if now.deleted else "retired"


def _stands(memory: Memory) -> bool:
    return not memory.deleted and memory.ended_at is None


def _entry(was: Memory | None, now: Memory) -> Json:
    entry = {"id": now.id, "data": now.data, "author": now.author, "editor": now.editor}
    if was and was.data != now.data:
        entry["was"] = was.data
    return entry


def _print_group(outcome: str, entries: list[Json], private_ids: set[int]) -> None:
    sign, colour = _SIGNS[outcome]
    console.print(plain(outcome.title(), "bold"))
    for entry in entries:
        user = entry["author"] if outcome == "learned" else entry["editor"]
        by = f" ({user})" if user else ""
        name = numbered(entry["id"], entry["id"] in private_ids)
        print_line(plain(f"{sign} {name} {brief(entry['data'], 200)}{by}", colour))
        if "was" in entry:
            print_line(plain(f"  was: {brief(entry['was'], 200)}", "dim"))
