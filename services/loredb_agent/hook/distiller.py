"""Starting the distiller from a hook, and telling a user once that there is one."""

import os

from loredb.model.limits import DISTIL_IDLE_MS
from loredb_agent import state
from loredb_agent.hook.process import loredb_command
from loredb_agent.hook.session import Session
from loredb_agent.state.places import state_folder

NOTICE = (
    "LoreDB briefs agents from notes, which your own model can distil from your sessions. Until "
    "you allow that, it notes only what you or the agent ask it to. `loredb init` turns "
    "distilling on, and `loredb distil` goes through past sessions. Both state the cost and ask "
    "first."
)


def start_distiller(session: Session, has_ended: bool) -> None:
    """Start `loredb distil --background`, if the user has agreed to it. Nobody waits for it."""
    if not (session.settings.distils and session.is_capturing):
        return
    # A session's start only looks for those that never ended, which need not be done often.
    if not has_ended and session.activity.age_ms("distiller") < DISTIL_IDLE_MS:
        return
    session.activity.note("distiller")
    os.chdir(session.settings.project.root)
    command = loredb_command("distil", "--background")
    if has_ended:
        command.append(f"--ended={session.id}")
    # subprocess would do the same, but takes milliseconds to import.
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    os.posix_spawn(command[0], command, os.environ, file_actions=quiet, setsid=True)


def distiller_notice(session: Session) -> str:
    """Give the notice, once, to a user who has sessions and has not said yes or no."""
    told = state_folder() / "told-of-distilling"
    is_undecided = session.settings.distil is None and session.is_capturing
    if not is_undecided or told.exists() or not session.activity.latest("captured"):
        return ""
    state.write(told, {})
    return NOTICE
