"""sync: keeping a namespace the same on this server and another."""

import json
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from loredb.model.errors import LoreError, invalid
from loredb_agent.config.clients import connect
from loredb_agent.config.settings import load_settings
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import console, counted, note, plain
from loredb_client.results import Json
from loredb_transfer.sync.ends import End
from loredb_transfer.sync.pair import Pair, Report
from loredb_transfer.sync.progress import open_progress
from loredb_transfer.sync.route import Tally

app = typer.Typer()

TIMEOUT_S = 120
MAX_REFUSALS_SHOWN = 20
_OUTCOMES = ("added", "changed", "deleted", "withdrawn", "erased")


@command(app, timeout_s=TIMEOUT_S)
def sync(
    session: Session,
    other: Annotated[
        str, typer.Argument(metavar="PROFILE", help="The other server, saved by `loredb login`.")
    ],
    follow: Annotated[
        bool, typer.Option("--follow", help="Go on until Ctrl-C, through any outage.")
    ] = False,
    refill: Annotated[
        bool, typer.Option("--refill", help="Bring back what a purge removed from either server.")
    ] = False,
) -> None:
    """Keep a namespace the same on this server and another. Both may be written meanwhile."""
    namespace = session.home
    if namespace is None:
        raise invalid("--namespace", "is needed outside a project")
    settings = session.settings
    # Without the environment, as its host and token are those of the server at this end.
    server = load_settings(Path(), {"profile": other}, use_environment=False).server
    if server.address == settings.server.address:
        raise invalid(other, "is the server at this end too: name that, as with --profile local")
    with (
        connect(settings.server, namespace, TIMEOUT_S) as near,
        connect(server, namespace, TIMEOUT_S) as far,
    ):
        here = End(settings.profile or "this server", near)
        there = End(other, far)
        with open_progress(here, there) as progress:
            pair = Pair(here, there, progress, refill)
            if follow:
                _follow(pair, session.as_json)
            else:
                _once(pair, session)


def _once(pair: Pair, session: Session) -> None:
    looked_at = 0
    with console.status("Comparing", spinner="line") as status:

        def show(count: int) -> None:
            nonlocal looked_at
            looked_at += count
            status.update(f"Carried {counted(looked_at, 'memory', 'memories')}")

        pair.on_page = show
        report = pair.level()
    session.exit_if_json(_as_json(report), failed=bool(report.refused))
    for line in _changes(report, pair):
        print(plain(line))
    for remark in _remarks(report):
        note(remark)
    if report.refused:
        raise typer.Exit(1)
    if not report.read_only:
        print(plain(f"{session.home} is the same on {pair.here.name} and {pair.there.name}."))


def _follow(pair: Pair, as_json: bool) -> None:
    """Print what each pass has done, and each remark once for as long as it holds."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    said: list[str] = []
    for outcome in pair.follow():
        if isinstance(outcome, LoreError):
            remarks = [f"{outcome.message}; trying again"]
        else:
            remarks = list(_remarks(outcome))
            lines = list(_changes(outcome, pair))
            if as_json and (lines or remarks != said):
                print(json.dumps(_as_json(outcome), ensure_ascii=False), flush=True)
            elif lines:
                print(plain("\n".join(lines)), flush=True)
        for remark in remarks:
            if remark not in said:
                note(remark)
        said = remarks


def _changes(report: Report, pair: Pair) -> Iterator[str]:
    ways = {"From": report.received, "To": report.sent}
    for way, tally in ways.items():
        counts = [f"{tally.counts[each]:,} {each}" for each in _OUTCOMES if tally.counts[each]]
        if counts:
            yield f"{way} {pair.there.name}: {', '.join(counts)}."
    for memory_id in report.received.kept:
        yield f"A memory that you edited has been made private. Your text is kept as #{memory_id}."
    conflicts = Counter(each.collection for tally in ways.values() for each in tally.conflicts)
    for collection, count in conflicts.items():
        option = f" --collection {collection}" if collection else ""
        crossed = counted(count, "edit has", "edits have")
        yield f"{crossed} crossed with another, and both are kept: see `loredb conflicts{option}`."


def _remarks(report: Report) -> Iterator[str]:
    if report.started_again:
        yield "all was compared again, as a server or token has changed or its log has moved on"
    for name in report.read_only:
        yield f"the token may not write to this namespace on {name}, so nothing went there"
    if report.leaves_private:
        yield "the two tokens are of different users, so private memories stay where they are"
    for name, reason in report.refused[:MAX_REFUSALS_SHOWN]:
        yield f"{name} did not take {reason}"
    if more := len(report.refused[MAX_REFUSALS_SHOWN:]):
        yield f"{more:,} more were refused, which --json lists"


def _as_json(report: Report) -> Json:
    return {
        "ok": True,
        "received": _tally_json(report.received),
        "sent": _tally_json(report.sent),
        "refused": [{"server": name, "reason": reason} for name, reason in report.refused],
        "read_only": report.read_only,
        "started_again": report.started_again,
    }


def _tally_json(tally: Tally) -> Json:
    counts: Json = {outcome: tally.counts[outcome] for outcome in _OUTCOMES}
    return counts | {"conflicts": [each._asdict() for each in tally.conflicts], "kept": tally.kept}
