"""The settings that hooks, MCP and commands all go by: a client's, and its project's namespace."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loredb.settings.client import DISTIL_OFF, Server, read_client_settings, read_project_file
from loredb_agent.git.directory import fingerprint
from loredb_agent.git.project import Project, find_project, settlement_path

_OF_DISTILLING = ("distil", "distil_daily_tokens", "distil_timeout_s")


class Settings(NamedTuple):
    """The settings that hold in one project."""

    server: Server
    project: Project
    profile: str | None = None
    named_namespace: str | None = None
    personal_namespace: str | None = None
    also: tuple[str, ...] = ()
    capture: str = "shared"
    # What distils sessions in the background: a host's name, a shell command, or DISTIL_OFF.
    # None until the user has said.
    distil: str | None = None
    distil_daily_tokens: int = 200_000
    distil_timeout_s: int = 300
    # What the server has agreed to for this repository. None until then, and if one is named.
    settled_namespace: str | None = None

    @property
    def distils(self) -> bool:
        """Whether sessions are distilled in the background."""
        return self.distil not in (None, DISTIL_OFF)

    @property
    def namespace(self) -> str:
        """The project's namespace: the one that is named, else settled, else derived."""
        return self.named_namespace or self.settled_namespace or self.project.default_namespace()

    @property
    def is_settled(self) -> bool:
        """Whether `namespace` is certain. If not, it may be another repository's."""
        return bool(self.named_namespace or self.settled_namespace or not self.project.git)

    @property
    def home(self) -> str | None:
        """The namespace, if there is a project or it is named. Otherwise the token decides."""
        return self.namespace if self.project.git or self.named_namespace else None


def load_settings(
    folder: Path, flags: Mapping[str, Any] | None = None, use_environment: bool = True
) -> Settings:
    """Read the settings of the project that a folder is in.

    `flags` are named like the settings; one that is None is looked up.
    """
    project = find_project(folder)
    server, profile, values = read_client_settings(
        flags or {}, project.settings_file, use_environment
    )
    settings = Settings(
        server=server,
        project=project,
        profile=profile,
        named_namespace=values.get("namespace"),
        personal_namespace=values.get("personal_namespace"),
        also=values.get("also", ()),
        capture=values["capture"],
        **{name: values[name] for name in _OF_DISTILLING if name in values},
    )
    if settings.named_namespace or not project.git:
        return settings
    return settings._replace(settled_namespace=settled_namespace_at(project.git, server.address))


def named_profile(folder: Path) -> str | None:
    """Give the profile that a project's own file names, if any."""
    return read_project_file(find_project(folder).settings_file).get("profile")


def project_folder(cwd: object = None) -> Path:
    """Give the folder of an agent's project. `cwd` is what its event says, and may be anything.

    An agent may change directory, and is still working on the project that it started in.
    """
    if started_in := os.environ.get("CLAUDE_PROJECT_DIR"):
        return Path(started_in)
    return Path(cwd) if isinstance(cwd, str) else Path()


def settled_namespace_at(git: Path, address: str) -> str | None:
    """Give the namespace that was settled for a checkout, unless its remotes have changed."""
    try:
        record = json.loads(settlement_path(git, address).read_bytes())
        return str(record["namespace"]) if record["fingerprint"] == fingerprint(git) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None
