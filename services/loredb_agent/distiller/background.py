"""Distilling with nobody watching. What goes wrong is left for `loredb status` to show."""

import os

from loredb.model.errors import LoreError, StartupError
from loredb.model.limits import DISTIL_IDLE_MS, DISTIL_MAX_AGE_MS
from loredb_agent import state
from loredb_agent.distiller.runners import runner_for
from loredb_agent.distiller.tasks import CapReachedError, Tasks
from loredb_agent.state.activity import Activity

PROBLEM = "distil_problem"  # the kind of activity
NICENESS = 10


def distil_in_background(tasks: Tasks, ended_session_id: str) -> None:
    """Distil the session that has ended, and recent ones that have gone idle, within the cap."""
    settings = tasks.settings
    if not settings.distils:
        return
    os.nice(NICENESS)
    activity = Activity(settings.server.address, settings.namespace)
    # One at a time, so that each task shows the notes that the one before it made.
    with state.locked(activity.folder / "distilling"):
        try:
            outcomes = tasks.work(
                runner_for(settings.distil or ""),
                ended_session_id=ended_session_id,
                idle_ms=DISTIL_IDLE_MS,
                max_age_ms=DISTIL_MAX_AGE_MS,
                daily_tokens=settings.distil_daily_tokens,
            )
            for _ in outcomes:  # the server keeps each one's failure
                activity.clear(PROBLEM)
        except CapReachedError:
            cap = f"{settings.distil_daily_tokens:,} tokens (distil_daily_tokens)"
            activity.note(PROBLEM, message=f"today's cap of {cap} is spent")
        except (LoreError, StartupError, OSError) as error:
            activity.note(PROBLEM, message=str(error))
