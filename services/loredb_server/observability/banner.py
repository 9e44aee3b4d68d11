"""What `loredb serve` says once it is listening."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from loredb import __version__
from loredb.runtime.network import address_of
from loredb_gateway.config import GatewayConfig
from loredb_server.settings import Values


def banner(values: Values, tokens_on: bool) -> str:
    ports = {"NDJSON": values["port"], "gRPC": values["grpc_port"], "HTTP": values["http_port"]}
    secured = values["tls_ports"] if values["tls_cert"] else ()
    lines = [f"LoreDB {__version__} is ready", ""]
    for name, port in ports.items():
        if port:
            suffix = " (TLS)" if name.lower() in secured else ""
            lines.append(f"  {name:7} {address_of(values['bind'], port)}{suffix}")
    if values["http_port"]:
        host = "localhost" if values["bind"] in ("0.0.0.0", "::") else values["bind"]
        address = address_of(host, values["http_port"])
        lines.append(f"  {'Page':7} http{'s' * ('http' in secured)}://{address}/")
    lines.append(f"  {'Data':7} {values['data_dir']}")
    if values["replicate_from"]:  # whose tokens apply here too
        return "\n".join([*lines, f"  {'Follows':7} {values['replicate_from']}, read-only", ""])
    lines.append(f"  {'Tokens':7} {'required' if tokens_on else 'off'}")

    options = "" if values["port"] == GatewayConfig.port else f" --port {values['port']}"
    options += " --tls" * ("ndjson" in secured) + " --token TOKEN" * tokens_on
    command = _command()
    lines += [
        "",
        "Try this in another terminal:",
        "",
        f'  {command} remember "Orders live in Postgres, as refunds need transactions"{options}',
        f'  {command} recall "which database holds purchases?"{options}',
        "",
        f"To give a project's coding agents this memory, run `{command} init` in it.",
        "",
    ]
    return "\n".join(lines)


def _command() -> str:
    """How to run this same program from the current directory."""
    script, on_path = Path(sys.argv[0]), shutil.which("loredb")
    if script.name != "loredb":
        return f"{shlex.quote(sys.executable)} -m loredb_cli"
    if on_path and script.exists() and script.samefile(on_path):
        return "loredb"
    inside = script.absolute().is_relative_to(Path.cwd())
    return shlex.quote(os.path.relpath(script) if inside else str(script))
