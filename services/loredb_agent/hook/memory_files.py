"""Syncing the project's memory files within the hook's time."""

from pathlib import Path

from loredb.model.errors import Code, LoreError
from loredb_agent import state
from loredb_agent.hook.session import Session
from loredb_agent.memory_files.files import Stamp, stamps_in
from loredb_agent.memory_files.folders import memory_folders, record_path


def sync_memory_files(session: Session) -> None:
    """Bring the notes level with the project's memory files, as far as the hook's time allows.

    It raises nothing. Whatever is left undone is taken up by the next call.
    """
    for folder in memory_folders(session.settings.project, session.event):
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


def _sync(session: Session, folder: Path, stamps: dict[str, Stamp]) -> None:
    # This takes time to import, and most calls find nothing to do.
    from loredb_agent.memory_files.sync import FolderSync

    scrub = session.echoes().remove_from
    sync = FolderSync(folder, session.settings, session.wire.call, session.whoami, scrub=scrub)
    try:
        sync.run(stamps, wait=False)
    finally:
        if sync.faults:
            file, cause = sync.faults[0]
            _note_problem(session, folder / file, cause)


def _note_problem(
    session: Session, path: Path, cause: object, code: Code = Code.INVALID_REQUEST
) -> None:
    session.note_problem(code, f"{path} was not taken in: {cause}")
