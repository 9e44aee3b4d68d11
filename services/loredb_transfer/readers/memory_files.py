"""Claude Code's memory files, through the same code as the hook."""

import re
from contextlib import suppress
from pathlib import Path

from loredb_agent.hosts.claude import projects_folder
from loredb_agent.hosts.slugs import folders_with_slug
from loredb_agent.memory_files.files import stamps_in
from loredb_agent.memory_files.sync import FolderSync
from loredb_transfer.files.input_file import InputFile
from loredb_transfer.readers.context import Context
from loredb_transfer.readers.sessions import head_of, settings_of_project

MAX_TRANSCRIPTS = 20  # that are opened to learn whose folder it is
_SLUG = re.compile(r"(?:[A-Za-z]-)?-[A-Za-z0-9-]*")


def is_project_folder(folder: Path) -> bool:
    """Tell whether this is the folder that Claude Code keeps for a project, or a copy of one."""
    return bool(_SLUG.fullmatch(folder.name)) or folder.parent == projects_folder().resolve()


def is_memory_folder(folder: Path) -> bool:
    """Tell whether this is the memory folder of one of Claude Code's projects, or a copy of one."""
    folder = _located(folder)
    return folder.name == "memory" and is_project_folder(folder.parent)


def read(folder: Path, context: Context, only: str | None = None) -> None:
    """Send the folder's notes, or those of `only` one file, where its project's hooks would."""
    folder = _located(folder)
    stamps = stamps_in(folder)
    try:
        project = _project_of(folder.parent)
        own = settings_of_project(project, "its project is not on this machine", context)
    except ValueError:
        if stamps:
            raise
        return  # Claude Code leaves many empty folders behind
    account = context.account
    importer = context.importer
    sync = FolderSync(folder, own, importer.call, importer.whoami, dry_run=account.is_dry_run)
    sync.run(stamps, wait=True, recheck=True, only=only)
    account.remark("retired", str(folder), "no longer in its source", sync.counts.pop("ended", 0))
    account.counts.update(sync.counts)
    for file, cause in sync.faults:
        account.refuse(str(folder / file), cause)


def _located(folder: Path) -> Path:
    """Make the path absolute. If the folder itself is a link, it stays one."""
    if folder.is_symlink():
        return folder.parent.resolve() / folder.name
    return folder.resolve()


def _project_of(folder: Path) -> Path | None:
    """Find the project that one of Claude Code's folders is for, whose transcripts may be gone."""
    for transcript in sorted(folder.glob("*.jsonl"))[:MAX_TRANSCRIPTS]:
        with suppress(OSError, ValueError):
            head = head_of(InputFile.at(transcript).with_json_encoding())
            named = (entry.get("cwd") for entry in head)
            first = next((each for each in named if isinstance(each, str)), None)
            if first and Path(first).is_dir():
                return Path(first)
    matches = folders_with_slug(folder.name)
    if len(matches) > 1:
        raise ValueError(f"its project may be {matches[0]} or {matches[1]}: start a session in it")
    return matches[0] if matches else None
