"""Which server and namespace a run of the hook uses."""

from pathlib import Path

from loredb_agent.config.settings import Settings, load_settings


def settings_for(folder: Path, deadline: float, is_start: bool) -> tuple[Settings, str]:
    """Give a folder's settings and, at a session's start, anything to tell the user about them.

    The server is asked at a session's start, and otherwise only while the namespace is unsettled.
    If it cannot say, the namespace is an `Unsettled`, for which a Wire sends nothing.
    """
    settings = load_settings(folder)
    if settings.named_namespace or not settings.project.git:
        return settings, ""
    if settings.settled_namespace and not is_start:
        return settings, ""

    from loredb_agent.projects.in_hook import settle_in_hook

    return settle_in_hook(settings, deadline, is_start)
