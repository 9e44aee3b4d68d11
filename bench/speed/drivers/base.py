"""What the benchmarks need from a connection to any server, beyond what a load test does."""

from typing import Any, Protocol

from loredb_cli.loadtest.drivers import base


class Driver(base.Driver, Protocol):
    """A connection. Its `encode` raises NotImplementedError for what the server cannot do."""

    def ids(self, reply: Any) -> list[int]:
        """List the ids of the records in a reply."""

    def finish_indexing(self) -> None:
        """Return when all that has been loaded is indexed."""
