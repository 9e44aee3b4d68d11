"""The hosts' past sessions, through the same adapters and capture as the hook."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from loredb.model.errors import StartupError
from loredb.model.limits import MIB
from loredb_agent import state
from loredb_agent.config.identity import personal_namespace
from loredb_agent.config.settings import Settings, load_settings
from loredb_agent.distiller.runners import distillers_folder
from loredb_agent.git.checkout import Checkout
from loredb_agent.hook.session import stored_id
from loredb_agent.hosts import every_host
from loredb_agent.hosts.host import Host, PastSession, Reading
from loredb_agent.namespaces.full_client import settled
from loredb_agent.transcripts.batches import batches, cited_by
from loredb_agent.transcripts.echoes import Echoes
from loredb_agent.transcripts.lines import Transcript
from loredb_agent.transcripts.turns import Turns
from loredb_client.results import Json
from loredb_transfer.files import kinds
from loredb_transfer.files.input_file import Fault, InputFile
from loredb_transfer.files.json_file import JsonFile, Shape
from loredb_transfer.readers.context import Context


@dataclass(frozen=True)
class SessionFile:
    """A host's file, and its sessions."""

    file: InputFile
    host: Host
    sessions: list[PastSession]


def recognise(file: InputFile) -> SessionFile | None:
    """Find the host whose sessions a file holds. The host that keeps it is asked first."""
    head = head_of(file)
    for host in sorted(every_host(), key=lambda host: not is_in_history(host, file.location)):
        if (sessions := host.sessions_in(file.path.absolute(), head)) is not None:
            return SessionFile(file, host, sessions)
    return None


def head_of(file: InputFile) -> list[Json]:
    """Give the objects among a file's first entries, or the one object that may be a session."""
    if file.suffix == kinds.DATABASE:
        return []
    json_file = JsonFile(file)
    if json_file.shape is not Shape.OBJECT:
        return json_file.head
    if file.size > MIB and "messages" not in json_file.members:
        return []
    return [entry for _, entry in json_file.entries() if isinstance(entry, dict)]


def is_in_history(host: Host, path: Path) -> bool:
    """Tell whether a path lies where the host keeps its sessions."""
    history = host.history()
    return history is not None and path.resolve().is_relative_to(history[0].resolve())


def session_files(host: Host) -> list[Path]:
    """List the files in which a host has its sessions, oldest first."""
    if (history := host.history()) is None:
        return []
    folder, pattern = history
    files = [path for path in folder.glob(pattern) if path.is_file()]
    return sorted(files, key=lambda path: path.stat().st_mtime)


def read(found: SessionFile, sessions: Iterable[PastSession], context: Context) -> int:
    """Import some of a file's sessions, each to its own project, and say how many went in."""
    count = 0
    for session in sessions:
        place = found.file.name
        if found.file.suffix == kinds.DATABASE:
            place = f"{place}, {session.id}"
        if not was_held_by_a_person(session):
            context.account.skip(place, "a session of a subagent or of distilling")
            continue
        try:
            _capture(found, session, _settings_of_session(found, session, context), context)
            count += 1
        except ValueError as error:
            context.account.refuse(place, error)
    return count


def was_held_by_a_person(session: PastSession) -> bool:
    """Tell whether a session is neither a subagent's nor one that distilling started."""
    was_distilling = session.folder and session.folder.is_relative_to(distillers_folder().resolve())
    return not (session.is_subagent or was_distilling)


def settings_of_project(folder: Path | None, if_missing: str, context: Context) -> Settings:
    """Give the settings that the hooks have in a project. `if_missing` says why it is not here."""
    own = context.settings
    if folder and folder.is_dir():
        try:
            own = load_settings(folder, context.options.flags)
        except StartupError as error:
            raise ValueError(str(error)) from None
    elif if_missing and not context.options.is_namespace_forced:
        raise ValueError(f"{if_missing}: name a --namespace for it")
    if own.server != context.settings.server or own.capture == "off":
        raise ValueError(f"its project, {own.project.root}, uses another server or has capture off")
    return settled(own, may_claim=not context.account.is_dry_run)


def _settings_of_session(found: SessionFile, session: PastSession, context: Context) -> Settings:
    """Give the settings of the project that a session ran in.

    A copy that does not say belongs to the current project, as its user has put it forward.
    """
    if session.folder:
        missing = f"its project, {session.folder}, is gone"
    elif is_in_history(found.host, found.file.location):
        missing = "its project is not known"
    else:
        missing = ""
    return settings_of_project(session.folder, missing, context)


def _capture(found: SessionFile, session: PastSession, own: Settings, context: Context) -> None:
    """Send a session where its project's hooks, whose settings are `own`, would have sent it."""
    importer = context.importer
    file = found.file
    session_id = session.id or file.location.stem[:64]
    request = {
        "namespace": own.namespace,
        "session_id": stored_id(session_id),
        "visibility": "private" if importer.is_private else own.capture,
        "personal_namespace": personal_namespace(own, importer.whoami),
    }
    checkout = Checkout(own.project)
    # What the hook sent from events, for want of a transcript, keeps the ids that it was given.
    hooks_cursor = state.read(state.session_file(stored_id(session_id), "cursor"))
    cursor: Json = {"told": hooks_cursor.get("told", {})}
    with _as_the_host_writes(file) as copy:
        file.watch(copy)
        transcript = Transcript(copy)
        turns = Turns(cursor, own.project, Echoes(None))
        reading = Reading(session_id, file.path, transcript, cursor, turns, has_ended=True)
        for batch in _without_repeats(batches(found.host.steps(reading), cursor)):
            # What those files held at the time is not known.
            files = [each | {"hash": ""} for each in cited_by(batch, checkout)["files"]]
            importer.capture(file.name, request | batch | {"files": files})
        for number in _line_numbers(copy, transcript.damaged):
            context.account.refuse(
                f"{file.name}:{number}", "it is not a JSON object, or is cut off"
            )


@contextmanager
def _as_the_host_writes(file: InputFile) -> Iterator[BinaryIO]:
    """Open a copy in UTF-8 JSON Lines, as an editor or a shell may have saved it otherwise."""
    with TemporaryFile() as copy:
        if file.suffix != kinds.DATABASE:  # which its adapter opens
            copy.writelines(line.encode(errors="replace") + b"\n" for line in _lines_of(file))
        yield copy


def _lines_of(file: InputFile) -> Iterator[str]:
    json_file = JsonFile(file)
    if json_file.shape is Shape.LINES:
        with file.open() as text:
            yield from (line.removesuffix("\n") for line in text)
    else:
        for _, entry in json_file.entries():
            yield entry.cause if isinstance(entry, Fault) else _compact(entry)


def _compact(entry: object) -> str:
    return json.dumps(entry, ensure_ascii=False, separators=(",", ":"))


def _without_repeats(requests: Iterator[Json]) -> Iterator[Json]:
    """Send each turn once, as a resumed session may repeat its lines."""
    sent: set[str] = set()
    for request in requests:
        new = {turn["id"]: turn for turn in request["turns"] if turn["id"] not in sent}
        sent.update(new)
        yield request | {"turns": list(new.values())}


def _line_numbers(file: BinaryIO, offsets: list[int]) -> Iterator[int]:
    wanted = set(offsets)
    offset = file.seek(0)
    for number, line in enumerate(file if wanted else (), 1):
        if offset in wanted:
            yield number
        offset += len(line)
