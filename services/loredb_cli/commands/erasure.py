"""erase, purge and audit."""

import sys
from typing import Annotated

import typer

from loredb_cli.commands.options import TIME, DryRun, OfType, Tags, Yes, moment, split_tags
from loredb_cli.commands.output import local_time, plain, print_table
from loredb_cli.commands.session import LONG_S, Session, command
from loredb_client.results import Json

app = typer.Typer()

SHOWN_IDS = 6


@command(app, timeout_s=LONG_S)
def erase(
    session: Session,
    id: Annotated[int | None, typer.Argument(min=0, help="A memory; or else use filters.")] = None,
    tags: Tags = None,
    type: OfType = None,
    session_id: Annotated[str | None, typer.Option(help="Only this session's.")] = None,
    since: Annotated[str | None, typer.Option(help=TIME)] = None,
    until: Annotated[str | None, typer.Option(help=TIME)] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Remove memories from every file for good, with their history and what derives from them."""
    which = {"id": id, "tags": split_tags(tags), "type": type, "session_id": session_id}
    which |= {"start_time": moment("--since", since), "end_time": moment("--until", until)}
    if id is None:
        which["namespace"] = session.home
    _erase(session, "erase", which, dry_run, yes)


@command(app, namespaced=False, timeout_s=LONG_S)
def purge(
    session: Session,
    namespace: str,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Remove a whole namespace from every file for good."""
    _erase(session, "purge", {"namespace": namespace}, dry_run, yes)


@command(app)
def audit(
    session: Session,
    user: Annotated[str | None, typer.Option(help="Only what this user did.")] = None,
    since: Annotated[str | None, typer.Option(help=TIME)] = None,
    until: Annotated[str | None, typer.Option(help=TIME)] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most events.")] = 50,
) -> None:
    """Show who wrote, deleted or exported what, and who changed tokens. Newest first."""
    ask: Json = {"namespace": session.flags["namespace"], "user": user, "limit": limit}
    ask |= {"start_time": moment("--since", since), "end_time": moment("--until", until)}
    events: list[Json] = []
    while len(events) < limit and ask.get("cursor") != 0:
        page = session.client.call("audit", **ask)
        events, ask["cursor"] = events + page["events"], page["cursor"]
    session.answer({"ok": True, "events": events[:limit]})
    rows = [
        (
            local_time(e["time"]),
            e["user"] or "-",
            e["action"],
            e.get("namespace", "-") or "(default)",
            e["subject"] or _ids(e["ids"]),
        )
        for e in events[:limit]
    ]
    print_table(rows, ("time", "user", "action", "namespace", "what"))


def _erase(session: Session, operation: str, which: Json, dry_run: bool, yes: bool) -> None:
    def amount(reply: Json) -> str:
        derived = f" and {reply['derived']:,} derived from them" if reply.get("derived") else ""
        ids = f" ({_ids(reply['ids'])})" if reply.get("ids") else ""
        return f"{reply.get('erased', reply.get('purged')):,} memories{derived}{ids}"

    if not (yes or dry_run) and sys.stdin.isatty():
        typer.confirm(
            f"Erase {amount(session.client.call(operation, dry_run=True, **which))} for good?",
            abort=True,
        )
    reply = session.ask(operation, dry_run=dry_run, **which)
    print(f"{'Would erase' if dry_run else 'Erased'} {amount(reply)}")
    if reply["snapshots"]:
        print(plain(f"These may still hold them: {', '.join(reply['snapshots'])}"))


def _ids(ids: list[int]) -> str:
    return " ".join(f"#{each}" for each in ids[:SHOWN_IDS]) + " …" * (len(ids) > SHOWN_IDS)
