"""What the sections of one run share: its size, the builds, and servers loaded with vectors."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from bench.datasets.workload import Workload
from bench.speed.builds import CHECKOUT, Build
from bench.speed.servers import local_server
from bench.speed.turns import LocalSubject, Subject, load_in_turns
from loredb_client import Client

FULL_RECORDS = 100_000
MIN_SHARE = 0.05


@dataclass(frozen=True)
class Loaded:
    """Servers in AegisDB's flag form, which were given the same records by turns."""

    builds: list[LocalSubject]  # one for each build, loaded by JSON numbers
    compact: LocalSubject  # another of this checkout, loaded by base64; nothing writes to it again


class Lab:
    """The setting of a run. Leaving it as a context stops the servers that the sections share."""

    def __init__(self, records: int, builds: Sequence[Build]) -> None:
        self.records = records
        self.builds = builds  # this checkout, and then any baseline
        self._servers = ExitStack()
        self._loaded: Loaded | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._servers.close()

    def scaled(self, full: int) -> int:
        """Reduce a number of requests in step with the records, so that a small run is quick."""
        share = min(max(self.records / FULL_RECORDS, MIN_SHARE), 1)
        return max(round(full * share), 1)

    def workload(self) -> Workload:
        """Make a workload of the records that the shared servers hold."""
        return self._workload.twin()

    @cached_property
    def _workload(self) -> Workload:
        return Workload(self.records)

    def loaded(self, guests: Sequence[Subject] = ()) -> Loaded:
        """Give the shared servers. The first call loads them, by turns with any guests."""
        if self._loaded and guests:
            raise RuntimeError("guests can join only the first load")
        if not self._loaded:
            with ExitStack() as servers:
                builds = [self._start(servers, build, compact=False) for build in self.builds]
                compact = self._start(servers, CHECKOUT, compact=True)
                load_in_turns([*builds, compact, *guests])
                for subject in [*builds, compact]:
                    _require_vectors(subject)
                self._loaded = Loaded(builds, compact)
                self._servers = servers.pop_all()
        return self._loaded

    def _start(self, servers: ExitStack, build: Build, *, compact: bool) -> LocalSubject:
        server = servers.enter_context(local_server("flags", build))
        return LocalSubject(build.name, server.connect(compact=compact), self.workload(), server)


def _require_vectors(subject: LocalSubject) -> None:
    """Check that a load kept its vectors, as the flag form ignores one that it cannot read."""
    with Client(port=subject.server.port) as client:
        stored = client.stats()["indexes"]["semantic"]
    if stored != subject.workload.size:
        raise RuntimeError(f"{subject.name} stored {stored} of {subject.workload.size} vectors")
