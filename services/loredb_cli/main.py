"""The entry point. It imports only what the chosen command needs, so each starts quickly."""

import gc
import io
import os
import sys

from loredb import __version__
from loredb_cli.table import AEGIS_TOOLS, ROLES, module_of


def main() -> None:
    """Run the command that the arguments name, and exit with its code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may not be UTF-8
    try:
        sys.exit(_dispatch(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)  # as a shell reports SIGINT
    except ModuleNotFoundError:
        from loredb.runtime.distributions import is_full, needs_full

        if is_full():
            raise
        sys.exit(f"loredb: {needs_full('this command')}")


def _dispatch(arguments: list[str]) -> int:
    if len(arguments) > 1 and arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    command = arguments[0] if arguments else ""
    if command == "hook" and "--help" not in arguments:
        from loredb_agent.hook.main import run_hook

        run_hook()
    if command == "--version":
        print(f"loredb {__version__}")
        return 0
    if command in AEGIS_TOOLS:
        from loredb_cli.aegis.tools import run_tool

        return run_tool(arguments)
    if arguments in ([], ["-h"], ["--help"]):
        from loredb.runtime.distributions import is_full

        if not is_full():  # where there is a server, it answers these
            return _dispatch(["help"])
    if not arguments and _is_typed_at_a_terminal():
        from loredb_server.settings import has_server_variable

        if not has_server_variable():  # which stands for a flag, as in the container image
            return _dispatch(["help"])
    if command in ROLES or command.startswith("-") or not arguments:
        _serve(command, arguments)
    _run_with_typer(command, arguments)
    return 0


def _is_typed_at_a_terminal() -> bool:
    """Say whether a person seems to be waiting for this process.

    One who sends its log elsewhere, or runs it in the background, means it to be a server.
    """
    stdin = 0
    stderr = 2
    if not (os.isatty(stdin) and os.isatty(stderr)):
        return False
    try:
        return os.tcgetpgrp(stdin) == os.getpgrp()
    except OSError:  # it is not the controlling terminal, so it has no background
        return True


def _serve(command: str, arguments: list[str]) -> None:
    """Run a role. With only flags, or no arguments at all, be a server in place of AegisDB."""
    from loredb.runtime.distributions import mixed_versions

    if problem := mixed_versions():
        sys.exit(f"loredb: {problem}")
    from loredb_cli.aegis.server_flags import run_one_shot
    from loredb_server.process import run_server
    from loredb_server.settings import FLAG_FORM

    if command in ROLES:
        run_server(command, arguments[1:], run_one_shot)
    else:
        run_server(FLAG_FORM, arguments, run_one_shot)


def _run_with_typer(command: str, arguments: list[str]) -> None:
    # What is imported lasts as long as the process, so looking through it for garbage is wasted.
    gc.disable()
    from typer.main import get_command

    if module := module_of(command):
        from loredb_cli.commands.loading import add_commands, empty_app

        app = empty_app()
        add_commands(app, module)
    else:  # the help, or a mistake for which Typer suggests the nearest command
        from loredb_cli.commands.app import app
    run = get_command(app)  # which imports the rest of Typer
    gc.freeze()
    gc.enable()
    run(["--help"] if command == "help" else arguments, prog_name="loredb")
