"""loadtest."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from loredb.model.errors import Code, LoreError, StartupError, invalid
from loredb_cli.invocation.session import Session, command
from loredb_cli.loadtest import report
from loredb_cli.loadtest.drivers.base import RequestError
from loredb_cli.loadtest.plot import plot_svg
from loredb_cli.loadtest.run import MAX_REQUESTS, LoadTest, Outcome, Plan
from loredb_cli.loadtest.texts import read_questions
from loredb_cli.loadtest.traffic import KINDS, Mix, parse_mix
from loredb_cli.terminal.output import plain
from loredb_client.endpoint import Endpoint

app = typer.Typer()

DEFAULT_MIX = "recall=9,insert=1"
READ_ONLY_MIX = "recall"
USUAL_PORTS = {"ndjson": 9470, "grpc": 9471, "http": 9472}
SIGNALS_TO_GIVE_UP = 3  # an impatient second Ctrl-C must not leave the test's memories behind
INTERRUPTED = 130  # as a shell reports SIGINT

_MIX_HELP = f"Shares of {', '.join(KINDS)}. Unless given, {DEFAULT_MIX}."


@command(app)
def loadtest(
    session: Session,
    rate: Annotated[
        float, typer.Option(min=0, help="Requests a second; 0 sends as fast as they are answered.")
    ] = 20,
    seconds: Annotated[float, typer.Option(min=1, max=86_400, help="For each protocol.")] = 10,
    mix: Annotated[str | None, typer.Option(help=_MIX_HELP)] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Write nothing.")] = False,
    questions: Annotated[
        Path | None, typer.Option(help="A text file with a question on each line.")
    ] = None,
    memories: Annotated[
        int,
        typer.Option(min=0, max=1_000_000, help="Store this many first, and read only those."),
    ] = 0,
    protocol: Annotated[
        str, typer.Option(help="ndjson, grpc or http. Several, with commas, take turns.")
    ] = "ndjson",
    grpc_port: Annotated[
        int | None, typer.Option(min=1, max=65_535, help="9471, if --port is the usual one.")
    ] = None,
    http_port: Annotated[
        int | None, typer.Option(min=1, max=65_535, help="9472, if --port is the usual one.")
    ] = None,
    connections: Annotated[
        int, typer.Option(min=1, max=1000, help="Each has one request out at a time.")
    ] = 16,
    timeout_sec: Annotated[
        float, typer.Option(min=0.1, max=600, help="A request fails after this long.")
    ] = 10,
    plot: Annotated[Path | None, typer.Option(help="Draw the latencies in this .svg file.")] = None,
) -> None:
    """Put a server under load, report its latency, and erase what the test wrote."""
    if rate * seconds > MAX_REQUESTS:
        raise invalid("--rate", f"times --seconds may be at most {MAX_REQUESTS:,} requests")
    if plot:
        _check_plot_path(plot)
    ports = {"ndjson": session.settings.server.port, "grpc": grpc_port, "http": http_port}
    plan = Plan(
        endpoints=_endpoints(session, protocol, ports, timeout_sec),
        namespace=session.home,
        mix=_mix_of(mix, read_only),
        rate=rate,
        seconds=seconds,
        connections=connections,
        memories=memories,
        questions=read_questions(questions) if questions else (),
    )
    if read_only and plan.writes:
        raise invalid("--read-only", "cannot go with --memories, or with insert in --mix")
    if session.settings.server.autostart_dir:
        session.client.ping()  # which starts the user's own server

    stop = _stop_on_signals()
    outcome = _run(plan, stop)
    if session.as_json:
        print(json.dumps(report.as_json(plan, outcome, interrupted=stop.is_set())))
    else:
        report.print_outcome(plan, outcome)
    if plot:
        _write_plot(plot, plan, outcome)
    raise typer.Exit(INTERRUPTED if stop.is_set() else report.has_failed(outcome))


def _endpoints(
    session: Session, protocols: str, ports: dict[str, int | None], timeout_s: float
) -> dict[str, Endpoint]:
    server = session.settings.server
    endpoints = {}
    for name in map(str.strip, protocols.lower().split(",")):
        if name not in ports:
            raise invalid("--protocol", f"{name!r} is none of {', '.join(ports)}")
        port = ports[name]
        if port is None:
            if server.port != USUAL_PORTS["ndjson"]:  # the usual port would be another server's
                raise invalid(
                    f"--{name}-port", f"is needed, as the server is on port {server.port}"
                )
            port = USUAL_PORTS[name]
        endpoints[name] = Endpoint(
            server.host, port, token=server.token, tls=server.tls, timeout_s=timeout_s
        )
    return endpoints


def _mix_of(text: str | None, read_only: bool) -> Mix:
    if text is None:
        text = READ_ONLY_MIX if read_only else DEFAULT_MIX
    try:
        return parse_mix(text)
    except ValueError as error:
        raise invalid("--mix", str(error)) from None


def _check_plot_path(path: Path) -> None:
    """Refuse now a file that could not be written after the run."""
    if path.suffix.lower() != ".svg":
        raise invalid("--plot", "must end in .svg")
    if not os.access(path.parent, os.W_OK):
        raise invalid("--plot", f"cannot be written in {path.parent}")


def _stop_on_signals() -> Event:
    """Give an event that Ctrl-C, SIGTERM or a closed terminal sets, in place of ending us."""
    stop = Event()
    received: list[int] = []

    def on_signal(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            stop.set()
        elif len(received) >= SIGNALS_TO_GIVE_UP:
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        is_under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(number, on_signal)
    return stop


def _run(plan: Plan, stop: Event) -> Outcome:
    try:
        return LoadTest(plan, stop, _say).run()
    except RequestError as error:
        if error.code in Code.__members__:
            raise LoreError(Code(error.code), error.message) from None
        raise StartupError(f"the test could not begin: {error}") from None


def _say(text: str) -> None:
    with suppress(OSError):  # the terminal may have gone, and the test must still erase
        print(plain(f"{text}."), file=sys.stderr)


def _write_plot(path: Path, plan: Plan, outcome: Outcome) -> None:
    named = {f"{kind}, {protocol}": each for (protocol, kind), each in outcome.timings.items()}
    try:
        path.write_text(plot_svg(report.describe(plan), named, over_time=True), encoding="utf-8")
    except OSError as error:
        _say(f"Cannot write {path}: {error.strerror}")  # not as JSON, of which there is one already
        raise typer.Exit(1) from None
