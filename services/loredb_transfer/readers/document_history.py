"""What a namespace has from a document already, under its present name and its former ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePath

from loredb_agent.state import digest
from loredb_transfer.destination.checkouts import require_up_to_date
from loredb_transfer.destination.marks import document_digests
from loredb_transfer.destination.stored import Stored
from loredb_transfer.documents.matching import Outline, match
from loredb_transfer.documents.places import places_for
from loredb_transfer.files.git import legible
from loredb_transfer.readers.context import Context


class DocumentHistory:
    """Gives each section the origin that it had, so that a pin or an edit stays with its text."""

    def __init__(self, location: Path, context: Context) -> None:
        self._location = location
        self._context = context
        self._provenance = context.provenance
        self.project = context.provenance.project_of(location.parent)
        self.repository = context.provenance.repository_of(location.parent)
        self.name = str(location.relative_to(self.project.root))
        self.home = context.provenance.home_of(location)
        # As release 0.1.0 knew it. Outside a repository, two files of one name are different files.
        self._identity = self.name if self.repository else str(location)
        self.digests = document_digests(self._identity, context.importer.user)

    @cached_property
    def earlier(self) -> list[Stored]:
        by_file = self._provenance.sections_by_file
        names = (self.home.mark, *self._former_marks, *self.digests)
        return [section for name in names for section in by_file.get(name, ())]

    def require_up_to_date(self, outlines: Sequence[Outline]) -> None:
        """Refuse a file that would undo a teammate's import. Raises ValueError."""
        if not (self.repository and self.home.is_common):
            return
        current = [section for section in self.earlier if section.is_current]
        if Counter(outlines) == Counter(Outline(each.title, each.body) for each in current):
            return
        earlier = self.earlier or self._renamed_since(outlines)
        require_up_to_date(self.repository, self.name, (section.stamp for section in earlier))

    def was_private(self, outlines: Sequence[Outline]) -> bool:
        """Tell whether the user has imported this file as private, under whichever name."""
        twins = self._twins_of(outlines)
        private_twins = (twin for twin in twins if twin.is_of_a_private_file)
        is_known_so = any(section.is_of_a_private_file for section in self.earlier)
        return is_known_so or any(map(self._is_orphan, private_twins))

    def parts_for(self, outlines: Sequence[Outline], titles: Sequence[str]) -> list[str]:
        """Name each section within the file: as before, or else by its title and a number."""
        # Of two that match alike, one that is current goes before one that is retired.
        known = sorted(
            (each for each in self.earlier if each.part), key=lambda each: not each.is_current
        )
        matches = match(outlines, [Outline(each.title, each.body) for each in known])
        taken = {each.part for each in known}
        numbers = Counter[str]()
        parts = []
        for index, title in enumerate(titles):
            if index in matches:
                parts.append(known[matches[index]].part)
                continue
            numbers[title] += 1
            while digest(title, numbers[title]) in taken:
                numbers[title] += 1
            parts.append(digest(title, numbers[title]))
        return parts

    def places_of(self, parts: Sequence[str]) -> list[float]:
        """Give the sections of these names rising numbers, as before where that will do."""
        earlier = {each.part: each.place for each in self.earlier}
        return places_for([earlier.get(part) for part in parts])

    def former_origins(self, part: str, outline: Outline) -> list[str]:
        """List what a section may have been known by, before a rename or an upgrade."""
        origins = [f"{mark}#{part}" for mark in self._former_marks]
        if part not in self._earlier_parts and (twin := self._claim_orphan(outline)):
            origins.append(f"{twin.file}#{twin.part}")
        user = self._context.importer.user
        identities = map(legible, (self._identity, *self._former_names[:1]))
        for identity in identities:  # as release 0.1.0 had them
            origins += [f"{identity}#{part}", f"{user} {identity}#{part}"]
        return origins

    def _twins_of(self, outlines: Sequence[Outline]) -> Iterator[Stored]:
        """Give the stored sections, of any file, that have one of these bodies."""
        for outline in outlines:
            yield from self._provenance.sections_by_body.get(outline.body, ())

    def _claim_orphan(self, outline: Outline) -> Stored | None:
        """Find a stored section with the same body, whose own file is gone."""
        twins = self._provenance.sections_by_body.get(outline.body, [])
        for twin in twins:
            if self._is_orphan(twin):
                twins.remove(twin)
                return twin
        return None

    def _is_orphan(self, section: Stored) -> bool:
        return self._context.retirement.is_gone(section.file) or self._was_moved_from_nearby(
            section
        )

    def _was_moved_from_nearby(self, section: Stored) -> bool:
        """Tell whether a section's file was the user's own, beside this one, and is not there."""
        if section.repository:
            return False
        former = self.project.root / section.source
        return section.file == self._provenance.own_mark(former) and not former.exists()

    def _renamed_since(self, outlines: Sequence[Outline]) -> list[Stored]:
        """List the repository's sections like these, in a file that this checkout lacks."""
        assert self.repository
        repository_id = self._provenance.repository_id(self.repository)
        twins = self._twins_of(outlines)
        known_names = self.repository.file_history.last_commits
        return [
            twin
            for twin in twins
            if twin.repository == repository_id and twin.source not in known_names
        ]

    @cached_property
    def _earlier_parts(self) -> set[str]:
        return {section.part for section in self.earlier}

    @cached_property
    def _former_names(self) -> list[str]:
        return self.repository.former_names(self.name) if self.repository else []

    @cached_property
    def _former_marks(self) -> list[str]:
        """List the file's marks before it was renamed, and before it was committed."""
        if not (self.repository and self.home.is_common):
            return []
        names = map(PurePath, self._former_names)
        marks = [self._provenance.common_mark(self.repository, name) for name in names]
        return [*marks, self._provenance.own_mark(self._location)]
