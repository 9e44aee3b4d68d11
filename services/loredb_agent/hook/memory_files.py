"""The host's own memory files as their user's notes, which reach their other hosts and machines."""

from contextlib import suppress
from pathlib import Path

from loredb.model.errors import Code, LoreError
from loredb_agent.hook import state
from loredb_agent.hook.memory_folder import Stamp, record_path, stamps_in
from loredb_agent.hook.session import Session
from loredb_agent.hosts.claude import projects_folder
from loredb_agent.hosts.slugs import slug_of


def sync_memory_files(session: Session) -> None:
    """Bring the notes level with the project's memory files, as far as the hook's time allows.

    It raises nothing. Whatever is left undone is taken up by the next call.
    """
    for folder in _folders(session):
        path = record_path(folder, session.settings)
        try:
            stamps = stamps_in(folder)
            recorded = state.read(path).get("stamps", {})
            if recorded != {name: list(stamp) for name, stamp in stamps.items()}:
                _sync(session, folder, stamps)
        except BlockingIOError:
            continue  # another hook is at work on this folder
        except LoreError as error:
            if error.code is not Code.UNAVAILABLE:
                _note_problem(session, folder, error, error.code)
            return
        except (OSError, ValueError) as error:
            _note_problem(session, folder, error)


def loaded_by_host(session: Session) -> list[int]:
    """Give the ids of the notes whose files this session's host loads by itself."""
    if _transcripts_folder(session) is None:
        return []
    ids = set()
    for folder in _folders(session):
        record = state.read(record_path(folder, session.settings))
        for entry in record.get("notes", {}).values():
            if entry["is_loaded"]:
                ids.add(entry["id"])
    return sorted(ids)


def _sync(session: Session, folder: Path, stamps: dict[str, Stamp]) -> None:
    # These take time to import, and most calls find nothing to do.
    from loredb_agent.hook.memory_sync import FolderSync
    from loredb_agent.transcripts.echoes import Echoes

    echoes = Echoes(session.file("echoes"))
    sync = FolderSync(
        folder, session.settings, session.wire.call, session.whoami, scrub=echoes.remove_from
    )
    try:
        sync.run(stamps, wait=False)
    finally:
        for file, cause in sync.faults[:1]:
            _note_problem(session, folder / file, cause)


def _note_problem(
    session: Session, path: Path, cause: object, code: Code = Code.INVALID_REQUEST
) -> None:
    session.activity.note("problem", code=code, message=f"{path} was not taken in: {cause}")


def _folders(session: Session) -> list[Path]:
    """Give the main checkout's memory folder, and that of the place where the session runs."""
    project = session.settings.project
    main_checkout = project.root
    if project.git and project.git.name == ".git":
        main_checkout = project.git.parent
    own = _transcripts_folder(session)
    if own is None:
        own = projects_folder() / slug_of(session.event.folder.resolve())
    parents = (projects_folder() / slug_of(main_checkout), own)
    return list(dict.fromkeys(parent.resolve() / "memory" for parent in parents))


def _transcripts_folder(session: Session) -> Path | None:
    """Give Claude Code's folder for this session's project, or None if the host is another.

    Only the transcript's place tells: other hosts set or inherit Claude Code's variables.
    """
    folder = (session.event.transcript or Path()).parent
    with suppress(OSError, ValueError):
        if folder.is_absolute() and folder.parent.samefile(projects_folder()):
            return folder
    return None
