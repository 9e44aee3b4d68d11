"""Settling a namespace within a hook's time, and what to do when that is not possible."""

import subprocess
from contextlib import suppress

from loredb.model.errors import LoreError
from loredb_agent.config.settings import Settings
from loredb_agent.git.directory import fingerprint
from loredb_agent.hook.process import loredb_command
from loredb_agent.hook.wire import Wire
from loredb_agent.namespaces.settlement import Settler, unsettled_name
from loredb_agent.state.activity import Activity

SPOOLING_S = 0.15  # kept back, so that a silent server does not cost a capture
NOTICE_STARTS = 5  # how many sessions' starts tell of memories that were left behind
BACKGROUND_EVERY_MS = 60_000


def settle_in_hook(settings: Settings, deadline: float, is_start: bool) -> tuple[Settings, str]:
    """Give the settings with the best namespace that can be had in time, and any notice."""
    if not is_start:
        deadline -= SPOOLING_S
    wire = Wire(settings.server, "", deadline)
    settler = Settler(settings, wire.call, deadline)
    try:
        namespace, left_behind = settler.settle()
    except LoreError:  # the hook's own request will meet the cause, and report it
        return _without_an_answer(settings, settler, is_late=wire.left_s() <= 0), ""
    finally:
        wire.hand_over()
    notice = ""
    if is_start and left_behind and settler.count_notice() <= NOTICE_STARTS:
        notice = f"LoreDB: {left_behind.notice(namespace)}"
    return settings._replace(settled_namespace=namespace), notice


def _without_an_answer(settings: Settings, settler: Settler, is_late: bool) -> Settings:
    """Keep the namespace that was settled before, or else hold everything back."""
    if not settings.settled_namespace:
        assert settings.project.git
        waiting = unsettled_name(fingerprint(settings.project.git))
        settings = settings._replace(settled_namespace=waiting)
        with suppress(TimeoutError):  # its spool is still found, unless it changes again
            settler.postpone()
    if is_late:
        _settle_in_background(settings)
    return settings


def _settle_in_background(settings: Settings) -> None:
    """Leave it to a command, as a far server or a huge history may never fit in a hook's time."""
    activity = Activity(settings.server.address, settings.namespace)
    if activity.age_ms("settling") < BACKGROUND_EVERY_MS:
        return
    activity.note("settling")
    subprocess.Popen(
        loredb_command("project", "settle"),
        cwd=settings.project.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
