"""Which server and namespace a run of the hook uses."""

from pathlib import Path

from loredb_agent.config.settings import Settings, load_settings


def settings_for(folder: Path, deadline: float, is_start: bool) -> tuple[Settings, str]:
    """Give a folder's settings and, at a session's start, anything to tell the user about them."""
    return load_settings(folder), ""
