"""AegisDB's one-shot forms, with its arguments, output and exit codes."""

import argparse
import json
import secrets
import socket
import ssl
import sys
from pathlib import Path
from typing import Any

from loredb.model.errors import LoreError, StartupError
from loredb.v1.record_pb2 import Scope
from loredb.v1.token_pb2 import TokenAddRequest
from loredb_agent.config.clients import connect
from loredb_agent.config.settings import load_settings
from loredb_gateway.auth.service import new_token
from loredb_gateway.auth.tokens import Token, digest_of

HEALTH_TIMEOUT_S = 2


def run_tool(arguments: list[str]) -> int:
    parser = _parser()
    fields = {k: v for k, v in vars(parser.parse_args(arguments)).items() if v is not None}
    match fields.pop("tool"):
        case "gen-key":
            print(secrets.token_hex(32))
            return 0
        case "gen-token":
            try:
                return _gen_token(fields)
            except LoreError as error:
                parser.error(str(error))
        case _:
            return _client(fields)


def hash_token(secret: str) -> int:
    print(Token(digest_of(secret)).line())
    return 0


def health_check(port: int, tls: bool) -> int:
    context = None
    if tls:  # it sends no secret, and the certificate need not name the loopback address
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        reply = _ask(("127.0.0.1", port), context, {"operation": "ping"}, HEALTH_TIMEOUT_S)
        return 0 if reply["ok"] else 1
    except (OSError, ValueError, LookupError, TypeError):
        return 1


def _gen_token(fields: dict[str, Any]) -> int:
    scope = Scope.Value(f"SCOPE_{fields.pop('scope', 'unspecified').upper()}")
    token, secret = new_token(TokenAddRequest(scope=scope, **fields))  # type: ignore[arg-type]
    print(token.line(), f"token: {secret}", sep="\n")
    print(
        "Put the first line in --auth-token-file, and give the client the token.", file=sys.stderr
    )
    return 0


def _client(request: dict[str, Any]) -> int:
    try:
        flags = {name: request.pop(name, None) for name in ("host", "port", "token")}
        server = connect(load_settings(Path(), flags).server)
        request["operation"] = {"put": "insert"}.get(request["operation"], request["operation"])
        request["token"] = server.token
        reply = _ask((server.host, server.port), server.tls_context, request, server.timeout_s)
    except (OSError, ValueError, StartupError) as error:
        print(f"loredb: no answer from the server: {error}", file=sys.stderr)
        return 1
    print(json.dumps(reply, indent=2, ensure_ascii=False))
    return 0 if reply["ok"] else 1


def _ask(
    address: tuple[str, int], tls: ssl.SSLContext | None, request: dict[str, Any], timeout_s: float
) -> Any:
    plain = socket.create_connection(address, timeout_s)
    with tls.wrap_socket(plain, server_hostname=address[0]) if tls else plain as connection:
        connection.sendall(json.dumps(request).encode() + b"\n")
        with connection.makefile("rb") as replies:
            return json.loads(replies.readline())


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
