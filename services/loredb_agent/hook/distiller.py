"""Starting the distiller from a hook, and telling a user once that there is one."""

import os
import sys
import time

from loredb.model.limits import DISTIL_IDLE_MS
from loredb_agent import state
from loredb_agent.hook.session import Session
from loredb_agent.state.places import state_folder

NOTICE = (
    "LoreDB briefs agents from notes, which your own model can distil from your sessions. Until "
    "you allow that, it notes only what you or the agent ask it to; the facts that release 0.1.0 "
    "captured can be searched, but are not injected. `loredb init` turns distilling on, and "
    "`loredb distil` goes through past sessions. Both state the cost and ask first."
)


def start_distiller(session: Session, has_ended: bool) -> None:
    """Start it if the user has agreed to it. Nobody waits for it."""
    if not (session.settings.distils and session.capturing):
        return
    # A session's start only looks for those that never ended, which need not be done often.
    since_ms = 1000 * time.time() - session.activity.latest("distiller").get("time", 0)
    if not has_ended and since_ms < DISTIL_IDLE_MS:
        return
    session.activity.note("distiller")
    os.chdir(session.settings.project.root)
    # -P keeps the project's own modules from being imported in place of ours.
    command = [sys.executable, "-P", "-m", "loredb_cli", "distil", "--background"]
    if has_ended:
        command.append(f"--ended={session.id}")
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setsid=True)


def notice_for(session: Session) -> str:
    """Give the notice, once, to a user who has sessions and has not said yes or no."""
    told = state_folder() / "told-of-distilling"
    is_undecided = session.settings.distil is None and session.capturing
    if not is_undecided or told.exists() or not session.activity.latest("captured"):
        return ""
    state.write(told, {})
    return NOTICE
