"""doctor and status: whether this project's agents have their memory, and what they last did."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from textwrap import shorten
from typing import Annotated

import typer

from loredb.model.errors import Code, LoreError, invalid
from loredb.settings.client import parse_server
from loredb_agent.config.clients import connect
from loredb_agent.config.settings import load_settings
from loredb_agent.distiller import background
from loredb_agent.distiller.tasks import Tasks
from loredb_agent.namespaces.settlement import spool_of
from loredb_agent.setup.checks import Check
from loredb_agent.setup.doctor import TIMEOUT_S, examine, finding_of
from loredb_agent.setup.stranded import stranded_spools
from loredb_agent.state.activity import Activity
from loredb_agent.state.gaps import is_paused
from loredb_cli.commands.capture import CAPTURE_DESCRIPTIONS
from loredb_cli.invocation.session import (
    Session,
    command,
)
from loredb_cli.terminal.output import (
    Row,
    counted,
    local_time,
    plain,
    print_line,
    print_table,
)
from loredb_client.results import Json

app = typer.Typer()

_STYLES = {"ok": "green", "note": "yellow", "fail": "bold red"}
_SUMMARIES = {
    "injected": "{tokens} tokens at a {occasion}",
    "captured": "turns: {exchanges}, notes: {facts}",
}
LISTED_MEMORIES = 8  # of the last injection, and of the last capture


@command(app)
def doctor(
    session: Session,
    server_only: Annotated[
        bool, typer.Option("--server-only", help="Leave out this machine's hooks.")
    ] = False,
    captures_from: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="Send this project's captures that wait for that address to its present server.",
        ),
    ] = None,
) -> None:
    """Check that this project's agents have their memory, and say how to mend what is wrong."""
    if captures_from and server_only:
        raise invalid("--captures-from", "cannot go with --server-only")
    address = parse_server(captures_from).address if captures_from else None
    checks = []
    for check in examine(session.settings, server_only, address):
        checks.append(check)
        if not session.as_json:
            _print_check(check)
    healthy = all(check.verdict != "fail" for check in checks)
    session.exit_if_json({"ok": healthy, "checks": list(map(asdict, checks))})
    raise typer.Exit(not healthy)


def _print_check(check: Check) -> None:
    text = f"{check.name:12}{check.finding}"
    if check.remedy:
        text += f"\n{'':17}{check.remedy}"
    print_line(plain(f"{check.verdict:5}", _STYLES[check.verdict]) + plain(text))


@command(app)
def status(session: Session) -> None:
    """Show this project's server, and what was last injected and captured."""
    report = _status(session)
    session.exit_if_json({"ok": True} | report)
    print_table(_status_rows(report))


def _status(session: Session) -> Json:
    settings = session.settings
    activity = Activity(settings.server.address, settings.namespace)
    server_problem = _server_problem(session)
    is_usable = server_problem is None
    # Looking settles nothing for good, so the hook may still be using an unsettled spool.
    of_hook = load_settings(Path(), session.flags)
    report: Json = {
        "server": settings.server.address,
        "server_problem": server_problem,
        "profile": settings.profile,
        "namespace": settings.namespace,
        "capture": "paused" if is_paused() else settings.capture,
        "spooled": len(spool_of(of_hook).waiting()),
        "stranded": sum(len(spool.waiting()) for spool in stranded_spools(of_hook)),
    }
    for kind in _SUMMARIES:
        last = activity.latest(kind)
        if last:
            last["memories"] = _texts(session, last["ids"][-LISTED_MEMORIES:]) if is_usable else []
        report[kind] = last
    report["problem"] = activity.latest("problem")
    report["distilling"] = _distilling(session, activity)
    if is_usable:
        _add_queue(session, report["distilling"])
    return report


def _server_problem(session: Session) -> Json | None:
    """Say why the server cannot be used, or give None if it answers and accepts the token."""
    try:
        with connect(session.settings.server, timeout_s=TIMEOUT_S) as client:
            client.call("whoami")
    except LoreError as error:
        return {"code": error.code, "message": finding_of(error)}
    return None


def _status_rows(report: Json) -> list[Row]:
    server = report["server"]
    if report["profile"]:
        server += f" (profile {report['profile']})"
    rows = [("server", server)]
    if problem := report["server_problem"]:
        verdict = "down" if problem["code"] == Code.UNAVAILABLE else "refused"
        rows.append(("", f"{verdict}: {problem['message']}"))
        rows.append(("", "`loredb doctor` says what to do"))
    rows += [
        ("namespace", report["namespace"]),
        ("capture", CAPTURE_DESCRIPTIONS.get(report["capture"], "paused")),
    ]
    if report["spooled"]:
        rows.append(("waiting", counted(report["spooled"], "capture")))
    if report["stranded"]:
        captures = counted(report["stranded"], "capture")
        rows.append(("stranded", f"{captures} made under earlier settings; see `loredb doctor`"))
    rows += _distilling_rows(report["distilling"])
    if report["problem"]:
        rows.append(("last problem", _dated(report["problem"])))
    for kind, summary in _SUMMARIES.items():
        last = report[kind]
        if not last:
            rows.append((f"last {kind}", "nothing yet"))
            continue
        rows.append((f"last {kind}", f"{local_time(last['time'])}: {summary.format(**last)}"))
        for memory in last["memories"]:
            rows.append(("", f"#{memory['id']} {shorten(memory['text'], 110, placeholder='…')}"))
    return rows


def _dated(problem: Json) -> str:
    return f"{local_time(problem['time'])}: {problem['message']}"


def _distilling(session: Session, activity: Activity) -> Json:
    """Gather what the settings and this machine's distiller know of distilling."""
    settings = session.settings
    report: Json = {
        "runner": settings.distil if settings.distils else None,
        "daily_tokens": settings.distil_daily_tokens,
        "problems": [],
    }
    if problem := activity.latest(background.PROBLEM):
        report["problems"].append(problem)
    return report


def _add_queue(session: Session, report: Json) -> None:
    """Add what the server knows of distilling to that report."""
    with suppress(LoreError):  # `doctor` is for finding out why
        reply = Tasks(session.client, session.settings).status()
        report |= {name: reply[name] for name in ("waiting", "given_up", "spent_today_tokens")}
        if reply["problem"]:
            report["problems"].append({"time": reply["problem_time"], "message": reply["problem"]})


def _distilling_rows(report: Json) -> list[Row]:
    mode = "off; `loredb distil --on` turns it on"
    if report["runner"]:
        mode = f"in the background, by {report['runner']}"
    rows = [("distilling", mode)]
    if "waiting" in report:
        queue = f"{counted(report['waiting'], 'session')} waiting"
        if report["given_up"]:
            queue += f", and {report['given_up']:,} given up (`loredb distil --retry`)"
        spent = f"{report['spent_today_tokens']:,} of {report['daily_tokens']:,} tokens spent today"
        rows += [("", queue), ("", spent)]
    for problem in report["problems"]:
        rows.append(("not distilled", _dated(problem)))
    return rows


def _texts(session: Session, ids: list[int]) -> list[Json]:
    """Fetch memories' texts from the server, as none is kept on this machine."""
    texts = []
    for memory_id in ids:
        try:
            text = session.client.call("get", id=memory_id, namespace=None)["record"]["data"]
        except LoreError as error:
            if error.code is not Code.NOT_FOUND:
                break
            text = "(deleted)"
        texts.append({"id": memory_id, "text": text})
    return texts
