"""The server flags that print an answer and start no server."""

import sys

from loredb_server.settings import FLAG_FORM, Values, make_parser


def run_one_shot(values: Values) -> int | None:
    """Answer --help, --health-check or --hash-token. Give an exit code, or None if none is given.

    Each imports what it needs only when it is asked for, so that a server starts no later.
    """
    if values["help"]:
        from loredb_cli.commands.app import overview

        print(overview(), make_parser(FLAG_FORM).format_help(), sep="\n", file=sys.stderr)
        return 0
    if values["health_check"]:
        from loredb_cli.aegis.health_check import is_healthy

        has_tls = bool(values["tls_cert"]) and "ndjson" in values["tls_ports"]
        return 0 if is_healthy(values["port"], has_tls) else 1
    if values["hash_token"] is not None:
        from loredb_gateway.auth.tokens import Token, digest_of

        print(Token(digest_of(values["hash_token"])).line())
        return 0
    return None
