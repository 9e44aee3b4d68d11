"""`loredb client`, `gen-token` and `gen-key`."""

import argparse
import json
import secrets
import sys
from contextlib import closing
from pathlib import Path

from loredb.model.errors import LoreError, StartupError
from loredb_agent.config.clients import connect
from loredb_agent.config.settings import load_settings
from loredb_client.ndjson.pools import Pool
from loredb_client.results import Json


def run_tool(arguments: list[str]) -> int:
    """Run the tool that the first argument names, and give its exit code."""
    parser = _parser()
    parsed = vars(parser.parse_args(arguments))
    fields = {name: value for name, value in parsed.items() if value is not None}
    match fields.pop("tool"):
        case "gen-key":
            print(secrets.token_hex(32))
            return 0
        case "gen-token":
            from loredb_cli.aegis.gen_token import gen_token

            try:
                return gen_token(fields)
            except LoreError as error:
                parser.error(str(error))
        case _:
            return _client(fields)


def _client(request: Json) -> int:
    """Send a request as AegisDB's client would, and print the whole reply, even a refusal.

    `Client.call` would add fields of its own, and turn a refusal into an error.
    """
    flags = {name: request.pop(name, None) for name in ("host", "port", "token")}
    if request["operation"] == "put":
        request["operation"] = "insert"
    try:
        endpoint = connect(load_settings(Path(), flags).server)
        line = json.dumps(request | {"token": endpoint.token}).encode() + b"\n"
        with closing(Pool()) as pool:
            reply = json.loads(pool.exchange(endpoint, line))
    except (OSError, ValueError, StartupError) as error:
        print(f"loredb: no answer from the server: {error}", file=sys.stderr)
        return 1
    print(json.dumps(reply, indent=2, ensure_ascii=False))
    return 0 if reply["ok"] else 1


def _tags(text: str) -> list[str]:
    return [tag for tag in text.split(",") if tag]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="loredb")
    tools = parser.add_subparsers(dest="tool", required=True)
    tools.add_parser("gen-key", description="Print 32 random bytes in hex.")

    token = tools.add_parser("gen-token", description="Print a token and its token-file line.")
    token.add_argument("--namespace")
    token.add_argument("--scope", choices=("ro", "rw", "admin"))
    token.add_argument("--token", dest="new_token", help="the secret; random unless given")
    token.add_argument("--name", help="the user, who is the author of what the token writes")

    client = tools.add_parser("client", description="Send one request, and print the reply.")
    client.add_argument("--host")
    client.add_argument("--port", type=int)
    client.add_argument("--token")
    operations = client.add_subparsers(dest="operation", required=True)
    operations.add_parser("ping")
    operations.add_parser("stats")
    for name in ("get", "delete"):
        operations.add_parser(name).add_argument("id", type=int)

    put = operations.add_parser("put")
    put.add_argument("data", metavar="TEXT")
    put.add_argument("--type", default="episodic")
    put.add_argument("--tags", type=_tags)
    put.add_argument("--importance", type=float)
    put.add_argument("--confidence", type=float)
    put.add_argument("--session", dest="session_id")
    put.add_argument("--ttl-ms", type=int)

    search = operations.add_parser("search")
    search.add_argument("--query")
    search.add_argument("--type")
    search.add_argument("--tags", type=_tags)
    search.add_argument("--match", choices=("all", "any"))
    search.add_argument("--top-k", type=int, default=10)
    search.add_argument("--start", dest="start_time", type=int)
    search.add_argument("--end", dest="end_time", type=int)
    return parser
