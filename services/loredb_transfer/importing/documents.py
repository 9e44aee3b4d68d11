"""Markdown and rule files, a memory for each section."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from loredb.model.limits import MAX_TIME, MAX_TOP_K
from loredb_agent.git.checkout import Checkout
from loredb_agent.git.project import find_project
from loredb_agent.redaction import without_passages
from loredb_agent.state import digest
from loredb_client import Memory
from loredb_client.results import Json
from loredb_transfer.importing.commits import git_output
from loredb_transfer.importing.files import read_whole
from loredb_transfer.importing.importer import Importer

SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".txt")
RULE_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
MAX_SECTION_CHARS = 1200
IMPORTANCE = 0.45  # below what someone said, so that a briefing is not all documentation
_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?)\n---\n", re.DOTALL)
_STATUS = re.compile(r"(?im)^[^\w\n]*status\W+(\w+)")
_RETIRED = ("superseded", "deprecated", "rejected")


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
    real, text = path.resolve(), read_whole(path)
    project = find_project(real.parent)
    name, checkout = str(real.relative_to(project.root)), Checkout(project)
    own = importer.private or ".local." in name or ".claude" in project.root.parts
    # Outside a repository, two files of one name are different files.
    identity = name if project.git else str(real)
    identities = identity, *(old for old in checkout.former_names(name) if not checkout.inside(old))
    marks = [digest(each, own and importer.user)[:16] for each in identities]
    earlier = _stored(marks, importer)
    checkout_time = int(
        git_output(project.root, "log", "-1", "--format=%ct") if checkout.head[0] else 0
    )
    if checkout_time < max((each.metadata.get("checkout_time", 0) for each in earlier), default=0):
        raise ValueError("it has been imported from a newer checkout: pull first")

    status = _STATUS.search(text)
    retired = bool(status and status[1].lower() in _RETIRED)
    seen, kept, refused = Counter[str](), set[int](), importer.counts["refused"]
    for title, body in sections(text):
        seen[title] += 1
        content: Json = checkout.cite(body) | {
            "type": "semantic",
            "data": f"{title}{' (no longer in force)' * retired}\n{body}".strip(),
            "source": name,
            "importance": IMPORTANCE / (2 if retired else 1),
            "visibility": "private" if own else None,
        }
        content["metadata"] |= {"document": marks[0], "checkout_time": checkout_time}
        origin = f"{identity}#{digest(title, seen[title])}"
        importer.add(f"{path} ({title or 'the top'})", origin, content, stored=kept.add)
    importer.flush()
    if importer.counts["refused"] == refused:
        _end_the_rest(_stored(marks, importer), kept, importer)


def _stored(marks: list[str], importer: Importer) -> list[Memory]:
    ask = {"metadata": {"document": {"$in": marks}}, "top_k": MAX_TOP_K, "track_usage": False}
    reply = importer.client.call("search", namespace=importer.namespace, **ask)
    return list(map(Memory.from_json, reply["records"]))


def _end_the_rest(stored: list[Memory], kept: set[int], importer: Importer) -> None:
    """The sections that the file no longer has. One that has come back has no end any more."""
    for memory in stored:
        if (memory.id in kept) == (memory.ended_at not in (None, MAX_TIME)):
            importer.counts["ended"] += memory.id not in kept
            if not importer.dry_run:
                end = MAX_TIME if memory.id in kept else time.time_ns() // 1_000_000
                importer.client.update(memory.id, ended_at=end, namespace=memory.namespace)
