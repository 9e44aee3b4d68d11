"""One of the two servers, and its calls. An error says which of the two it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from loredb import __version__
from loredb.model.errors import Code, LoreError
from loredb.model.limits import SYNC_PROTOCOL
from loredb_agent.setup.doctor import PROBE_COLLECTION
from loredb_client import Client
from loredb_client.results import Json
from loredb_client.toolkit import leases
from loredb_transfer.calling import lacks_the_operation, patiently

# A lease keeps out the other users of one server, and would mean nothing on another.
LEFT_OUT = (leases.COLLECTION, PROBE_COLLECTION)
FIRST_RELEASE = "0.2.0"  # that can sync


class Greeting(NamedTuple):
    """What a server says of its copy of the namespace, and of the token."""

    copy: str
    user: str
    may_write: bool


@dataclass(frozen=True)
class End:
    """A server, under the name by which the user knows it. Its client has the namespace."""

    name: str
    client: Client

    def greet(self) -> Greeting:
        """Check that the server can sync and takes the token."""
        try:
            reply = self.call("sync_read")
        except LoreError as error:
            if not lacks_the_operation(error):
                raise
            version = self.call("ping")["version"]
            rule = f"runs LoreDB {version} without sync: upgrade it to {FIRST_RELEASE} or later"
            raise LoreError(Code.NOT_READY, f"{self.name} {rule}") from None
        if reply["protocol"] != SYNC_PROTOCOL:
            version = self.call("ping")["version"]
            rule = f"runs LoreDB {version}, which cannot sync with {__version__}: upgrade the older"
            raise LoreError(Code.NOT_READY, f"{self.name} {rule}")
        return Greeting(reply["copy"], reply["user"], reply["may_write"])

    def read(self, peer: Json, after: str) -> Json:
        """Read the page that follows a position."""
        return self.call("sync_read", peer=peer, after=after, without_collections=LEFT_OUT)

    def read_named(self, peer: Json, names: Sequence[Json]) -> Json:
        """Read as many of the named memories as fit a page. Its `also` names the rest."""
        return self.call("sync_read", peer=peer, wanted=names)

    def call(self, operation: str, **fields: Any) -> Json:
        """Make a call, and wait for its turn if the server limits their rate."""
        try:
            return patiently(partial(self.client.call, operation, **fields))
        except LoreError as error:
            raise LoreError(error.code, f"{self.name}: {error.message}") from None
