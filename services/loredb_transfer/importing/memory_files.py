"""Claude Code's memory files, through the same code as the hook."""

import re
from contextlib import suppress
from pathlib import Path

from loredb_agent.config.settings import Settings
from loredb_agent.hosts.claude import projects_folder
from loredb_agent.hosts.slugs import folders_with_slug
from loredb_agent.memory_files.files import stamps_in
from loredb_agent.memory_files.sync import FolderSync
from loredb_agent.namespaces.full_client import settled
from loredb_client.results import Json
from loredb_transfer.importing.importer import Importer
from loredb_transfer.importing.transcripts import head_of, settings_of_project

MAX_TRANSCRIPTS = 20  # that are opened to learn whose folder it is


def is_memory_folder(folder: Path) -> bool:
    """Say whether this is the memory folder of one of Claude Code's projects, or a copy of one."""
    folder = _located(folder)
    has_slug = re.fullmatch(r"(?:[A-Za-z]-)?-[A-Za-z0-9-]*", folder.parent.name) is not None
    is_in_place = folder.parent.parent == projects_folder().resolve()
    return folder.name == "memory" and (has_slug or is_in_place)


def import_memory_files(
    folder: Path, importer: Importer, settings: Settings, flags: Json, only: str | None = None
) -> None:
    """Send the folder's notes, or those of `only` one file, where its project's hooks would."""
    folder = _located(folder)
    stamps = stamps_in(folder)
    try:
        project = _project_of(folder.parent)
        own = settings_of_project(project, "its project is not on this machine", settings, flags)
    except ValueError:
        if stamps:
            raise
        return  # Claude Code leaves many empty folders behind
    own = settled(own, may_claim=not importer.dry_run)
    call = importer.client.call
    sync = FolderSync(folder, own, call, call("whoami"), dry_run=importer.dry_run)
    sync.run(stamps, wait=True, recheck=True, only=only)
    importer.counts.update(sync.counts)
    importer.advance(sync.counts.total())
    for file, cause in sync.faults:
        importer.refuse(str(folder / file), cause)


def _located(folder: Path) -> Path:
    """Make the path absolute. If the folder itself is a link, it stays one."""
    if folder.is_symlink():
        return folder.parent.resolve() / folder.name
    return folder.resolve()


def _project_of(folder: Path) -> Path | None:
    """Find the project that one of Claude Code's folders is for, whose transcripts may be gone."""
    for transcript in sorted(folder.glob("*.jsonl"))[:MAX_TRANSCRIPTS]:
        with suppress(OSError, ValueError):
            named = (entry.get("cwd") for entry in head_of(transcript))
            first = next((each for each in named if isinstance(each, str)), None)
            if first and Path(first).is_dir():
                return Path(first)
    matches = folders_with_slug(folder.name)
    if len(matches) > 1:
        raise ValueError(f"its project may be {matches[0]} or {matches[1]}: start a session in it")
    return matches[0] if matches else None
