"""erase, purge and audit."""

from typing import Annotated

import typer

from loredb_agent.config.identity import personal_namespace
from loredb_cli.invocation.options import (
    TIME,
    DryRun,
    OfType,
    Tags,
    Yes,
    moment,
    require_a_way_to_confirm,
    split_tags,
)
from loredb_cli.invocation.session import LONG_S, Session, command
from loredb_cli.terminal.output import (
    local_time,
    plain,
    print_table,
)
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
    given = {
        "id": id,
        "tags": None if tags is None else split_tags(tags),
        "type": type,
        "session_id": session_id,
        "start_time": moment("--since", since),
        "end_time": moment("--until", until),
    }
    which: Json = {name: value for name, value in given.items() if value is not None}
    if id is None:
        which["namespace"] = session.home
    if session_id:
        whoami = session.client.call("whoami")
        which["personal_namespace"] = personal_namespace(session.settings, whoami)
    _erase(session, "erase", which, dry_run, yes)


@command(app, namespaced=False, timeout_s=LONG_S)
def purge(
    session: Session,
    namespace: Annotated[str, typer.Argument(help="The namespace to remove.")],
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
    query: Json = {
        "namespace": session.flags["namespace"],
        "user": user,
        "limit": limit,
        "start_time": moment("--since", since),
        "end_time": moment("--until", until),
    }
    events: list[Json] = []
    while len(events) < limit:
        page = session.client.call("audit", **query)
        events += page["events"]
        if not page["cursor"]:
            break
        query["cursor"] = page["cursor"]
    del events[limit:]
    session.exit_if_json({"ok": True, "events": events})
    print_table(map(_event_row, events), ("time", "user", "action", "namespace", "what"))


def _event_row(event: Json) -> tuple[str, ...]:
    return (
        local_time(event["time"]),
        event["user"] or "-",
        event["action"],
        event.get("namespace", "-") or "(default)",
        _subject(event) or _ids(event["ids"]),
    )


def _subject(event: Json) -> str:
    owner = event["subject_user"]
    return f"{event['subject']} ({owner})" if owner else str(event["subject"])


def _erase(session: Session, operation: str, which: Json, dry_run: bool, yes: bool) -> None:
    if not (yes or dry_run):
        require_a_way_to_confirm(yes)
        outlook = session.client.call(operation, dry_run=True, **which)
        typer.confirm(f"Erase {_amount(outlook)} for good?", abort=True, err=True)
    reply = session.final_call(operation, dry_run=dry_run, **which)
    print(f"{'Would erase' if dry_run else 'Erased'} {_amount(reply)}")
    if reply.get("kept"):
        print(f"Kept {reply['kept']:,} of other people's, which only they or an admin can erase.")
    if reply["snapshots"]:
        print(plain(f"These may still hold them: {', '.join(reply['snapshots'])}"))


def _amount(reply: Json) -> str:
    amount = f"{reply.get('erased', reply.get('purged')):,} memories"
    if reply.get("derived"):
        amount += f" and {reply['derived']:,} that hold the same words"
    if reply.get("ids"):
        amount += f" ({_ids(reply['ids'])})"
    if reply.get("working"):
        amount += f", and {reply['working']:,} working memories"
    return amount


def _ids(ids: list[int]) -> str:
    shown = " ".join(f"#{each}" for each in ids[:SHOWN_IDS])
    return f"{shown} …" if len(ids) > SHOWN_IDS else shown
