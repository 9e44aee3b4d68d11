"""Where each file of an import belongs, and what a namespace already has from it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath

from loredb_agent.git.project import Project, find_project
from loredb_agent.state import digest
from loredb_client.results import Json
from loredb_transfer.destination.checkouts import Stamp
from loredb_transfer.destination.importer import Importer
from loredb_transfer.destination.items import Home
from loredb_transfer.destination.marks import mark_of
from loredb_transfer.destination.stored import Stored, stored_where
from loredb_transfer.files.git import Repository
from loredb_transfer.files.kinds import FOLLOWED_PATTERNS


@dataclass
class Provenance:
    """Tells where files belong, and which of their sections a namespace holds already."""

    importer: Importer
    namespace: str | None
    _projects: dict[Path, Project] = field(default_factory=dict)
    _repositories: dict[Project, Repository] = field(default_factory=dict)
    _repository_ids: dict[Project, str] = field(default_factory=dict)

    def project_of(self, folder: Path) -> Project:
        if folder not in self._projects:
            self._projects[folder] = find_project(folder)
        return self._projects[folder]

    def repository_of(self, folder: Path) -> Repository | None:
        project = self.project_of(folder)
        if not project.git:
            return None
        return self._repositories.setdefault(project, Repository(project, FOLLOWED_PATTERNS))

    def home_of(self, location: Path) -> Home:
        if repository := self.repository_of(location.parent):
            name = location.relative_to(repository.project.root)
            if str(name) in repository.tracked:
                stamp = Stamp.of(repository, str(name))
                return Home(self.common_mark(repository, name), is_common=True, stamp=stamp)
        return Home(self.own_mark(location))

    def is_personal(self, location: Path) -> bool:
        """Tell whether a file is one of the user's own, even if their home is a repository."""
        if ".local." in location.name:
            return True
        project = self.project_of(location.parent)
        home = Path.home().resolve()
        if not location.is_relative_to(home) or location == home:
            return ".claude" in location.parts and not project.git
        top = home / location.relative_to(home).parts[0]
        # Hosts keep worktrees deep in their own folders, and those are the team's repository.
        is_in_a_project = project.git and not top.is_relative_to(project.root)
        return top.name.startswith(".") and not is_in_a_project

    def was_private(self, home: Home | None = None) -> bool:
        """Tell whether the user has imported this file, or else any, as private."""
        conditions: Json = {"imported.private": True}
        if home:
            conditions["imported.file"] = home.mark
        earlier = stored_where(self.importer, conditions, self.namespace, page_size=10)
        return any(memory.is_of_a_private_file for memory in earlier)

    def names_imported_from(self, repository: Repository) -> set[str]:
        """Give the documents that the namespace has from the branch that is checked out."""
        wanted = (self.repository_id(repository), repository.project.head()[1])
        return {
            each.source for each in self.sections if (each.repository, each.stamp.branch) == wanted
        }

    def own_mark(self, location: PurePath) -> str:
        return mark_of(f"user {self.importer.user}", location)

    def common_mark(self, repository: Repository, name: PurePath) -> str:
        return mark_of(f"repository {self.repository_id(repository)}", name)

    def repository_id(self, repository: Repository) -> str:
        """Give the id by which the namespace knows a repository, as it may hold several.

        That is the first commit. A shallow clone lacks that, and is known by its remote's name.
        """
        project = repository.project
        if project not in self._repository_ids:
            name = self.repository_name(repository)
            first = [] if repository.is_shallow else sorted(repository.first_commits)
            ids = [commit[:16] for commit in first]
            known = (each for each in self.sections if each.repository)
            same = (
                each for each in known if each.repository in ids or each.repository_name == name
            )
            self._repository_ids[project] = next(
                (each.repository for each in same), [*ids, name][0]
            )
        return self._repository_ids[project]

    @staticmethod
    def repository_name(repository: Repository) -> str:
        return digest(repository.default_namespace)[:16]

    @cached_property
    def sections(self) -> list[Stored]:
        """List the sections of documents that were there when this import began."""
        conditions = {"checkout_time": {"$exists": True}}
        return list(stored_where(self.importer, conditions, self.namespace))

    @cached_property
    def sections_by_file(self) -> dict[str, list[Stored]]:
        grouped = defaultdict(list)
        for section in self.sections:
            grouped[section.known_by].append(section)
        return dict(grouped)

    @cached_property
    def sections_by_body(self) -> dict[str, list[Stored]]:
        grouped = defaultdict(list)
        for section in self.sections:
            grouped[section.body].append(section)
        return dict(grouped)
