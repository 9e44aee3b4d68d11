"""A document's sections, each with its headings and with the status and date that hold for it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from loredb_transfer.documents.blocks import Block, Kind, markdown_blocks, restructured_text_blocks
from loredb_transfer.documents.cutting import parts_of
from loredb_transfer.documents.front_matter import FrontMatter, split_front_matter
from loredb_transfer.documents.status import IN_FORCE, fields_in, status_in, status_of

MAX_STATUS_CHARS = 40
_DATE_FIELDS = ("date", "created")
# What stands under one of these headings is said of the heading above it.
_ABOUT_THE_PARENT = ("status", "state", "date", "metadata", "meta", "details")


class Section(NamedTuple):
    """What becomes one memory. A long section of the document gives several."""

    title: str  # its headings, from the top down
    body: str
    status: str  # IN_FORCE, NO_LONGER_IN_FORCE, or its own words, such as "proposed"
    date: str  # as it is written, if it is
    blocks: tuple[int, ...] = ()  # these two are as in Part
    continues: bool = False


@dataclass
class _Heading:
    """A heading and what stands under it. The top of the document has one without text."""

    text: str = ""
    level: int = 0
    blocks: list[Block] = field(default_factory=list)
    children: list["_Heading"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.text.lower().strip(" :*_.0123456789")


def read_document(text: str, is_restructured: bool = False) -> tuple[FrontMatter, list[Section]]:
    """Give a document's front matter and its sections."""
    if is_restructured:
        front_matter = FrontMatter({})
        blocks = restructured_text_blocks(text)
    else:
        front_matter, body = split_front_matter(text)
        blocks = markdown_blocks(body)
    top = _outline(blocks)
    title = " ".join(front_matter.text("title").split())
    if title.lower() not in (child.text.lower() for child in top.children[:1]):
        top.text = title
    if description := front_matter.text("description", "summary"):
        opening = top if top.blocks or not top.children else top.children[0]
        opening.blocks.insert(0, Block(Kind.TEXT, description))

    written = " ".join(front_matter.text("status").lower().split())
    status = status_in(written) or written[:MAX_STATUS_CHARS] or IN_FORCE
    date = front_matter.text(*_DATE_FIELDS)
    return front_matter, list(_sections(top, Section("", "", status, date)))


def _outline(blocks: Iterable[Block]) -> _Heading:
    path = [_Heading()]
    for block in blocks:
        if block.kind is not Kind.HEADING:
            path[-1].blocks.append(block)
            continue
        while path[-1].level >= block.level:
            path.pop()
        heading = _Heading(block.text, block.level)
        path[-1].children.append(heading)
        path.append(heading)
    return path[0]


def _sections(heading: _Heading, parent: Section) -> Iterator[Section]:
    """Give a heading's sections. Its status and date hold for all below it that state none."""
    statuses = _stated(heading, ("status",))
    dates = _stated(heading, _DATE_FIELDS)
    section = Section(
        title=" › ".join(filter(None, (parent.title, heading.text))),
        body="",
        status=status_of(statuses) or parent.status,
        date=dates[0] if dates else parent.date,
    )
    for part in parts_of(heading.blocks):
        yield section._replace(body=part.text, blocks=part.blocks, continues=part.continues)
    if heading.text and not (heading.blocks or heading.children):
        yield section  # the heading says it all
    for child in heading.children:
        yield from _sections(child, section)


def _stated(heading: _Heading, names: tuple[str, ...]) -> list[str]:
    """List the values that a heading's text, or a section such as "Status", gives a field."""
    blocks = list(heading.blocks)
    values = []
    for child in heading.children:
        if child.name.partition(":")[0] in _ABOUT_THE_PARENT:
            blocks += [Block(Kind.TEXT, child.text), *child.blocks]
        if child.name in names:
            texts = (block.text for block in child.blocks if block.kind is Kind.TEXT)
            values += [line for text in texts for line in text.split("\n")]
    return values + [value for block in blocks for name, value in fields_in(block) if name in names]
