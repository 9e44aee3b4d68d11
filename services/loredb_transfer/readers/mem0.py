"""What mem0's `get_all` gives, from the library or the hosted service."""

import time

from loredb_agent.state import digest
from loredb_agent.transcripts.lines import as_object
from loredb_client.results import Json
from loredb_transfer.destination.items import Home, Item, as_tags
from loredb_transfer.files.json_file import Entries, JsonFile
from loredb_transfer.files.json_values import text_of, texts_in, time_of
from loredb_transfer.readers.context import Context
from loredb_transfer.tables.columns import field_of

_OWNERS = ("user_id", "agent_id", "app_id", "run_id", "session_id")


def recognises(file: JsonFile) -> bool:
    """Tell whether the entries have their text under "memory", and under no usual name."""
    first = next((entry for _, entry in _entries(file) if isinstance(entry, dict)), {})
    return "memory" in first and "data" not in map(field_of, first)


def read(file: JsonFile, context: Context) -> None:
    """Import a memory for each of mem0's."""
    with context.following(file.file) as home:
        for place, entry in context.objects(_entries(file)):
            expires_at = time_of(entry.get("expiration_date"))
            if not text_of(entry.get("memory")):
                context.account.refuse(place, "it has no memory")
            elif expires_at and expires_at <= 1000 * time.time():
                context.account.skip(place, "it has expired")
            else:
                context.importer.add(_item(place, entry, expires_at, home))
        if "string" in (file.members.get("next"), file.members.get("previous")):
            context.account.remark("note", file.file.name, "mem0 has more pages than this one")
            context.retirement.spare(home)


def _entries(file: JsonFile) -> Entries:
    if file.members:
        return file.elements_of("results")
    return file.entries() if file.head else iter(())


def _item(place: str, entry: Json, expires_at: int | None, home: Home) -> Item:
    text = text_of(entry["memory"])
    owners = {name: entry[name] for name in _OWNERS if entry.get(name)}
    created = time_of(entry.get("created_at"), entry.get("updated_at"))
    content = {
        "type": "semantic",
        "data": text,
        "source": "mem0",
        "tags": as_tags(texts_in(entry.get("categories"))),
        "occurred_at": created,
        "expires_at": expires_at,
        "metadata": as_object(entry.get("metadata")) | owners,
    }
    if entry.get("replaced_by"):
        content["ended_at"] = time_of(entry.get("updated_at")) or created or 1
    name = digest(entry["id"]) if entry.get("id") else digest(text, owners)
    return Item(place, f"mem0 {name}", content, home)
