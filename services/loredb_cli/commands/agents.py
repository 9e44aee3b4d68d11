"""doctor, status, capture and mcp."""

from contextlib import suppress
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any

import typer

from loredb.model.errors import Code, LoreError
from loredb_agent.config.settings import load_settings, project_folder
from loredb_agent.distiller import background
from loredb_agent.distiller.tasks import Tasks
from loredb_agent.git.project import find_project
from loredb_agent.mcp import toolsets
from loredb_agent.namespaces.settlement import spool_of
from loredb_agent.setup.doctor import examine
from loredb_agent.setup.edits import plan
from loredb_agent.state.activity import Activity
from loredb_agent.state.gaps import Gaps, is_paused
from loredb_cli.invocation.session import (
    Host,
    Namespace,
    Port,
    Profile,
    Session,
    command,
    reporting_errors,
)
from loredb_cli.terminal.output import console, counted, local_time, plain, print_table

app = typer.Typer()

_STYLES = {"ok": "green", "note": "yellow", "fail": "bold red"}
_MODES = {
    "shared": "on; notes are shared, and turns are private",
    "private": "on; notes stay private until `loredb share ID`",
    "off": "off",
}
LISTED = 8


class Capture(StrEnum):
    shared = "shared"
    private = "private"
    off = "off"
    pause = "pause"
    resume = "resume"


@command(app)
def doctor(
    session: Session,
    server_only: Annotated[
        bool, typer.Option("--server-only", help="Leave out this machine's hooks.")
    ] = False,
) -> None:
    """Check that this project's agents have their memory, and say how to mend what is wrong."""
    checks = []
    for check in examine(session.settings, server_only):
        checks.append(check)
        if not session.as_json:
            heading = plain(f"{check.verdict:5}", _STYLES[check.verdict])
            remedy = f"\n{'':17}{check.remedy}" * bool(check.remedy)
            console.print(
                heading + plain(f"{check.name:12}{check.finding}{remedy}"), soft_wrap=True
            )
    healthy = all(check.verdict != "fail" for check in checks)
    session.answer({"ok": healthy, "checks": list(map(asdict, checks))})
    raise typer.Exit(not healthy)


@command(app)
def status(session: Session) -> None:
    """Show this project's server, and what was last injected and captured."""
    settings, paused = session.settings, is_paused()
    activity = Activity(settings.server.address, settings.namespace)
    report: dict[str, Any] = {
        "server": settings.server.address,
        "profile": settings.profile,
        "namespace": settings.namespace,
    }
    report |= {
        "capture": "paused" if paused else settings.capture,
        "spooled": len(spool_of(settings).waiting()),
    }
    report |= {kind: activity.latest(kind) for kind in ("injected", "captured", "problem")}
    for kind in ("injected", "captured"):
        if report[kind]:
            report[kind]["memories"] = _texts(session, report[kind]["ids"][-LISTED:])
    report["distilling"] = _distilling(session, activity)
    session.answer({"ok": True} | report)

    rows = [
        (
            "server",
            settings.server.address + f" (profile {settings.profile})" * bool(settings.profile),
        ),
        ("namespace", settings.namespace),
        ("capture", "paused" if paused else _MODES[settings.capture]),
    ]
    rows += [("waiting", f"{report['spooled']} captures")] * bool(report["spooled"])
    rows += _distilling_rows(report["distilling"])
    if problem := report["problem"]:
        rows.append(("last problem", f"{local_time(problem['time'])}: {problem['message']}"))
    for kind, summary in (
        ("injected", "{tokens} tokens at a {occasion}"),
        ("captured", "{exchanges} turns, {facts} notes"),
    ):
        last = report[kind]
        rows.append(
            (
                f"last {kind}",
                f"{local_time(last['time'])}: {summary.format(**last)}" if last else "nothing yet",
            )
        )
        rows += [
            ("", f"#{each['id']} {shorten(each['text'], 110, placeholder='…')}")
            for each in last.get("memories", ())
        ]
    print_table(rows)


@app.command()
@reporting_errors
def capture(setting: Capture) -> None:
    """Choose what the hooks capture. Pausing holds for all projects, and the rest for this one."""
    project = find_project(Path())
    if setting in (Capture.pause, Capture.resume):
        Gaps(None).set_open(setting is Capture.pause)
    else:
        if edit := plan(
            project.settings_file, lambda document: document.update(capture=setting.value)
        ):
            edit.make()
        Gaps(project.git or project.root).set_open(setting is Capture.off)
    if is_paused():
        print("Capture is paused in every project, until `loredb capture resume`.")
    else:
        print(f"Capture in this project is {_MODES[load_settings(Path()).capture]}.")


@app.command()
@reporting_errors
def mcp(
    project: Annotated[
        Path | None, typer.Option(help="The project, if not the current folder.")
    ] = None,
    namespace: Namespace = None,
    profile: Profile = None,
    host: Host = None,
    port: Port = None,
    tools: Annotated[
        str, typer.Option(help=f"More tools to serve: any of {','.join(toolsets.NAMES)}.")
    ] = "",
) -> None:
    """Serve the memory tools to an agent, over standard input and output."""
    from loredb_agent.mcp.stdio import serve_stdio

    serve_stdio(
        project or project_folder(),
        {"namespace": namespace, "profile": profile, "host": host, "port": port},
        toolsets.toolsets_in(tools),
    )


def _distilling(session: Session, activity: Activity) -> dict[str, Any]:
    """Gather what the settings, this machine's distiller and the server know of distilling."""
    settings = session.settings
    report: dict[str, Any] = {
        "runner": settings.distil if settings.distils else None,
        "daily_tokens": settings.distil_daily_tokens,
        "problems": list(filter(None, [activity.latest(background.PROBLEM)])),
    }
    with suppress(LoreError):  # `doctor` is for finding out why
        reply = Tasks(session.client, settings).status()
        report |= {name: reply[name] for name in ("waiting", "given_up", "spent_today_tokens")}
        if reply["problem"]:
            report["problems"].append({"time": reply["problem_time"], "message": reply["problem"]})
    return report


def _distilling_rows(report: dict[str, Any]) -> list[tuple[str, str]]:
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
        rows.append(("not distilled", f"{local_time(problem['time'])}: {problem['message']}"))
    return rows


def _texts(session: Session, ids: list[int]) -> list[dict[str, Any]]:
    """From the server, as no memory's text is kept on this machine."""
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
