"""Which of the two distributions is installed, and how to get from the light one to the full one.

Neither is on a package index, where its name could belong to anyone. So advice always names a
path or a URL, and never a bare name.
"""

import json
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import loredb

LIGHT = "loredb-client"


def is_full() -> bool:
    """Say whether the server is installed, as it is by the full distribution alone."""
    spec = find_spec("loredb_server")
    return bool(spec and spec.origin)  # a folder that an uninstall left behind has no origin


def needs_full(what: str) -> str:
    """Say that something is beyond the light distribution, and give the commands that add it."""
    python = shlex.quote(sys.executable)
    source = shlex.quote(full_source(json.loads(_record_of_light("direct_url.json") or "{}")))
    # The two share files, so the light one goes first: removed later, it would take those along.
    if _record_of_light("INSTALLER").strip() == "uv":  # whose environments have no pip
        removal = f"uv pip uninstall --python {python} {LIGHT}"
        installation = f"uv pip install --python {python} {source}"
    else:
        removal = f"{python} -m pip uninstall --yes {LIGHT}"
        installation = f"{python} -m pip install {source}"
    return (
        f"{what} needs the full LoreDB, and only {LIGHT} is installed. To replace it:\n"
        f"  {removal}\n  {installation}"
    )


def mixed_versions() -> str:
    """Say what is wrong if one distribution was installed over another version of the other."""
    site_packages = Path(loredb.__file__).parents[1]
    found = sorted(
        record.stem
        for name in ("loredb", "loredb_client")
        for record in site_packages.glob(f"{name}-*.dist-info")
    )
    if len({each.partition("-")[2] for each in found}) < 2:
        return ""
    return (
        f"{' and '.join(found)} are both installed, and have overwritten each other's files: "
        "uninstall both, and then install the full one, which has all that the other has"
    )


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
        return f"{parent}/loredb-{loredb.__version__}-py3-none-any.whl"
    return "/path/to/a/checkout/of/loredb"


def _record_of_light(name: str) -> str:
    """Read one of the files in which an installer describes the light distribution."""
    from importlib import metadata  # slow to import, and only needed for advice

    for distribution in metadata.distributions(name=LIGHT):
        return distribution.read_text(name) or ""
    return ""
