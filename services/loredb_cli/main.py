"""The entry point. It imports only what the chosen command needs, so each starts quickly."""

import io
import sys

from loredb import __version__

ROLES = ("serve", "storage", "query", "gateway")
AEGIS_TOOLS = ("client", "gen-token", "gen-key")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may not be UTF-8
    try:
        sys.exit(_dispatch(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"] if arguments[1:] else arguments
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
    if command in ROLES or command.startswith("-") or not arguments:
        from loredb_cli.aegis.server_flags import run_one_shot
        from loredb_server.process import run_server

        role = command if command in ROLES else ""
        run_server(role, arguments[1:] if role else arguments, run_one_shot)

    from loredb_cli.commands.app import app

    app(["--help"] if command == "help" else arguments, prog_name="loredb")
    return 0
