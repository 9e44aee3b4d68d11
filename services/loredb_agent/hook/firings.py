"""The evidence that a host really runs the hook in a project, for `loredb doctor`."""

import time
from pathlib import Path

from loredb_agent.config.places import state_folder
from loredb_agent.config.project import Project
from loredb_agent.hook import state
from loredb_agent.hosts.events import Moment

ESSENTIAL: tuple[Moment, ...] = ("start", "prompt", "stop")
REFRESH_S = 3600  # so that a prompt seldom has to write


def note_fired(host: str, project: Project, moment: Moment) -> None:
    if moment not in ESSENTIAL:
        return
    times = fired(host, project)
    if abs(time.time() - times.get(moment, 0)) > REFRESH_S:
        state.write(_path(host, project), times | {moment: round(time.time())})


def fired(host: str, project: Project) -> dict[str, int]:
    """Give about when the host last ran the hook at each essential moment, in seconds."""
    return state.read(_path(host, project))


def forget_fired(host: str, project: Project | None) -> None:
    """Drop the evidence for one project, or with None for all, as the hooks have changed."""
    paths = [_path(host, project)] if project else (state_folder() / "fired" / host).glob("*")
    for path in paths:
        path.unlink(missing_ok=True)


def _path(host: str, project: Project) -> Path:
    return state_folder() / "fired" / host / state.digest(project.git or project.root)
