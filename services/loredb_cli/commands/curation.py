"""curate, conflicts, resolve, undo, pin, archive and wiki."""

from pathlib import Path
from typing import Annotated

import typer

from loredb.model.collections import ARCHIVE
from loredb.model.ids import ARCHIVED
from loredb_cli.invocation.options import DryRun, Id, path_here
from loredb_cli.invocation.session import LONG_S, Session, command
from loredb_cli.notes.reader import is_private
from loredb_cli.terminal.output import (
    brief,
    local_date,
    note,
    numbered,
    plain,
    print_line,
    print_table,
)
from loredb_client.results import Json
from loredb_transfer.exports.wiki import write_wiki

app = typer.Typer()

Collection = Annotated[str | None, typer.Option(help="In place of the default one.")]

# By the kind of an action: the words that lead to the other memory in it.
_RELATIONS = {
    "retired": "replaced by",
    "merged": "into",
    "conflict": "with",
    "flagged": "retracted",
    "skipped": "and",
}


@command(app, timeout_s=LONG_S)
def curate(
    session: Session,
    dry_run: DryRun = False,
    enabled: Annotated[
        bool | None,
        typer.Option("--on/--off", help="Turn it on or off for the namespace.", show_default=False),
    ] = None,
) -> None:
    """Merge, retire, archive and summarise now. The server also does so by itself."""
    reply = session.final_call("curate", namespace=session.home, dry_run=dry_run, enabled=enabled)
    place = session.home or "this namespace"
    if enabled is not None or not reply["enabled"]:
        state = "on" if reply["enabled"] else "off; `loredb curate --on` turns it on"
        verb = "would be" if dry_run and enabled is not None else "is"
        print(plain(f"Curation of {place} {verb} {state}."))
        return
    for action in reply["actions"]:
        _print_action(action)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in sorted(reply["counts"].items()))
    if not counts:
        remark = "" if reply["examined"] else ", and nothing new"
        print(plain(f"Nothing to do in {place}{remark}."))
    elif dry_run:
        print(f"That would make {counts}. Nothing was changed.")
    else:
        print(f"In all: {counts}. `loredb undo ID` brings a memory back.")


def _print_action(action: Json) -> None:
    is_hidden = action.get("is_private", False)
    if action["id"]:
        name = numbered(action["id"], is_hidden)
    else:
        name = "new (private)" if is_hidden else "new"
    print_line(plain(f"{action['kind']:9}", "bold") + plain(f"{name} {brief(action['text'])}"))
    if relation := _RELATIONS.get(action["kind"]):
        other_name = numbered(action["other_id"], action.get("other_is_private", False))
        other = f"{other_name} {brief(action['other_text'])}"
        print_line(plain(f"{'':9}{relation} {other}", "dim"))
    if action.get("reason"):
        print_line(plain(f"{'':9}why: {action['reason']}", "dim"))


@command(app)
def conflicts(
    session: Session,
    limit: Annotated[int, typer.Option(min=1, help="The most pairs.")] = 50,
    collection: Collection = None,
) -> None:
    """List the pairs of memories that may contradict each other."""
    reply = session.final_call(
        "conflicts", namespace=session.home, limit=limit, collection=collection
    )
    for conflict in reply["conflicts"]:
        for record in (conflict["newer"], conflict["older"]):
            date = local_date(record.get("occurred_at") or record["created"])
            name = numbered(record["id"], is_private(record))
            head = plain(name, "bold cyan") + plain(f" {date} ", "dim")
            print_line(head + plain(brief(record["data"], 300)))
        print()
    settle = "Settle each with `loredb resolve KEEP OTHER`, or add --both."
    if reply["total"]:
        print(f"{reply['total']:,} in all, the newer of each first. {settle}")
    else:
        print("No conflicts.")


@command(app)
def resolve(
    session: Session,
    keep: Annotated[int, typer.Argument(min=0, help="The id that is right.")],
    other: Annotated[int, typer.Argument(min=0, help="The id to retire.")],
    both: Annotated[bool, typer.Option("--both", help="Keep the other as well.")] = False,
    collection: Collection = None,
) -> None:
    """Settle a conflict."""
    session.final_call("resolve", id=keep, other_id=other, keep_both=both, collection=collection)
    outcome = f"#{other}" if both else f"retired #{other}"
    print(f"Kept #{keep} and {outcome}. `loredb undo {other}` reverses it.")


@command(app)
def undo(session: Session, id: Id, collection: Collection = None) -> None:
    """Bring back a memory that was deleted, archived, merged or retired."""
    record = session.final_call("undo", id=id, collection=collection)["record"]
    name = numbered(record["id"], is_private(record))
    print(plain(f"{name} stands as it did before: {brief(record['data'])}"))


@command(app)
def pin(
    session: Session, id: Id, off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False
) -> None:
    """Keep a memory from fading, merging or being retired, and put it first in briefings."""
    session.final_call("update", id=id, pinned=not off)
    print(f"{'Unpinned' if off else 'Pinned'} #{id}")


@command(app)
def archive(
    session: Session,
    query: Annotated[list[str] | None, typer.Argument(help="Words to search for.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most memories.")] = 50,
) -> None:
    """List what has faded or been merged away."""
    where: Json = {"namespace": session.home, "collection": ARCHIVE, "order": "newest"}
    found = session.final_call(
        "search", query=" ".join(query or ()), top_k=limit, track_usage=False, **where
    )
    rows = []
    for record in found["records"]:
        name = numbered(record["id"] % ARCHIVED, is_private(record))
        rows.append((name, local_date(record["created"]), brief(record["data"])))
    print_table(rows)
    print("`loredb undo ID` brings one back." if rows else "Nothing like that is in the archive.")


@command(app)
def wiki(
    session: Session,
    folder: Annotated[Path, typer.Argument(parser=path_here, help="Where the pages go.")],
    include_private: Annotated[
        bool, typer.Option("--include-private", help="Also your private memories.")
    ] = False,
) -> None:
    """Write the current decisions, conventions, gotchas and procedures as Markdown."""
    reply = session.final_call("wiki", namespace=session.home, include_private=include_private)
    write_wiki(reply, session.home or "Project", folder)
    print(plain(f"Wrote {folder / 'README.md'} and {len(reply['pages'])} more."))
    if reply["capped"]:
        note("there are more memories than a wiki holds, so it has the weightiest")
