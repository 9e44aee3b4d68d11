"""Turning notes, and the sections of documents, into what a page of the wiki shows."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from itertools import groupby
from urllib.parse import unquote

from loredb.model.documents import layout_of
from loredb.model.notes import imported_of, metadata_of
from loredb.runtime.worker import Worker
from loredb.v1.record_pb2 import Memory
from loredb.v1.wiki_pb2 import Markup, WikiEntry
from loredb_query.curation.batches import read_each
from loredb_query.language.markup import Element, parse_document, parse_note

MAX_TEXT_CHARS = 20_000  # of one memory
HEADING_SEPARATOR = " › "


async def of_notes(
    worker: Worker, notes: Sequence[Memory], titles: Mapping[int, str], as_markdown: bool
) -> list[WikiEntry]:
    """Make an entry of each note, under the title that its id has."""
    texts = [note.data[:MAX_TEXT_CHARS] for note in notes]
    if as_markdown:
        pairs = zip(notes, texts, strict=True)
        return [_entry([titles[note.id]], [note], markdown=text) for note, text in pairs]
    parsed = await read_each(worker, parse_note, texts)
    return [
        _entry([titles[note.id]], [note], _markup(body or [text], "", {}))
        for note, text, body in zip(notes, texts, parsed, strict=True)
    ]


def joined(parts: Iterable[Memory]) -> list[list[Memory]]:
    """Gather the consecutive memories into which importing has cut one long section."""
    return [list(same) for _, same in groupby(parts, _title_of)]


async def of_sections(
    worker: Worker,
    sections: Sequence[list[Memory]],
    documents: Mapping[str, str],
    as_markdown: bool,
) -> list[WikiEntry]:
    """Make an entry of each section. `documents` has the name of each document, by its source."""
    texts = ["".join(map(_markdown_of, parts)) for parts in sections]
    if as_markdown:
        return [
            _entry(_headings_of(parts[0]), parts, markdown=text.strip("\n"))
            for parts, text in zip(sections, texts, strict=True)
        ]
    parsed = await read_each(worker, parse_document, texts)
    entries = []
    for parts, text, body in zip(sections, texts, parsed, strict=True):
        markup = _markup([text] if body is None else body, parts[0].source, documents)
        entries.append(_entry(_headings_of(parts[0]), parts, markup))
    return entries


def _entry(
    headings: list[str], memories: list[Memory], body: Sequence[Markup] = (), markdown: str = ""
) -> WikiEntry:
    entry = WikiEntry(headings=headings, body=body, markdown=markdown)
    for memory in memories:
        entry.is_cut |= len(memory.data) > MAX_TEXT_CHARS
        described = copy(memory)
        for field in ("data", "indexed_text", "relationships"):
            described.ClearField(field)
        entry.records.append(described)
    return entry


def _headings_of(part: Memory) -> list[str]:
    return list(filter(None, _title_of(part).split(HEADING_SEPARATOR)))


def _title_of(part: Memory) -> str:
    """Give the headings on a section's first line. The top of a document may have none."""
    first_line, has_more, _ = part.data[:MAX_TEXT_CHARS].partition("\n")
    imported = imported_of(part)
    if "title" not in imported:  # release 0.1.0 did not record whether there is one
        return first_line if has_more else ""
    # Someone who has rewritten a section as one line has left no heading.
    is_only_a_heading = imported["title"] == imported.get("body")
    return first_line if imported["title"] and (has_more or is_only_a_heading) else ""


def _markdown_of(part: Memory) -> str:
    """Give a section's body with the blank lines that it had, and those that lead up to it."""
    lines = part.data[:MAX_TEXT_CHARS].split("\n")
    if _title_of(part):
        del lines[0]
    layout = layout_of(metadata_of(part))
    sizes = layout.get("blocks")
    is_valid = isinstance(sizes, list) and all(type(size) is int and size > 0 for size in sizes)
    if not (is_valid and sizes and sum(sizes) == len(lines)):  # as after an edit
        sizes = [len(lines)]
    blocks = []
    for size in sizes:
        blocks.append("\n".join(lines[:size]))
        del lines[:size]
    lead = "\n" if layout.get("continues") else "\n\n"
    return lead + "\n\n".join(blocks)


def _markup(
    nodes: Iterable[Element | str], source: str, documents: Mapping[str, str]
) -> list[Markup]:
    """Convert parsed nodes. A link to a file that is not in the wiki becomes its text."""
    converted = []
    for node in nodes:
        if isinstance(node, str):
            converted.append(Markup(text=node))
            continue
        children = _markup(node.children, source, documents)
        document = documents.get(_resolved(node.path, source)) if node.path else None
        if node.tag == "a" and not (node.href or document):
            converted += children
        else:
            converted.append(
                Markup(
                    tag=node.tag,
                    children=children,
                    href=node.href,
                    document=document,
                    start=node.start,
                )
            )
    return converted


def _resolved(path: str, source: str) -> str:
    """Give the path from the project's root of a file to which the file at `source` links."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), unquote(path))).lstrip("/")
