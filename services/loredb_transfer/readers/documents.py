"""Documents and the hosts' rule files: a memory for each section."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePath

from loredb.model.citations import RULE_FOR_FILES
from loredb_agent.git.checkout import Checkout
from loredb_agent.redaction import without_passages
from loredb_agent.state import digest
from loredb_client.results import Json
from loredb_transfer.destination.importer import REDACTION
from loredb_transfer.destination.items import Item, as_tags
from loredb_transfer.destination.provenance import document_digests
from loredb_transfer.destination.stored import Stored, body_digest
from loredb_transfer.documents.front_matter import FrontMatter
from loredb_transfer.documents.sections import Section, read_document
from loredb_transfer.documents.status import IN_FORCE, NO_LONGER_IN_FORCE
from loredb_transfer.files import kinds
from loredb_transfer.files.input_file import InputFile
from loredb_transfer.readers.context import Context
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
    document = _Document(file, front_matter, context)
    document.require_fresh_checkout()
    if text != written:
        context.account.remark("redacted", file.name, REDACTION)
    if not sections:
        context.account.skip(file.name, "it has no text")
    with context.reading_whole(file.name, document.home, document.checkout_time, *document.digests):
        for item in document.items(sections):
            context.importer.add(item)


def _without_links(title: str) -> str:
    """Take out a title's badges and addresses, as each of its sections repeats it."""
    return " ".join(_LINK.sub(r"\1", _IMAGE.sub("", title)).split())


class _Document:
    """One file, with all that its sections have in common."""

    def __init__(self, file: InputFile, front_matter: FrontMatter, context: Context) -> None:
        self._file = file
        self._front_matter = front_matter
        self._context = context
        self._provenance = context.provenance
        self._project = context.provenance.project_of(file.location.parent)
        self._repository = context.provenance.repository_of(file.location.parent)
        self._name = str(file.location.relative_to(self._project.root))
        # Outside a repository, two files of one name are different files.
        self._identity = self._name if self._repository else str(file.location)
        self.home = context.provenance.home_of(file.location)
        self.digests = document_digests(self._identity, context.importer.user)
        self.checkout_time = self._repository.checkout_time if self._repository else 0

    def require_fresh_checkout(self) -> None:
        """Refuse a file that would undo a teammate's import, or that has been deleted since."""
        if not (self._repository and self.home.is_common):
            return
        if self._earlier:
            newest = max(section.checkout_time for section in self._earlier)
        else:
            repository_id = self._provenance.repository_id(self._repository)
            newest = self._provenance.checkout_times.get(repository_id, 0)
        if self.checkout_time < newest:
            raise ValueError("its repository has been imported from a newer checkout: pull first")

    def items(self, sections: list[Section]) -> Iterator[Item]:
        numbers = Counter[str]()
        parts = []
        for section in sections:
            numbers[section.title] += 1
            parts.append(digest(section.title, numbers[section.title]))
        standing = set(parts)
        checkout = Checkout(self._project)
        for section, part in zip(sections, parts, strict=True):
            content = self._content(section)
            yield Item(
                place=f"{self._file.name} ({section.title or 'the top'})",
                origin=f"{self.home.mark}#{part}",
                content=content,
                home=self.home,
                circumstances=self._circumstances(checkout.cite(section.body), part),
                former_origins=self._former_origins(part, content["data"], standing),
            )

    def _content(self, section: Section) -> Json:
        remarks = [] if section.status == IN_FORCE else [section.status]
        tags = self._front_matter.words("tags", "keywords")
        metadata: Json = {}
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
            "source": self._name,
            "tags": as_tags(tags),
            "metadata": metadata,
            "occurred_at": self._stated_time(section.date),
            "importance": IMPORTANCE / 2 if section.status == NO_LONGER_IN_FORCE else IMPORTANCE,
            "visibility": "private" if self._is_private else None,
        }

    def _circumstances(self, citation: Json, part: str) -> Json:
        imported = {"part": part}
        if self._repository and self.home.is_common:
            imported["repository"] = self._provenance.repository_id(self._repository)
            imported["repository_name"] = self._provenance.repository_name(self._repository)
        shared_digest, private_digest = self.digests
        document = private_digest if self._is_private else shared_digest
        metadata = as_reference(document, self.checkout_time)["metadata"] | citation["metadata"]
        return {
            "occurred_at": self._changed_ms,
            "tags": citation["tags"],
            "metadata": metadata | {"imported": imported},
        }

    def _former_origins(self, part: str, text: str, standing: set[str]) -> list[str]:
        """List what a section may have been known by, before a rename or an upgrade."""
        user = self._context.importer.user
        origins = []
        if part not in self._stored_parts and (twin := self._claim_orphan(text, standing)):
            origins.append(f"{twin.file}#{twin.part}")
        origins += [f"{mark}#{part}" for mark in self._former_marks]
        for identity in (self._identity, *self._former_names[:1]):  # as release 0.1.0 had them
            origins += [f"{identity}#{part}", f"{user} {identity}#{part}"]
        return origins

    def _claim_orphan(self, text: str, standing: set[str]) -> Stored | None:
        """Find a stored section with the same body, whose own heading or file is gone."""
        twins = self._provenance.sections_by_body.get(body_digest(text), [])
        for twin in twins:
            is_renamed_here = twin.file == self.home.mark and twin.part not in standing
            if twin.part and (is_renamed_here or self._context.retirement.is_gone(twin.file)):
                twins.remove(twin)
                return twin
        return None

    def _stated_time(self, date: str) -> int | None:
        """Read a stated date. One that is unclear, or only a placeholder, is left to git."""
        with suppress(ValueError):
            return parse_time(date.strip(" *_"), self._context.options.date_order) if date else None
        return None

    @cached_property
    def _earlier(self) -> list[Stored]:
        by_file = self._provenance.sections_by_file
        return [each for name in (self.home.mark, *self.digests) for each in by_file.get(name, ())]

    @cached_property
    def _stored_parts(self) -> set[str]:
        return {section.part for section in self._earlier}

    @cached_property
    def _former_names(self) -> list[str]:
        return self._repository.former_names(self._name) if self._repository else []

    @cached_property
    def _former_marks(self) -> list[str]:
        """List the file's marks before it was renamed, and before it was committed."""
        if not (self._repository and self.home.is_common):
            return []
        names = map(PurePath, self._former_names)
        marks = [self._provenance.common_mark(self._repository, name) for name in names]
        return [*marks, self._provenance.own_mark(self._file.location)]

    @cached_property
    def _changed_ms(self) -> int:
        committed = self._repository.changed_ms(self._name) if self._repository else None
        return committed or self._file.path.stat().st_mtime_ns // 1_000_000

    @cached_property
    def _is_private(self) -> bool:
        """Tell whether this is one of the user's own files, even if their home is a repository."""
        root = self._project.root
        if self._context.importer.is_private or ".local." in self._name or ".claude" in root.parts:
            return True
        home = Path.home().resolve()
        is_in_a_project = self._repository is not None and not home.is_relative_to(root)
        if is_in_a_project or not self._file.location.is_relative_to(home):
            return False
        return self._file.location.relative_to(home).parts[0].startswith(".")

    @cached_property
    def _globs(self) -> list[str]:
        """Give the patterns of the files that a rule is for, from the root of the project."""
        if not kinds.is_rule(self._file.location):
            return []
        parts = PurePath(self._name).parts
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
