"""claude-mem's database and its JSON export: its observations and its summaries of sessions."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from loredb.model.citations import MAX_FILES, file_tag
from loredb_agent.state import digest
from loredb_client.results import Json
from loredb_transfer.destination.items import Home, Item, as_tags
from loredb_transfer.files.input_file import InputFile
from loredb_transfer.files.json_file import Entries, JsonFile
from loredb_transfer.files.json_values import lines_of, text_of, texts_in, time_of
from loredb_transfer.readers.context import Context
from loredb_transfer.readers.projects import ByProject

# Each list of the export, and its table in the database.
_TABLES = {
    "observations": "observations",
    "summaries": "session_summaries",
    "prompts": "user_prompts",
}
_OF_A_SUMMARY = ("request", "investigated", "learned", "completed", "next_steps", "notes")


def recognises(file: JsonFile) -> bool:
    """Tell whether a file is what claude-mem's export script writes."""
    is_export = "exportedAt" in file.members or "summaries" in file.members
    return is_export and file.members.get("observations") == "start_array"


def read(file: JsonFile, context: Context) -> None:
    """Import the export."""
    _read(file.file, file.elements_of, context)


def is_its_database(file: InputFile) -> bool:
    """Tell whether a file is claude-mem.db, under whichever name."""
    with suppress(sqlite3.Error), closing(_connect(file)) as database:
        tables = _tables_of(database)
        return "observations" in tables and bool({"sdk_sessions", "session_summaries"} & tables)
    return False


def read_database(file: InputFile, context: Context) -> None:
    """Import the database, with what is still in its write-ahead log, and without changing it."""

    def rows(name: str) -> Iterator[tuple[str, Json]]:
        table = _TABLES[name]
        if table in _tables_of(database):
            for row in map(dict, database.execute(f"SELECT * FROM {table}")):
                yield f"{file.name}, {table} {row.get('id')}", row

    try:
        with closing(_connect(file)) as database:
            _read(file, rows, context)
    except sqlite3.Error as error:
        raise ValueError(f"it cannot be read to its end ({error})") from None


def _connect(file: InputFile) -> sqlite3.Connection:
    database = sqlite3.connect(f"{file.path.absolute().as_uri()}?mode=ro", uri=True)
    database.row_factory = sqlite3.Row
    database.text_factory = lambda raw: raw.decode(errors="replace")
    return database


def _tables_of(database: sqlite3.Connection) -> set[str]:
    return {row["name"] for row in database.execute("SELECT name FROM sqlite_master")}


def _read(file: InputFile, entries_of: Callable[[str], Entries], context: Context) -> None:
    by_project = ByProject(context)
    with context.following(file) as home:
        for name, content_of in (("observations", _observation), ("summaries", _summary)):
            for place, row in context.objects(entries_of(name)):
                content = content_of(row)
                project = text_of(row.get("merged_into_project")) or text_of(row.get("project"))
                if content["data"]:
                    by_project.add(project, _item(place, name, row, content, home))
                else:
                    context.account.skip(place, "it has no text")
        for place, _ in entries_of("prompts"):
            context.account.skip(place, "a bare prompt; --agent claude brings in whole sessions")


def _item(place: str, kind: str, row: Json, content: Json, home: Home) -> Item:
    time = time_of(row.get("created_at_epoch"), row.get("created_at"))
    # Its ids count from 1 on every machine.
    origin = f"claude-mem {digest(kind, row.get('memory_session_id'), row.get('id'), time)}"
    if row.get("id") is None:
        origin += digest(content["data"])
    return Item(place, origin, content | {"source": "claude-mem", "occurred_at": time}, home)


def _observation(row: Json) -> Json:
    kind = text_of(row.get("type"))
    texts = (text_of(row.get(name)) for name in ("title", "subtitle", "narrative", "text"))
    facts = (f"- {fact}" for fact in _listed(row.get("facts")))
    files = {name: _listed(row.get(name)) for name in ("files_modified", "files_read")}
    file_tags = map(file_tag, files["files_modified"][:MAX_FILES])
    return {
        "type": "semantic" if kind == "decision" else "episodic",
        "data": lines_of(*dict.fromkeys(texts), *facts),
        "tags": as_tags([kind, *_listed(row.get("concepts")), *file_tags]),
        "metadata": {name: paths for name, paths in files.items() if paths},
        "visibility": "private" if kind == "sensitive" else None,
    }


def _summary(row: Json) -> Json:
    parts = {name.replace("_", " ").capitalize(): text_of(row.get(name)) for name in _OF_A_SUMMARY}
    text = lines_of(*(f"{name}: {part}" for name, part in parts.items() if part))
    return {"type": "episodic", "data": text, "tags": ["summary"]}


def _listed(value: object) -> list[str]:
    """Read a list, which is stored as JSON in a text."""
    if not isinstance(value, str):
        return texts_in(value)
    try:
        return texts_in(json.loads(value))
    except ValueError:
        return texts_in([value])
