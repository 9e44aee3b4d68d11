"""A reader for each format, and the tables by which a file finds its reader.

To import another program's JSON, write a module with `recognises` and `read`, as mem0.py has, and
add it to EXPORTS. For a new kind of file, add its suffix to files/kinds.py and to `read_file`.
Either way, give it a row in docs/importing.md and a test in tests/transfer.
"""

from collections.abc import Callable
from typing import NamedTuple

from loredb_transfer.files import json_file, kinds
from loredb_transfer.files.input_file import InputFile
from loredb_transfer.files.json_file import JsonFile
from loredb_transfer.readers import (
    agentmemory,
    chatgpt,
    claude_ai,
    claude_mem,
    documents,
    loredb_export,
    mcp_memory,
    mem0,
    rows,
    sessions,
)
from loredb_transfer.readers.context import Context
from loredb_transfer.tables.csv_rows import csv_rows
from loredb_transfer.tables.headers import NoMemoriesError
from loredb_transfer.tables.json_rows import json_rows
from loredb_transfer.tables.workbook_rows import workbook_rows

UNKNOWN_KIND = "its kind of file is not read"


class Export(NamedTuple):
    """A JSON format that some program writes."""

    recognises: Callable[[JsonFile], bool]
    read: Callable[[JsonFile, Context], None]


# The first that recognises a file reads it. Any other JSON is a host's session, or else a table.
EXPORTS = (
    Export(loredb_export.recognises, loredb_export.read),
    Export(chatgpt.recognises, chatgpt.read),
    Export(claude_ai.has_chats, claude_ai.read_chats),
    Export(claude_ai.has_memories, claude_ai.read_memories),
    Export(claude_ai.has_projects, claude_ai.read_projects),
    Export(agentmemory.recognises, agentmemory.read),
    Export(claude_mem.recognises, claude_mem.read),
    Export(mcp_memory.recognises, mcp_memory.read),
    Export(mem0.recognises, mem0.read),
)


def read_file(file: InputFile, context: Context) -> None:
    """Import a file that is not an archive. Raises ValueError or OSError if none of it can be."""
    if kinds.is_document(file.location):
        documents.read(file, context)
    elif file.suffix in kinds.CSV:
        rows.read(file, lambda _: csv_rows(file), context)
    elif file.suffix == kinds.WORKBOOK:
        rows.read(file, lambda on_skip: workbook_rows(file, on_skip), context)
    elif file.suffix in json_file.SUFFIXES:
        _read_json(file, context)
    elif file.suffix == kinds.DATABASE:
        _read_database(file, context)
    else:
        raise NoMemoriesError(f"{UNKNOWN_KIND}; these are: {' '.join(kinds.READABLE)}")


def _read_json(file: InputFile, context: Context) -> None:
    written = JsonFile(file.with_json_encoding())
    for export in EXPORTS:
        if export.recognises(written):
            export.read(written, context)
            return
    if session_file := sessions.recognise(written.file):
        sessions.read(session_file, session_file.sessions, context)
        return
    file.encodings_used.clear()  # a person may have saved it in any
    table = JsonFile(file)
    rows.read(file, lambda _: json_rows(table), context)


def _read_database(file: InputFile, context: Context) -> None:
    if claude_mem.is_its_database(file):
        claude_mem.read_database(file, context)
    elif session_file := sessions.recognise(file):
        sessions.read(session_file, session_file.sessions, context)
    else:
        raise NoMemoriesError("it is a database of neither claude-mem nor an agent host")
