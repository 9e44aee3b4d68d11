"""What every everyday command shares: its connection, --json and its errors."""

import inspect
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import Annotated, Any, Concatenate

import typer

from loredb.model.errors import Code, LoreError, StartupError, invalid
from loredb.settings.sources import flag_of
from loredb_agent.config.advice import no_answer_advice
from loredb_agent.config.clients import connect
from loredb_agent.config.settings import Settings, load_settings
from loredb_agent.namespaces.full_client import settled
from loredb_cli.invocation.refusals import as_typed
from loredb_cli.terminal.output import note, plain
from loredb_client import Client
from loredb_client.results import Json

LONG_S = 3600  # the timeout of a command that may go through all of the data
# Other commands do not claim the project's namespace, so that looking leaves nothing on a server.
_CLAIMING = ("remember", "import", "doctor", "set")
_USEFUL_WITHOUT_A_SERVER = ("init", "doctor", "status", "distil")


@dataclass(frozen=True)
class Session:
    """One run of a command: its settings, its client, and the options that made them."""

    settings: Settings
    client: Client
    flags: Json  # the connection's options as they were typed; None where one was not
    as_json: bool

    @property
    def home(self) -> str | None:
        """The project's namespace, or None outside a project, where the token decides."""
        return self.settings.home

    def final_call(self, operation: str, /, **fields: Any) -> Json:
        """Make the call whose reply is the command's result. With --json, the command ends here."""
        return self.exit_if_json(self.client.call(operation, **fields))

    def exit_if_json(self, reply: Json, *, failed: bool = False) -> Json:
        """With --json, print the reply and exit. Otherwise note what it lacks, and give it back."""
        if self.as_json:
            print(json.dumps(reply, ensure_ascii=False))
            raise typer.Exit(failed or not reply["ok"])
        for shard in reply.get("missing_shards", ()):
            note(f"shard {shard} did not answer, and is left out")
        return reply


def _option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Connection", show_default=False)


Namespace = Annotated[str | None, _option("The namespace.", "--namespace", "-n")]
Profile = Annotated[str | None, _option("A server saved by `loredb login`.")]
Host = Annotated[str | None, _option("The server, as HOST or HOST:PORT.")]
Port = Annotated[int | None, _option("Its NDJSON port; 9470 unless given.")]


def _common_options(
    *,
    as_json: Annotated[bool, typer.Option("--json", help="Print the reply as JSON.")] = False,
    namespace: Namespace = None,
    profile: Profile = None,
    host: Host = None,
    port: Port = None,
    token: Annotated[str | None, _option("The token; LOREDB_TOKEN is safer.", "--token")] = None,
    tls: Annotated[bool | None, _option("Connect with TLS.", "--tls")] = None,
    tls_ca: Annotated[Path | None, _option("Connect with TLS, trusting this PEM file.")] = None,
) -> None:
    """Declare the options that `command` adds. Only the signature is used."""


def command(
    app: typer.Typer,
    name: str | None = None,
    *,
    namespaced: bool = True,
    as_json: bool = True,
    timeout_s: float = 60,
) -> Callable[[Callable[Concatenate[Session, ...], None]], None]:
    """Register a function that takes a Session, adding the options that make one.

    One that is not `namespaced` has no --namespace, and one without `as_json` has no --json.
    """
    common = dict(inspect.signature(_common_options).parameters)
    if not namespaced:
        del common["namespace"]
    if not as_json:
        del common["as_json"]

    def register(function: Callable[Concatenate[Session, ...], None]) -> None:
        title = name or function.__name__

        def run(invocation: typer.Context, **arguments: Any) -> None:
            flags = {option: arguments.pop(option) for option in common}
            wants_json = flags.pop("as_json", False)
            with _errors_reported(wants_json, invocation):
                if flags.get("namespace") == "":  # as an unset variable gives
                    raise invalid("--namespace", "is empty")
                _refuse_nan(arguments)
                settings = load_settings(Path(), flags)
                if namespaced:
                    settings = _settled_for(title, settings, arguments.get("dry_run", False))
                with connect(settings.server, settings.named_namespace, timeout_s) as client:
                    function(Session(settings, client, flags, wants_json), **arguments)

        # Typer makes a command's options from its signature and annotations.
        _session, *own = inspect.signature(function).parameters.values()
        invocation = inspect.signature(run).parameters["invocation"]
        parameters = [invocation, *own, *common.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(title, help=function.__doc__)(run)

    return register


def _refuse_nan(arguments: dict[str, Any]) -> None:
    """Refuse `nan`, which passes every check of a range."""
    for name, value in arguments.items():
        if isinstance(value, float) and isnan(value):
            raise invalid(flag_of(name), "must be a number")


def _settled_for(command_name: str, settings: Settings, is_dry_run: bool) -> Settings:
    """Settle the project's namespace, so that no command acts on another repository's."""
    try:
        return settled(settings, may_claim=command_name in _CLAIMING and not is_dry_run)
    except LoreError:
        if command_name not in _USEFUL_WITHOUT_A_SERVER:
            raise
        return settings


@contextmanager
def _errors_reported(as_json: bool, invocation: typer.Context | None = None) -> Iterator[None]:
    try:
        yield
    except (LoreError, StartupError) as error:
        _report(error, as_json, invocation)
        raise typer.Exit(1) from None


reporting_errors = _errors_reported(as_json=False)  # a decorator, for commands with no Session


def _report(
    error: LoreError | StartupError, as_json: bool, invocation: typer.Context | None
) -> None:
    code = error.code if isinstance(error, LoreError) else Code.INVALID_REQUEST
    if as_json:
        print(json.dumps({"ok": False, "error": {"code": code, "message": str(error)}}))
    message = str(error).replace("agent_id: ", "namespace: ", 1)  # the field has AegisDB's name
    if invocation and isinstance(error, LoreError):
        message = as_typed(message, invocation)
    print(f"loredb: {plain(message)}", file=sys.stderr)
    gateway_did_answer = "no answer from the " in message  # it is a role behind it that did not
    if code is Code.UNAUTHORIZED:
        print(
            "Pass a token with --token, set LOREDB_TOKEN, or use `loredb login`.", file=sys.stderr
        )
    elif isinstance(error, LoreError) and code is Code.UNAVAILABLE and not gateway_did_answer:
        print(f"{no_answer_advice(error)}.", file=sys.stderr)
