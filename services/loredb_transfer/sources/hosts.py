"""Finding a host's past sessions where the host keeps them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from loredb_agent.config.settings import Settings
from loredb_agent.git.project import Project, find_project
from loredb_agent.hosts.host import Host, PastSession
from loredb_agent.namespaces.full_client import settled
from loredb_transfer.files.input_file import InputFile
from loredb_transfer.readers import sessions
from loredb_transfer.readers.context import Context
from loredb_transfer.sources.paths import Job


@dataclass
class Histories:
    """Imports the current project's sessions, or those of `all_projects`, each to its own."""

    context: Context
    all_projects: bool
    taken: Counter[str] = field(default_factory=Counter)  # by the host's title
    elsewhere: int = 0  # sessions of other projects, or of folders that are gone
    _namespaces: dict[Project, str] = field(default_factory=dict)

    def jobs_for(self, host: Host) -> Iterator[Job]:
        for path in sessions.session_files(host):
            file = InputFile.at(path, self.context.options.encoding)
            yield Job(file.name, file.size, partial(self._read, file))

    def _read(self, file: InputFile) -> None:
        with self.context.importer.progress.part(file.size, file.share_read):
            found = sessions.recognise(file.with_json_encoding())
            if found is None:
                return
            held = list(filter(sessions.was_held_by_a_person, found.sessions))
            wanted = [each for each in held if self.all_projects or self._is_of_this_project(each)]
            self.elsewhere += len(held) - len(wanted)
            if count := sessions.read(found, wanted, self.context):
                self.taken[found.host.title] += count

    def _is_of_this_project(self, session: PastSession) -> bool:
        """Go by the repository and not by the namespace, which a flag may have named for all."""
        if not (session.folder and session.folder.is_dir()):
            return False
        here = self.context.settings.project
        there = find_project(session.folder)
        if there == here or (here.git and there.git == here.git):
            return True
        if not (here.git and there.git) or there.default_namespace() != here.default_namespace():
            return False
        return self._namespace_of(there) == self._namespace_of(here)  # a clone, or a namesake?

    def _namespace_of(self, project: Project) -> str:
        if project not in self._namespaces:
            unnamed = Settings(self.context.settings.server, project)
            self._namespaces[project] = settled(unnamed, may_claim=False).namespace
        return self._namespaces[project]
