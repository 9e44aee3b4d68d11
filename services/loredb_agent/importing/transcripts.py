"""Past Claude Code sessions, through the same reader and capture as the hook."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from loredb.errors import StartupError
from loredb_agent.code.checkout import Checkout
from loredb_agent.config.identity import personal_namespace
from loredb_agent.config.settings import Settings, load_settings
from loredb_agent.hook.batches import batches, cited_by
from loredb_agent.hook.claude.reader import Reader
from loredb_agent.hook.echoes import Echoes
from loredb_agent.hook.transcript import Transcript, as_text
from loredb_agent.hook.turns import Turns
from loredb_agent.importing.files import open_text
from loredb_agent.importing.importer import Importer
from loredb_agent.importing.tables import has_text, json_lines
from loredb_client.results import Json

HEAD_LINES = 50


def head_of(path: Path) -> list[Json]:
    """Give the objects among a file's first lines."""
    return [entry for _, entry in islice(json_lines(path), HEAD_LINES) if isinstance(entry, dict)]


def is_transcript(head: list[Json]) -> bool:
    """Tell a transcript by its first lines, which may all be bookkeeping."""
    spoken = (each.get("type") in ("user", "assistant") and "message" in each for each in head)
    return any(spoken) or any("sessionId" in each and not has_text(each) for each in head)


def import_transcript(path: Path, importer: Importer, settings: Settings, flags: Json) -> None:
    """Send a session where its own project's hooks would have sent it.

    The account counts each memory once, and names each line that could not be read.
    """
    head = head_of(path)
    if folder := _first("cwd", head):
        own = settings_of_project(Path(folder), f"its project, {folder}, is gone", settings, flags)
    else:
        own = settings_of_project(None, "", settings, flags)
    request = {
        "namespace": own.namespace,
        "session_id": _first("sessionId", head) or path.stem[:64],
        "visibility": "private" if importer.private else own.capture,
        "personal_namespace": personal_namespace(own, importer.client.call("whoami")),
        "dry_run": importer.dry_run,
    }
    checkout = Checkout(own.project)
    cursor: Json = {}
    with _as_utf8(path) as file:
        transcript = Transcript(file)
        turns = Turns(cursor, own.project, Echoes(None))
        steps = Reader(transcript, path.parent, cursor, turns).steps(has_ended=True)
        for batch in _without_repeats(batches(steps, cursor)):
            # What those files held at the time is not known.
            files = [each | {"hash": ""} for each in cited_by(batch, checkout)["files"]]
            reply = importer.client.call("capture", files=files, **request, **batch)
            new = reply["new_exchanges"] + reply["new_facts"]
            importer.counts.update(added=new, unchanged=len(reply["ids"]) - new)
            importer.advance(len(reply["ids"]))
        for number in _line_numbers(file, transcript.damaged):
            importer.refuse(f"{path}:{number}", "it is not a JSON object, or is cut off")


def _first(field: str, head: list[Json]) -> str:
    return next((text for entry in head if (text := as_text(entry.get(field)))), "")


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
    elif if_missing and not settings.named_namespace:
        raise ValueError(f"{if_missing}: name a --namespace for it")
    if own.server != settings.server or own.capture == "off":
        raise ValueError(f"its project, {own.project.root}, uses another server or has capture off")
    return own


@contextmanager
def _as_utf8(path: Path) -> Iterator[BinaryIO]:
    """Open a copy in the form that the host writes, as an editor or a shell may have saved it."""
    with open_text(path) as source, TemporaryFile() as copy:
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
