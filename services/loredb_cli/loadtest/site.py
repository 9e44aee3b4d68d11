"""Where in a namespace a load test reads and writes, and how it leaves nothing behind.

What it writes is private, and lies in a collection that no recall, briefing or curation reads. It
has a tag of this run's own, by which it is erased, and expires by itself if the run is killed.
"""

from collections.abc import Sequence
from secrets import token_hex
from time import monotonic, sleep
from typing import NamedTuple

from loredb.model.errors import Code
from loredb_cli.loadtest.drivers.base import DISCONNECTED, TIMEOUT, LoreDriver, RequestError
from loredb_client.results import Json

COLLECTION = "loadtest"
SAMPLED = 1000
RETRY_S = 0.5
PATIENCE_S = 30  # with a server that a test has just overloaded
_PASSING = (Code.RATE_LIMITED, Code.UNAVAILABLE, DISCONNECTED, TIMEOUT)


class Sample(NamedTuple):
    """Some of the memories that a test reads."""

    ids: list[int]
    texts: list[str]


class Site:
    """A run's place on a server. `drivers` has one for each tested port, for untimed calls.

    With `reads_own`, reads go to the test's collection, and otherwise to the real memories.
    """

    def __init__(
        self, drivers: Sequence[LoreDriver], namespace: str | None, ttl_s: float, *, reads_own: bool
    ) -> None:
        self.tag = f"loadtest-{token_hex(6)}"
        self._drivers = drivers
        self._ttl_ms = round(1000 * ttl_s)
        self._read_from = {"collection": COLLECTION} if reads_own else {}
        # Strictly, or in NDJSON alone a token's only namespace would stand in for the one named.
        self._envelope: Json = {"strict_namespace": True, "include_embeddings": False}
        if namespace is not None:
            self._envelope["namespace"] = namespace

    def read(self, operation: str, **fields: object) -> Json:
        """Make a request that reads, and that adds to no count of usage."""
        request = {"operation": operation, "track_usage": False, **fields}
        return request | self._envelope | self._read_from

    def insert(self, texts: Sequence[str]) -> Json:
        """Make a request that stores memories which `erase` will remove."""
        return self._envelope | {
            "operation": "insert",
            "collection": COLLECTION,
            "visibility": "private",
            "ttl_ms": self._ttl_ms,
            "records": [{"type": "semantic", "data": text, "tags": [self.tag]} for text in texts],
        }

    def call(self, request: Json) -> Json:
        """Make a call that is not timed, and wait out a rate limit."""
        return _call(self._drivers[0], request, retried=[Code.RATE_LIMITED])

    def sample(self) -> Sample:
        """Read the newest of the memories that the test's reads will find."""
        request = self.read("list_memories", limit=SAMPLED, descending=True, as_person=True)
        records = self.call(request).get("records", [])
        ids = [int(record["id"]) for record in records]
        return Sample(ids, [record.get("data", "") for record in records])

    def check_may_erase(self) -> None:
        """Raise RequestError unless the server would let this run erase what it writes."""
        for driver in self._drivers:
            _call(driver, self._erasure() | {"dry_run": True}, retried=[Code.RATE_LIMITED])

    def erase(self) -> int:
        """Erase all that this run wrote, and give how many memories that was."""
        total = 0
        for driver in self._drivers:  # nothing proves that the ports lead to one server
            # Until none is found, as a write that timed out may have been committed meanwhile.
            while erased := int(_call(driver, self._erasure(), _PASSING).get("erased", 0)):
                total += erased
        return total

    def _erasure(self) -> Json:
        return self._envelope | {"operation": "erase", "collection": COLLECTION, "tags": [self.tag]}


def _call(driver: LoreDriver, request: Json, retried: Sequence[str]) -> Json:
    """Give the fields of a request's reply. It is tried again for a while after these errors."""
    encoded = driver.encode(request)
    give_up = monotonic() + PATIENCE_S
    while True:
        try:
            return driver.decode(driver.send(encoded))
        except RequestError as error:
            if error.code not in retried or monotonic() > give_up:
                raise
        sleep(RETRY_S)
