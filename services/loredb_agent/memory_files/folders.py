"""Which folders hold a project's memory files, and this machine's record of each."""

from contextlib import suppress
from pathlib import Path

from loredb_agent import state
from loredb_agent.config.settings import Settings
from loredb_agent.git.project import Project
from loredb_agent.hosts.claude import projects_folder, slug_of
from loredb_agent.hosts.events import Event
from loredb_agent.state.activity import Activity


def memory_folders(project: Project, event: Event) -> list[Path]:
    """Give the main checkout's memory folder, and that of the place where the session runs."""
    main_checkout = project.root
    if project.git and project.git.name == ".git":
        main_checkout = project.git.parent
    own = _transcripts_folder(event)
    if own is None:
        own = projects_folder() / slug_of(event.folder.resolve())
    parents = (projects_folder() / slug_of(main_checkout), own)
    return list(dict.fromkeys(parent.resolve() / "memory" for parent in parents))


def record_path(folder: Path, settings: Settings) -> Path:
    """Give the file in which this machine records which notes the folder has made."""
    activity = Activity(settings.server.address, settings.namespace)
    return activity.folder / f"memory-files-{state.digest(folder)}"


def loaded_by_host(settings: Settings, event: Event) -> list[int]:
    """Give the ids of the notes whose files the host of this event loads by itself."""
    if _transcripts_folder(event) is None:
        return []
    ids = set()
    for folder in memory_folders(settings.project, event):
        record = state.read(record_path(folder, settings))
        for entry in record.get("notes", {}).values():
            if entry["is_loaded"]:
                ids.add(entry["id"])
    return sorted(ids)


def _transcripts_folder(event: Event) -> Path | None:
    """Give Claude Code's folder for the session's project, or None if the host is another.

    Only the transcript's place tells: other hosts set or inherit Claude Code's variables.
    """
    folder = (event.transcript or Path()).parent
    with suppress(OSError, ValueError):
        if folder.is_absolute() and folder.parent.samefile(projects_folder()):
            return folder
    return None
