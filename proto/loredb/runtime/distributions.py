"""Which of the two distributions is installed, and how to get from the light one to the full one.

Neither is on a package index, where its name could belong to anyone. So advice always names a
path or a URL, and never a bare name.
"""

import json
import shlex
import sys
from importlib.util import find_spec
from typing import Any

from loredb import __version__

LIGHT = "loredb-client"


def is_full() -> bool:
    """Say whether the server is installed, as it is by the full distribution alone."""
    spec = find_spec("loredb_server")
    return bool(spec and spec.origin)  # a folder that an uninstall left behind has no origin


def needs_full(what: str) -> str:
    """Say that something is beyond the light distribution, and give the commands that add it."""
    pip = f"{shlex.quote(sys.executable)} -m pip"
    # The two share files, so the light one goes first: removed later, it would take those along.
    return (
        f"{what} needs the full LoreDB, and only {LIGHT} is installed. To replace it:\n"
        f"  {pip} uninstall --yes {LIGHT}\n"
        f"  {pip} install {shlex.quote(full_source(_light_origin()))}"
    )


def no_server_advice() -> str:
    """Say what to do when no server answers, which depends on whether there is one to start."""
    if is_full():
        return "Start one with `loredb serve`, or name yours with `loredb login HOST`"
    return "Name your team's server with `loredb login HOST`"


def full_source(origin: dict[str, Any]) -> str:
    """Give what to pass to pip for the full distribution, from the light one's direct_url.json."""
    url: str = origin.get("url", "")
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if "subdirectory" in origin:  # of an archive or a folder that holds the whole repository
        return url
    parent = url.rstrip("/").rpartition("/")[0]
    if "dir_info" in origin:
        return parent
    if url.endswith(".whl"):
        return f"{parent}/loredb-{__version__}-py3-none-any.whl"
    return "/path/to/a/checkout/of/loredb"


def _light_origin() -> dict[str, Any]:
    """Give the installer's record of where the light distribution came from, if it kept one."""
    from importlib import metadata  # slow to import, and only needed for advice

    for distribution in metadata.distributions(name=LIGHT):
        return dict(json.loads(distribution.read_text("direct_url.json") or "{}"))
    return {}
