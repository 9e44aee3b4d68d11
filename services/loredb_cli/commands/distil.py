"""distil: turning sessions into notes, now or in the background."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from loredb.model.errors import StartupError, invalid
from loredb.model.limits import MAX_TURN_BYTES
from loredb.settings.client import DISTIL_OFF
from loredb.settings.places import config_path
from loredb_agent.config.settings import Settings
from loredb_agent.distiller.background import PROBLEM, distil_in_background
from loredb_agent.distiller.runners import (
    Runner,
    check_background,
    runner_for,
    toolless_commands,
    usual_runner,
)
from loredb_agent.distiller.tasks import Outcome, Tasks
from loredb_agent.hosts import NAMES
from loredb_agent.setup import profiles
from loredb_agent.state.activity import Activity
from loredb_cli.invocation.options import DryRun, Yes, standard_input
from loredb_cli.invocation.session import LONG_S, Session, command
from loredb_cli.notes.reader import is_private
from loredb_cli.terminal.output import (
    console,
    counted,
    plain,
    print_line,
    print_verbatim,
)
from loredb_client.results import Json

app = typer.Typer()

USUAL_TOKENS = 4000  # of a session, for stating the cost before there is any
OVERVIEW_TOKENS = 1500  # of an area's overview, likewise


def _option(name: str, help: str) -> object:
    return typer.Option(name, help=help, show_default=False)


@command(app, timeout_s=LONG_S)
def distil(
    session: Session,
    shell_command: Annotated[
        str | None,
        _option("--command", "Give each task to this shell command, and do not ask first."),
    ] = None,
    agent: Annotated[
        str | None,
        _option("--agent", "Use the model of this agent, such as claude or codex."),
    ] = None,
    llm: Annotated[bool, _option("--llm", "Have the server's own model answer.")] = False,
    print_next: Annotated[
        bool, _option("--next", "Print the next task, or nothing if none waits.")
    ] = False,
    submit: Annotated[bool, _option("--submit", "Read its answer from standard input.")] = False,
    retry: Annotated[bool, _option("--retry", "Also take sessions that were given up.")] = False,
    overviews: Annotated[
        bool, _option("--overviews/--no-overviews", "Also bring the wiki's overviews up to date.")
    ] = True,
    automatic: Annotated[
        bool | None, _option("--on/--off", "Distil each session in the background as it ends.")
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    background: Annotated[bool, typer.Option("--background", hidden=True)] = False,
    ended: Annotated[str, typer.Option(hidden=True)] = "",
) -> None:
    """Turn your waiting sessions into notes, with your own model. It states the cost and asks."""
    if sum((bool(shell_command), bool(agent), llm, print_next, submit)) > 1:
        rule = "give only one of --command, --agent, --llm, --next and --submit"
        raise invalid("--command", rule)
    _check_options(agent, llm, print_next or submit, automatic is not None, dry_run)
    tasks = Tasks(session.client, session.settings, overviews)
    if background:
        distil_in_background(tasks, ended)
    elif automatic:
        save_background_runner(session.settings, shell_command or agent or installed_runner())
    elif automatic is not None:
        save_background_runner(session.settings, DISTIL_OFF)
    elif print_next:
        _print_next(session, tasks, retry)
    elif submit:
        _submit(session, tasks)
    else:
        status = tasks.status(estimate=not shell_command or dry_run, retry=retry)
        if not _waiting(status) or dry_run:
            session.exit_if_json(status)
            print(_outlook(status))
            return
        runner = _runner(session.settings, shell_command or agent, llm, status)
        if not (shell_command or yes):
            _confirm(status, runner.name if runner else status["llm"], session.as_json)
        _work_through(session, tasks, runner, _waiting(status), retry)


def _check_options(
    agent: str | None, llm: bool, is_one_step: bool, is_switching: bool, dry_run: bool
) -> None:
    """Refuse options that do not go together.

    `is_one_step` stands for --next or --submit, and `is_switching` for --on or --off.
    """
    if agent and agent not in NAMES:
        raise invalid("--agent", f"{agent!r} is none of {', '.join(NAMES)}")
    if dry_run and (is_one_step or is_switching):
        raise invalid("--dry-run", "cannot go with --next, --submit, --on or --off")
    if is_switching and (llm or is_one_step):
        raise invalid("--on", "and --off go only with --command or --agent")


def installed_runner(among: Sequence[str] = ()) -> str:
    """Name the host that would distil, or raise StartupError if none is installed."""
    if runner := usual_runner(among):
        return runner
    names = ", ".join(toolless_commands())
    raise StartupError(f"none of {names} is on the PATH: install one, or give --command")


def cost_of_distilling(settings: Settings, runner: str | None) -> str:
    """Say what distilling in the background costs, for someone who is about to choose."""
    program = f"`{runner}`" if runner else "your agent"
    return (
        f"When a session ends, {program} can distil it into notes in the background, in all "
        f"of your projects. That uses your own plan or key: about {USUAL_TOKENS:,} tokens a "
        f"session, {OVERVIEW_TOKENS:,} for each page of the wiki that it changes, and at most "
        f"{settings.distil_daily_tokens:,} a day."
    )


def save_background_runner(settings: Settings, runner: str) -> None:
    """Save whether, and by what, sessions are distilled in the background."""
    if runner != DISTIL_OFF:
        runner_for(runner)  # it refuses a host that is not installed
        check_background(runner)
        _refuse_relative_paths(runner)
    profiles.save_setting("distil", runner)
    if runner == DISTIL_OFF:
        print("Distilling in the background is off. `loredb distil --on` turns it on.")
        return
    print(
        f"Distilling in the background is on, at most {settings.distil_daily_tokens:,} tokens a "
        f"day (distil_daily_tokens in {config_path()}). `loredb distil --off` turns it off."
    )


def _refuse_relative_paths(shell_command: str) -> None:
    for word in re.findall(r"[^\s'\"<>|;&]+", shell_command):
        is_relative_path = ("." in word or "/" in word) and not word.startswith("/")
        if is_relative_path and Path(word[:200]).is_file():  # a longer name would raise OSError
            rule = f"runs in an empty folder in the background: give the full path of {word}"
            raise invalid("--command", rule)


def _runner(settings: Settings, chosen: str | None, llm: bool, status: Json) -> Runner | None:
    """Choose what answers the tasks. None leaves it to the server's own model."""
    if llm and not status["llm"]:
        raise invalid("--llm", "needs a server that runs with --llm and --llm-private")
    if llm:
        return None
    if chosen:
        return runner_for(chosen, Path.cwd())
    if settings.distil and settings.distils:
        return runner_for(settings.distil)
    return runner_for(installed_runner())


def _waiting(status: Json) -> int:
    return int(status["waiting"] + status["overviews_waiting"])


def _outlook(status: Json) -> str:
    """Say what distilling would take now, or why there is nothing to distil."""
    sessions = counted(status["waiting"], "session")
    overviews = f"{counted(status['overviews_waiting'], 'overview')} for the wiki"
    cost = f"would take about {round(status['estimated_tokens'], -2):,} tokens."
    if status["waiting"] and status["overviews_waiting"]:
        return f"Distilling {sessions}, and writing {overviews}, {cost}"
    if status["waiting"]:
        return f"Distilling {sessions} {cost}"
    if status["overviews_waiting"]:
        return f"No session waits. Writing {overviews} {cost}"
    if status["given_up"]:
        given_up = counted(status["given_up"], "session")
        return f"No session waits. {given_up} failed too often: --retry takes them again."
    return "No session waits. `loredb import --agent all` brings in past ones."


def _confirm(status: Json, model: str, as_json: bool) -> None:
    if as_json or not sys.stdin.isatty():
        raise invalid("--yes", f"is needed without a terminal. {_outlook(status)}")
    print(_outlook(status))
    if not typer.confirm(f"Send them to {model}?", default=True):
        raise typer.Exit(1)


def _work_through(
    session: Session, tasks: Tasks, runner: Runner | None, waiting: int, retry: bool
) -> None:
    totals = Counter[str]()
    last: Outcome | None = None
    columns = "Distilling", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    is_watched = console.is_terminal and not session.as_json
    with Progress(*columns, console=console, transient=True, disable=not is_watched) as progress:
        bar = progress.add_task("", total=waiting)
        for last in tasks.work(runner, retry):
            progress.update(bar, completed=max(waiting - last.task["waiting"] + 1, 0))
            _add_to(totals, last)
            if not session.as_json:
                _print_reply(last.reply, last.task["area"])
    status = tasks.status()
    has_failed = totals["given_up"] > 0 or (last is not None and not last.answered)
    if last is not None and last.answered:
        Activity(session.settings.server.address, session.settings.namespace).clear(PROBLEM)
    session.exit_if_json({**totals, **status}, failed=has_failed)
    _print_totals(totals, status)
    raise typer.Exit(has_failed)


def _add_to(totals: Counter[str], outcome: Outcome) -> None:
    reply = outcome.reply
    for name in ("added", "supported", "retired"):
        totals[name] += len(reply[name])
    totals["overviews"] += int(reply["accepted"] and reply["is_overview"])
    totals["tokens"] += outcome.task["tokens"]
    totals["refused"] += int(not reply["accepted"])  # --json shows it even when it is zero
    if not (reply["accepted"] or reply["attempts_left"]):
        totals["given_up"] += 1


def _print_totals(totals: Counter[str], status: Json) -> None:
    print(
        f"{counted(totals['added'], 'note')} added, {totals['supported']:,} supported and "
        f"{totals['retired']:,} retired, for about {totals['tokens']:,} tokens."
    )
    if status["waiting"]:
        print(f"Still waiting: {counted(status['waiting'], 'session')}.")
    if status["given_up"]:
        print(f"Given up: {counted(status['given_up'], 'session')}. --retry takes them again.")
    if totals["added"]:
        print("`loredb review` shows the new notes with their evidence.")


def _print_next(session: Session, tasks: Tasks, retry: bool) -> None:
    task = tasks.next(retry=retry)
    session.exit_if_json(task or {"ok": True, "task": ""})
    if task:
        print_verbatim(task["text"])


def _submit(session: Session, tasks: Tasks) -> None:
    reply = tasks.submit(standard_input(MAX_TURN_BYTES), runner="--submit")
    session.exit_if_json(reply, failed=not reply["accepted"])
    _print_reply(reply)
    if not reply["accepted"]:
        raise typer.Exit(1)
    if reply["is_overview"]:
        print("Accepted. The wiki has the overview.")
    elif not (reply["added"] or reply["supported"] or reply["retired"] or reply["learned"]):
        print("Accepted, with nothing to note.")


def _print_reply(reply: Json, area: str = "") -> None:
    if not reply["accepted"]:
        print(plain(f"Nothing changed, as {reply['problem']}."), file=sys.stderr)
    elif area:
        print_line(plain(f"  wrote the overview of {area}", "dim"))
    for note in reply["added"]:
        facts = note["metadata"]["kind"].replace("_", " ")
        if is_private(note):
            facts += ", private"
        heading = plain(f"+ #{note['id']}", "bold cyan") + plain(f" ({facts}) ", "dim")
        print_line(heading + plain(note["data"]))
    for entry in reply["learned"]:
        heading = plain(f"+ #{entry['id']}", "bold cyan") + plain(" (vocabulary) ", "dim")
        print_line(heading + plain(" = ".join([entry["term"], *entry["synonyms"]])))
    for name in ("supported", "retired"):
        if ids := reply[name]:
            listed = ", ".join(f"#{each}" for each in ids)
            print_line(plain(f"  {name} {listed}", "dim"))
