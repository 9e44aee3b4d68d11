"""Reading a copy from a LoreDB server."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from loredb.model.errors import Code, LoreError
from loredb.runtime.network import address_of
from loredb_client import Client
from loredb_client.results import Json
from loredb_transfer.calling import lacks_the_operation, patiently

FIRST_RELEASE = "0.2.0"  # that has `copy`


@dataclass(frozen=True)
class Source:
    """A server, and the part of its memories to copy. No namespace is all that may be read."""

    client: Client
    namespace: str | None
    include_private: bool

    def changes(self, after: str, wait_ms: int = 0) -> Json:
        """Give the next response of `copy`. OUT_OF_RANGE means that the copy must start again."""
        return self._call("copy", after=after, wait_ms=wait_ms)

    def vectors(self, memory_ids: list[int], model: str) -> list[Json]:
        """Give the vectors of those of these memories that have all of theirs by now."""
        return list(self._call("copy_vectors", memory_ids=memory_ids, model=model)["memories"])

    def _call(self, operation: str, **fields: Any) -> Json:
        scope: Json = {"namespace": self.namespace, "include_private": self.include_private}
        try:
            return patiently(partial(self.client.call, operation, **scope, **fields))
        except LoreError as error:
            if lacks_the_operation(error):
                raise self._too_old() from None
            raise

    def _too_old(self) -> LoreError:
        address = address_of(self.client.host, self.client.port)
        version = self.client.call("ping")["version"]
        problem = f"the server at {address} runs LoreDB {version}, which cannot be copied to SQL"
        return LoreError(Code.NOT_READY, f"{problem}: upgrade it to {FIRST_RELEASE} or later")
