"""Markdown and rule files, a memory for each section."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from loredb.limits import MAX_TIME
from loredb_agent.code.checkout import Checkout
from loredb_agent.config.project import find_project
from loredb_agent.hook.state import digest
from loredb_agent.importing.files import read_whole
from loredb_agent.importing.importer import Importer
from loredb_agent.redaction import without_passages

SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".txt")
RULE_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
MAX_SECTION_CHARS = 1200
IMPORTANCE = 0.45  # below what someone said, so that a briefing is not all documentation
_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?)\n---\n", re.DOTALL)
_RETIRED = re.compile(r"(?im)^\W*status\W+(?:superseded|deprecated|rejected)\b")


def sections(text: str) -> Iterator[tuple[str, str]]:
    """Each one's headings, and its text. A long one comes in parts, cut between blocks or items."""
    text = _FRONT_MATTER.sub("", re.sub(r"(?s)<!--.*?-->", "", without_passages(text)))
    lines, tokens = [line.rstrip() for line in text.split("\n")], MarkdownIt().parse(text)
    headings: dict[str, str] = {}
    part = ""
    for position, token in enumerate(tokens):
        is_list = token.type.endswith("list_open")
        if not token.map or is_list or token.level > (token.type == "list_item_open"):
            continue
        block = "\n".join(lines[slice(*token.map)]).strip("\n")
        if part and (token.type == "heading_open" or len(part) + len(block) > MAX_SECTION_CHARS):
            yield " › ".join(headings.values()), part
            part = ""
        if token.type == "heading_open":
            headings = {tag: title for tag, title in headings.items() if tag < token.tag}
            headings[token.tag] = " ".join(tokens[position + 1].content.split())
        elif token.type != "hr":
            part = f"{part}\n{block}".strip("\n")
    if part:
        yield " › ".join(headings.values()), part


def import_document(path: Path, importer: Importer) -> None:
    project, text = find_project(path.parent), read_whole(path)
    name, checkout = (
        str(path.resolve().relative_to(project.root))
        if path.resolve().is_relative_to(project.root)
        else path.name,
        Checkout(project),
    )
    # Outside a repository, two files of one name are different files.
    identity = name if project.git else str(path.resolve())
    own = ".local." in name or ".claude" in path.resolve().parts[: -len(Path(name).parts)]
    whose = importer.user if own or importer.private else None
    tag, seen, kept = f"doc{int(digest(identity, whose)[:12], 16)}", Counter[str](), set[int]()
    retired = _RETIRED.search(text)
    for title, body in sections(text):
        seen[title] += 1
        origin = f"{identity}#{digest(title, seen[title])}"
        content = checkout.cite(body, [tag]) | {
            "type": "semantic",
            "data": f"{title}{' (no longer in force)' * bool(retired)}\n{body}".strip(),
            "source": name,
            "importance": IMPORTANCE / (2 if retired else 1),
            "visibility": "private" if own else None,
        }
        importer.add(f"{path} ({title or 'the top'})", origin, content, stored=kept.add)
    refused = importer.counts["refused"]
    importer.flush()
    if importer.counts["refused"] == refused:
        _end_the_rest(tag, kept, importer)


def _end_the_rest(tag: str, kept: set[int], importer: Importer) -> None:
    """The sections that the file no longer has."""
    now, place = time.time_ns() // 1_000_000, {"namespace": importer.namespace or ""}
    for memory in importer.client.search(tags=[tag], top_k=1000, track_usage=False, **place):  # type: ignore[arg-type]
        if (memory.id in kept) == (memory.ended_at not in (None, MAX_TIME)):
            importer.counts["ended"] += memory.id not in kept
            if not importer.dry_run:
                importer.client.call(
                    "update", id=memory.id, ended_at=MAX_TIME if memory.id in kept else now, **place
                )
