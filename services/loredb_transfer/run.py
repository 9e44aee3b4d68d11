"""One run of `loredb import`: plan every source, do the jobs, and then retire what is gone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from loredb.settings.client import Server
from loredb_agent.config.clients import connect
from loredb_agent.config.settings import Settings, load_settings
from loredb_agent.hosts.host import Host
from loredb_agent.namespaces.full_client import settled
from loredb_client.endpoint import Endpoint
from loredb_transfer.destination.importer import Importer
from loredb_transfer.destination.provenance import Provenance
from loredb_transfer.options import Options
from loredb_transfer.readers import aegisdb
from loredb_transfer.readers.context import Context
from loredb_transfer.sources.hosts import Histories
from loredb_transfer.sources.paths import Job, guarded, jobs_for


class Run:
    """Add the sources, and then call `carry_out`. `settings` are those of the current folder."""

    def __init__(self, importer: Importer, settings: Settings, options: Options) -> None:
        self._importer = importer
        self._settings = settings
        self._options = options
        self._provenances: dict[tuple[Server, str | None], Provenance] = {}
        self._plans: list[tuple[Context, list[Job]]] = []

    def add_path(self, path: Path) -> None:
        """Plan a repository, a folder or a file."""
        may_claim = not self._importer.account.is_dry_run
        settings = settled(self._settings_for(path), may_claim=may_claim)
        context = self._context(settings)
        with guarded(str(path), context):
            self._plans.append((context, jobs_for(path, context)))

    def add_hosts(self, hosts: Sequence[Host], all_projects: bool) -> Histories:
        """Plan the hosts' past sessions. The result counts them once they are read."""
        histories = Histories(self._context(self._settings), all_projects)
        jobs = [job for host in hosts for job in histories.jobs_for(host)]
        self._plans.append((histories.context, jobs))
        return histories

    def add_aegisdb(self, server: Endpoint, only: Sequence[str], mapped: aegisdb.Mapped) -> None:
        """Plan the move from a live server."""
        context = self._context(self._settings)
        job = Job("AegisDB", 0, partial(aegisdb.read, server, only, mapped, context))
        self._plans.append((context, [job]))

    def carry_out(self) -> None:
        """Do what is planned. It may be stopped at any point, and a later run will finish it."""
        self._importer.progress.total += sum(job.size for _, jobs in self._plans for job in jobs)
        for context, jobs in self._plans:
            for job in jobs:
                with guarded(job.name, context):
                    job.run()
            context.importer.flush()
        for context, _ in self._plans:
            with guarded("retiring what is gone", context):
                context.retirement.retire()

    def _context(self, settings: Settings) -> Context:
        """Begin a source. Those with one destination share what is known of that."""
        client = self._importer.client
        if settings.server != self._settings.server:
            client = connect(settings.server)
        importer = self._importer.redirected(client, settings.home)
        destination = (settings.server, settings.home)
        provenance = self._provenances.setdefault(destination, Provenance(importer, settings.home))
        return Context(importer, settings, self._options, provenance)

    def _settings_for(self, path: Path) -> Settings:
        """Give a repository its own settings, and a file the current project's if there is one."""
        own = load_settings(path if path.is_dir() else path.parent, self._options.flags)
        is_repository = own.project.git and own.project.root == path.resolve()
        return own if is_repository or self._settings.home is None else self._settings
