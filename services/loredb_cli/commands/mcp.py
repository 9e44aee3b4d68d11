"""mcp: the memory tools, for an agent that starts this command itself."""

from pathlib import Path
from typing import Annotated

import typer

from loredb_agent.config.settings import project_folder
from loredb_agent.mcp import toolsets
from loredb_cli.invocation.session import (
    Host,
    Namespace,
    Port,
    Profile,
    reporting_errors,
)

app = typer.Typer()


@app.command()
@reporting_errors
def mcp(
    project: Annotated[
        Path | None, typer.Option(help="The project, if not the current folder.")
    ] = None,
    namespace: Namespace = None,
    profile: Profile = None,
    host: Host = None,
    port: Port = None,
    tools: Annotated[
        str, typer.Option(help=f"More tools to serve: any of {','.join(toolsets.NAMES)}.")
    ] = "",
) -> None:
    """Serve the memory tools to an agent, over standard input and output."""
    from loredb_agent.mcp.stdio import serve_stdio  # the SDK is slow to import

    serve_stdio(
        project or project_folder(),
        {"namespace": namespace, "profile": profile, "host": host, "port": port},
        toolsets.toolsets_in(tools),
    )
