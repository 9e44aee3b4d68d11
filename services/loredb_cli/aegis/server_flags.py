"""The server flags that print an answer and start no server."""

import sys

from loredb_server.settings import FLAG_FORM, Values, make_parser


def run_one_shot(values: Values) -> int | None:
    if values["help"]:
        from loredb_cli.commands.app import overview

        print(overview(), make_parser(FLAG_FORM).format_help(), sep="\n", file=sys.stderr)
        return 0
    if values["hash_token"] is not None or values["health_check"]:
        from loredb_cli.aegis import tools as aegis_tools

        if values["health_check"]:
            tls = bool(values["tls_cert"]) and "ndjson" in values["tls_ports"]
            return aegis_tools.health_check(values["port"], tls)
        return aegis_tools.hash_token(values["hash_token"])
    return None
