"""The evidence that a host really runs the hook in a project, for `loredb doctor`."""

import time
from pathlib import Path

from loredb_agent import state
from loredb_agent.git.project import Project
from loredb_agent.hosts.events import Moment
from loredb_agent.state.places import state_folder

ESSENTIAL_MOMENTS: tuple[Moment, ...] = ("start", "prompt", "stop")
REFRESH_S = 3600  # so that a prompt seldom has to write


def note_run(host: str, project: Project, moment: Moment) -> None:
    """Record that the host has just run the hook, if the moment is an essential one."""
    if moment not in ESSENTIAL_MOMENTS:
        return
    times = last_runs(host, project)
    if abs(time.time() - times.get(moment, 0)) > REFRESH_S:
        state.write(_path(host, project), times | {moment: round(time.time())})


def last_runs(host: str, project: Project) -> dict[str, int]:
    """Give about when the host last ran the hook at each essential moment, in seconds."""
    return state.read(_path(host, project))


def forget_runs(host: str, project: Project | None) -> None:
    """Drop the evidence for one project, or with None for all, as the hooks have changed."""
    paths = [_path(host, project)] if project else _folder(host).glob("*")
    for path in paths:
        path.unlink(missing_ok=True)


def _folder(host: str) -> Path:
    return state_folder() / "fired" / host


def _path(host: str, project: Project) -> Path:
    return _folder(host) / state.digest(project.git or project.root)
