"""watch: changes as they are made."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from loredb_cli.invocation.options import OfType, Tags, moment, split_tags
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import (
    brief,
    console,
    local_time,
    numbered,
    plain,
    print_line,
)
from loredb_client import Change
from loredb_client.results import Json

app = typer.Typer()

_VERBS = {"insert": "learned", "update": "changed", "relate": "linked", "expire": "expired"}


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
    filters: Json = {
        "namespace": session.home,
        "tags": split_tags(tags),
        "type": type,
        "key_prefix": key_prefix,
        "collection": collection,
        "since": moment("--since", since),
        "after": after,
    }
    for number, batch in enumerate(session.client.watch(**filters)):
        is_first = number == 0
        if session.as_json:
            if batch.changes or is_first:  # the first gives a position to go on from
                print(json.dumps(asdict(batch), ensure_ascii=False), flush=True)
            continue
        if is_first and console.is_terminal:
            console.print(plain(f"Watching {session.home or 'every namespace'}.", "dim"))
        for change in batch.changes:
            _print_change(change, with_namespace=not session.home)


def _print_change(change: Change, with_namespace: bool) -> None:
    namespace = change.namespace if with_namespace else ""
    head = " ".join(f"{local_time(change.time)} {change.user} {namespace}".split())
    subject = f"#{change.id}" if change.id else ""
    if record := change.record:
        subject = f"{numbered(change.id, record.visibility == 'private')} {brief(record.data, 200)}"
    print_line(plain(head, "dim") + (plain(f" {_verb(change)} ", "bold") + plain(subject)))


def _verb(change: Change) -> str:
    if change.record and change.record.archived:
        return "archived"
    if change.kind == "update" and change.record and change.record.ended_at is not None:
        return "retired"
    return _VERBS.get(change.kind, f"{change.kind}d")
