"""Past Claude Code sessions, through the same reader and capture as the hook."""

from itertools import islice
from pathlib import Path

from loredb.errors import StartupError
from loredb_agent.code.checkout import Checkout
from loredb_agent.config.identity import personal_namespace
from loredb_agent.config.settings import Settings, load_settings
from loredb_agent.hook.echoes import Echoes
from loredb_agent.hook.transcript import Reader, batches, cited_by
from loredb_agent.importing.importer import Importer
from loredb_agent.importing.tables import has_text, json_lines
from loredb_client.results import Json

HEAD_LINES = 50


def head_of(path: Path) -> list[Json]:
    return [entry for _, entry in islice(json_lines(path), HEAD_LINES) if isinstance(entry, dict)]


def is_transcript(head: list[Json]) -> bool:
    """Its first lines may all be bookkeeping."""
    spoken = (each.get("type") in ("user", "assistant") and "message" in each for each in head)
    return any(spoken) or any("sessionId" in each and not has_text(each) for each in head)


def import_transcript(path: Path, importer: Importer, settings: Settings, flags: Json) -> None:
    """Each goes where its own project's hooks would have sent it."""
    head, own = head_of(path), settings
    folder = next((Path(e["cwd"]) for e in head if isinstance(e.get("cwd"), str)), None)
    if folder and folder.is_dir():
        try:
            own = load_settings(folder, flags)
        except StartupError as error:
            raise ValueError(str(error)) from None
    elif folder and not settings.named_namespace:
        raise ValueError(f"its project, {folder}, is gone: name a --namespace for it")
    if own.server != settings.server or own.capture == "off":
        raise ValueError(f"its project, {own.project.root}, uses another server or has capture off")
    request = {
        "namespace": own.namespace,
        "session_id": next((e["sessionId"] for e in head if "sessionId" in e), path.stem[:64]),
        "visibility": "private" if importer.private else own.capture,
        "personal_namespace": personal_namespace(own, importer.client.call("whoami")),
        "dry_run": importer.dry_run,
    }
    cursor: Json = {}
    for batch in batches(Reader(cursor, own.project, Echoes(None)).lines(path), cursor):
        # What those files held at the time is not known.
        files = [each | {"hash": ""} for each in cited_by(batch, Checkout(own.project))["files"]]
        reply = importer.client.call("capture", files=files, **request, **batch)
        new = reply["new_exchanges"] + reply["new_facts"]
        importer.counts.update(added=new, unchanged=len(reply["ids"]) - new)
        importer.advance(len(reply["ids"]))
