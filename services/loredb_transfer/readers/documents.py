"""Documents and the hosts' rule files: a memory for each section."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePath

from loredb.model.citations import RULE_FOR_FILES
from loredb.model.documents import LAYOUT
from loredb_agent.git.checkout import Checkout
from loredb_agent.redaction import redact, without_passages
from loredb_client.results import Json
from loredb_transfer.destination.importer import REDACTION
from loredb_transfer.destination.items import Home, Item, as_tags, text_digest
from loredb_transfer.documents.front_matter import FrontMatter
from loredb_transfer.documents.matching import Outline
from loredb_transfer.documents.sections import Section, read_document
from loredb_transfer.documents.status import IN_FORCE, NO_LONGER_IN_FORCE
from loredb_transfer.files import kinds
from loredb_transfer.files.git import legible
from loredb_transfer.files.input_file import InputFile
from loredb_transfer.readers.context import Context
from loredb_transfer.readers.document_history import DocumentHistory
from loredb_transfer.tables.dates import parse_time

IMPORTANCE = 0.45  # below what someone said, so that an answer is not all documentation
MAX_SHOWN_GLOBS = 6
_USED_FIELDS = {"title", "description", "summary", "tags", "keywords", "date", "status"}
_USED_FIELDS_OF_A_RULE = {"globs", "applyto", "paths", "alwaysapply"}
_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_RULE_FOLDERS = (".cursor", ".claude", ".github", ".windsurf", ".clinerules")


def as_reference(document: str, checkout_time: int = 0) -> Json:
    """Give the circumstances of a memory that is to be searched for, and is not a note."""
    return {"metadata": {"document": document, "checkout_time": checkout_time}}


def read(file: InputFile, context: Context) -> None:
    """Import a document's sections, and have those that it no longer has retired."""
    written = file.read()
    if "\0" in written:
        raise ValueError("it is not text, or needs --encoding")
    text = without_passages(written)
    front_matter, sections = read_document(text, is_restructured=file.suffix == ".rst")
    history = DocumentHistory(file.location, context)
    outlines = list(map(_outline_of, sections))
    history.require_up_to_date(outlines)
    if text != written:
        context.account.remark("redacted", file.name, REDACTION)
    if not sections:
        context.account.skip(file.name, "it has no text")
    is_personal = context.provenance.is_personal(file.location)
    home = context.with_privacy(file, history.home, is_personal, history.was_private(outlines))
    parts = history.parts_for(outlines, [section.title for section in sections])
    document = _Document(file, home, front_matter, history, context)
    with context.reading_whole(file.name, home, history.digests, parts):
        for item in document.items(sections, outlines, parts):
            context.importer.add(item)


def _outline_of(section: Section) -> Outline:
    """Digest a section as it will be stored, so that no digest is of a secret."""
    title = text_digest(redact(section.title)) if section.title else ""
    return Outline(title, text_digest(redact(section.body or section.title)))


def _surroundings(sections: list[Section], index: int) -> str:
    """Give the parts before and after this one, if it was cut from a long section."""
    title = sections[index].title
    neighbours = sections[max(index - 1, 0) : index] + sections[index + 1 : index + 2]
    return redact("\n".join(each.body for each in neighbours if each.title == title))


def _without_links(title: str) -> str:
    """Take out a title's badges and addresses, as each of its sections repeats it."""
    return " ".join(_LINK.sub(r"\1", _IMAGE.sub("", title)).split())


class _Document:
    """One file, with all that its sections have in common."""

    def __init__(
        self,
        file: InputFile,
        home: Home,
        front_matter: FrontMatter,
        history: DocumentHistory,
        context: Context,
    ) -> None:
        self._file = file
        self._front_matter = front_matter
        self._history = history
        self._context = context
        self._home = home

    def items(
        self, sections: list[Section], outlines: list[Outline], parts: list[str]
    ) -> Iterator[Item]:
        checkout = Checkout(self._history.project)
        places = self._history.places_of(parts)
        for index, (section, outline, part) in enumerate(
            zip(sections, outlines, parts, strict=True)
        ):
            yield Item(
                place=f"{self._file.name} ({_without_links(section.title) or 'the top'})",
                origin=f"{self._home.mark}#{part}",
                content=self._content(section, places[index]),
                home=self._home,
                circumstances=self._circumstances(checkout.cite(section.body), part, outline),
                former_origins=self._history.former_origins(part, outline),
                surroundings=_surroundings(sections, index).encode(errors="replace").decode(),
            )

    def _content(self, section: Section, place: float) -> Json:
        remarks = [] if section.status == IN_FORCE else [section.status]
        tags = self._front_matter.words("tags", "keywords")
        layout = {"place": place, "blocks": [*section.blocks], "continues": section.continues}
        metadata: Json = {LAYOUT: layout}
        if self._globs:
            remarks.append(f"for {', '.join(self._globs[:MAX_SHOWN_GLOBS])}")
            tags.insert(0, RULE_FOR_FILES)
            metadata["globs"] = self._globs
        if self._other_fields:
            metadata["front_matter"] = self._other_fields
        heading = " ".join([_without_links(section.title), *(f"({remark})" for remark in remarks)])
        return {
            "type": "semantic",
            "data": f"{heading}\n{section.body}".strip(),
            "source": legible(self._history.name),
            "tags": as_tags(tags),
            "metadata": metadata,
            "occurred_at": self._stated_time(section.date),
            "importance": IMPORTANCE / 2 if section.status == NO_LONGER_IN_FORCE else IMPORTANCE,
        }

    def _circumstances(self, citation: Json, part: str, outline: Outline) -> Json:
        imported = {"part": part} | outline._asdict()
        repository = self._history.repository
        if repository and self._home.is_common:
            imported["repository"] = self._context.provenance.repository_id(repository)
            imported["repository_name"] = self._context.provenance.repository_name(repository)
        shared_digest, private_digest = self._history.digests
        document = private_digest if self._home.is_private else shared_digest
        checkout_time = self._home.stamp.time if self._home.stamp else 0
        metadata = as_reference(document, checkout_time)["metadata"] | citation["metadata"]
        return {
            "occurred_at": self._changed_ms,
            "tags": citation["tags"],
            "metadata": metadata | {"imported": imported},
        }

    def _stated_time(self, date: str) -> int | None:
        """Read a stated date. One that is unclear, or only a placeholder, is left to git."""
        with suppress(ValueError):
            return parse_time(date.strip(" *_"), self._context.options.date_order) if date else None
        return None

    @cached_property
    def _changed_ms(self) -> int:
        repository = self._history.repository
        committed = repository.changed_ms(self._history.name) if repository else None
        return committed or self._file.path.stat().st_mtime_ns // 1_000_000

    @cached_property
    def _globs(self) -> list[str]:
        """Give the patterns of the files that a rule is for, from the root of the project."""
        if not kinds.is_rule(self._file.location):
            return []
        parts = PurePath(self._history.name).parts
        base = next((parts[:end] for end, part in enumerate(parts) if part in _RULE_FOLDERS), ())
        globs = []
        for glob in self._front_matter.globs():
            is_anywhere = "/" not in glob
            relative = f"**/{glob}" if is_anywhere else glob.removeprefix("./").lstrip("/")
            globs.append("/".join((*base, relative)))
        return globs

    @cached_property
    def _other_fields(self) -> Json:
        used = _USED_FIELDS
        if kinds.is_rule(self._file.location):
            used = used | _USED_FIELDS_OF_A_RULE
        fields = self._front_matter.fields
        return {name: self._front_matter.text(name) for name in fields if name not in used}
