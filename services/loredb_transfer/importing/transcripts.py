"""The hosts' past sessions, through the same adapters and capture as the hook."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import orjson

from loredb.model.errors import StartupError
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
from loredb_transfer.importing.files import MAX_WHOLE_BYTES, open_text, read_whole
from loredb_transfer.importing.importer import Importer
from loredb_transfer.importing.tables import json_lines

HEAD_LINES = 50
DATABASE = ".db"


@dataclass(frozen=True)
class SessionFile:
    """A host's file, and those of its sessions that a person held."""

    path: Path
    host: Host
    sessions: list[PastSession]


def head_of(path: Path) -> list[Json]:
    """Give the objects among a file's first lines, or the one object that is spread over it."""
    if path.suffix == DATABASE:
        return []
    if (document := _spread_document(path)) is not None:
        return [document]
    return [entry for _, entry in islice(json_lines(path), HEAD_LINES) if isinstance(entry, dict)]


def recognise(path: Path, head: list[Json]) -> SessionFile | None:
    """Find the host whose sessions a file holds. The host that keeps it is asked first."""
    hosts = sorted(every_host(), key=lambda host: not is_in_history(host, path))
    for host in hosts:
        if (sessions := host.sessions_in(path.absolute(), head)) is not None:
            return SessionFile(path, host, list(filter(_was_held_by_a_person, sessions)))
    return None


def is_in_history(host: Host, path: Path) -> bool:
    """Tell whether a path lies where the host keeps its sessions."""
    history = host.history()
    return history is not None and path.resolve().is_relative_to(history[0].resolve())


def import_session(
    file: SessionFile, session: PastSession, importer: Importer, own: Settings
) -> None:
    """Send a session where its project's hooks, whose settings are `own`, would have sent it.

    The account counts each memory once, and names each line that could not be read.
    """
    own = settled(own, may_claim=not importer.dry_run)
    session_id = session.id or file.path.stem[:64]
    request = {
        "namespace": own.namespace,
        "session_id": stored_id(session_id),
        "visibility": "private" if importer.private else own.capture,
        "personal_namespace": personal_namespace(own, importer.client.call("whoami")),
        "dry_run": importer.dry_run,
    }
    checkout = Checkout(own.project)
    # What the hook sent from events, for want of a transcript, keeps the ids that it was given.
    hooks_cursor = state.read(state.session_file(stored_id(session_id), "cursor"))
    cursor: Json = {"told": hooks_cursor.get("told", {})}
    with _as_the_host_writes(file.path) as copy:
        transcript = Transcript(copy)
        turns = Turns(cursor, own.project, Echoes(None))
        reading = Reading(session_id, file.path, transcript, cursor, turns, has_ended=True)
        for batch in _without_repeats(batches(file.host.steps(reading), cursor)):
            # What those files held at the time is not known.
            files = [each | {"hash": ""} for each in cited_by(batch, checkout)["files"]]
            reply = importer.client.call("capture", files=files, **request, **batch)
            new = reply["new_exchanges"] + reply["new_facts"]
            importer.counts.update(added=new, unchanged=len(reply["ids"]) - new)
            importer.advance(len(reply["ids"]))
        for number in _line_numbers(copy, transcript.damaged):
            importer.refuse(f"{file.path}:{number}", "it is not a JSON object, or is cut off")


def settings_of_session(
    file: SessionFile, session: PastSession, settings: Settings, flags: Json
) -> Settings:
    """Give the settings of the project that a session ran in.

    A copy that does not say belongs to the current project, as its user has put it forward.
    """
    if session.folder:
        missing = f"its project, {session.folder}, is gone"
    elif is_in_history(file.host, file.path):
        missing = "its project is not known"
    else:
        missing = ""
    return settings_of_project(session.folder, missing, settings, flags)


def settings_of_project(
    folder: Path | None, if_missing: str, settings: Settings, flags: Json
) -> Settings:
    """Give the settings that the hooks have in a project. `if_missing` says why it is not here."""
    own = settings
    if folder and folder.is_dir():
        try:
            own = load_settings(folder, flags)
        except StartupError as error:
            raise ValueError(str(error)) from None
    elif if_missing and not is_namespace_forced(flags):
        raise ValueError(f"{if_missing}: name a --namespace for it")
    if own.server != settings.server or own.capture == "off":
        raise ValueError(f"its project, {own.project.root}, uses another server or has capture off")
    return own


def is_namespace_forced(flags: Json) -> bool:
    """Tell whether the user has named a namespace for every project, and not just for this one."""
    return bool(load_settings(Path("/"), flags).named_namespace)


def _was_held_by_a_person(session: PastSession) -> bool:
    was_distilling = session.folder and session.folder.is_relative_to(distillers_folder().resolve())
    return not (session.is_subagent or was_distilling)


def _spread_document(path: Path) -> Json | None:
    """Read a file that is one indented object, as some hosts save or export a session."""
    with open_text(path) as file:
        is_spread = file.readline(100).strip() == "{"
    if is_spread and path.stat().st_size <= MAX_WHOLE_BYTES:
        with suppress(orjson.JSONDecodeError):
            document: Json = orjson.loads(read_whole(path))
            return document
    return None


@contextmanager
def _as_the_host_writes(path: Path) -> Iterator[BinaryIO]:
    """Open a copy in UTF-8 JSON Lines, as an editor or a shell may have saved it otherwise."""
    with TemporaryFile() as copy:
        if path.suffix == DATABASE:
            pass  # its adapter opens it
        elif (document := _spread_document(path)) is not None:
            copy.write(orjson.dumps(document) + b"\n")
        else:
            with open_text(path) as source:
                for line in source:
                    copy.write(line.removesuffix("\n").encode(errors="replace") + b"\n")
        yield copy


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
