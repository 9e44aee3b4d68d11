"""Finding a host's past sessions where the host keeps them."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from loredb_agent.config.settings import Settings
from loredb_agent.git.project import Project, find_project
from loredb_agent.hosts.host import Host, PastSession
from loredb_agent.namespaces.full_client import settled
from loredb_client.results import Json
from loredb_transfer.importing import transcripts
from loredb_transfer.importing.importer import Importer
from loredb_transfer.importing.transcripts import SessionFile


def session_files(host: Host) -> list[Path]:
    """List the files in which a host has its sessions, oldest first."""
    if (history := host.history()) is None:
        return []
    folder, pattern = history
    files = [path for path in folder.glob(pattern) if path.is_file()]
    return sorted(files, key=lambda path: path.stat().st_mtime)


@dataclass
class Histories:
    """Imports the current project's sessions, or those of `all_projects`, each to its own."""

    importer: Importer
    settings: Settings
    flags: Json
    all_projects: bool
    taken: Counter[str] = field(default_factory=Counter)  # by the host's title
    elsewhere: int = 0  # sessions of other projects, or of folders that are gone
    _namespaces: dict[Project, str] = field(default_factory=dict)

    def take(self, host: Host) -> None:
        for path in session_files(host):
            try:
                if file := transcripts.recognise(path, transcripts.head_of(path)):
                    self.take_file(file)
            except (OSError, ValueError) as error:
                self.importer.refuse(str(path), getattr(error, "strerror", None) or error)

    def take_file(self, file: SessionFile) -> None:
        """Import a file's sessions. A fault in one is counted, and the others go on."""
        for session in file.sessions:
            if not (self.all_projects or self._is_of_this_project(session)):
                self.elsewhere += 1
                continue
            try:
                own = transcripts.settings_of_session(file, session, self.settings, self.flags)
                transcripts.import_session(file, session, self.importer, own)
                self.taken[file.host.title] += 1
            except ValueError as error:
                is_one_of_many = file.path.suffix == transcripts.DATABASE
                place = f"{file.path}, {session.id}" if is_one_of_many else str(file.path)
                self.importer.refuse(place, error)

    def _is_of_this_project(self, session: PastSession) -> bool:
        """Go by the repository and not by the namespace, which a flag may have named for all."""
        if not (session.folder and session.folder.is_dir()):
            return False
        here = self.settings.project
        there = find_project(session.folder)
        if there == here or (here.git and there.git == here.git):
            return True
        if not (here.git and there.git) or there.default_namespace() != here.default_namespace():
            return False
        return self._namespace_of(there) == self._namespace_of(here)  # a clone, or a namesake?

    def _namespace_of(self, project: Project) -> str:
        if project not in self._namespaces:
            unnamed = Settings(self.settings.server, project)
            self._namespaces[project] = settled(unnamed, may_claim=False).namespace
        return self._namespaces[project]
