"""What `loredb serve` says once it is listening."""

import os
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from loredb import __version__
from loredb.runtime.network import address_of
from loredb_gateway.config import GatewayConfig
from loredb_server.settings import Values


def banner(values: Values, tokens_on: bool) -> str:
    """Say where the server listens and keeps its data, and what to try first."""
    secured = values["tls_ports"] if values["tls_cert"] else ()
    rows = [*_addresses(values, secured), ("Data", values["data_dir"])]
    if values["replicate_from"]:  # whose tokens apply here too
        rows.append(("Follows", f"{values['replicate_from']}, read-only"))
        advice = []
    else:
        rows.append(("Tokens", "required" if tokens_on else "off"))
        advice = _first_steps(values["port"], "ndjson" in secured, tokens_on)
    table = [f"  {name:7} {text}" for name, text in rows]
    return "\n".join([f"LoreDB {__version__} is ready", "", *table, "", *advice])


def _addresses(values: Values, secured: Collection[str]) -> Iterator[tuple[str, str]]:
    ports = {"NDJSON": values["port"], "gRPC": values["grpc_port"], "HTTP": values["http_port"]}
    for name, port in ports.items():
        if port:
            suffix = " (TLS)" if name.lower() in secured else ""
            yield name, address_of(values["bind"], port) + suffix
    if values["http_port"]:
        scheme = "https" if "http" in secured else "http"
        host = "localhost" if values["bind"] in ("0.0.0.0", "::") else values["bind"]
        yield "Page", f"{scheme}://{address_of(host, values['http_port'])}/"


def _first_steps(port: int, has_tls: bool, tokens_on: bool) -> list[str]:
    options = ""
    if port != GatewayConfig.port:
        options += f" --port {port}"
    if has_tls:
        options += " --tls"
    if tokens_on:
        options += " --token TOKEN"
    command = _command()
    return [
        "Try this in another terminal:",
        "",
        f'  {command} remember "Orders live in Postgres, as refunds need transactions"{options}',
        f'  {command} recall "which database holds purchases?"{options}',
        "",
        f"To give a project's coding agents this memory, run `{command} init` in it.",
        "",
    ]


def _command() -> str:
    """Give the command that runs this same program from the current directory."""
    script = Path(sys.argv[0])
    on_path = shutil.which("loredb")
    if script.name != "loredb":
        return f"{shlex.quote(sys.executable)} -m loredb_cli"
    if on_path and script.exists() and script.samefile(on_path):
        return "loredb"
    inside = script.absolute().is_relative_to(Path.cwd())
    return shlex.quote(os.path.relpath(script) if inside else str(script))
