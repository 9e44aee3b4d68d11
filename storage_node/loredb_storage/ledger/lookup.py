"""Finding the versions that a Read names, by locator, by id or by key."""

from collections import OrderedDict
from collections.abc import Iterator
from itertools import groupby, islice

from loredb.model import ids, limits
from loredb.model.access import Caller, namespace_of
from loredb.model.edge_kinds import PRECEDES, SUPERSEDES
from loredb.model.errors import invalid
from loredb.model.memories import is_true_at
from loredb.rpc.messages import optional
from loredb.v1.storage_pb2 import ReadRequest
from loredb_storage.ledger.catalog import Collection, require_history
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.records import Records
from loredb_storage.ledger.view import Version, is_visible

MAX_RECENT = 4096
MAX_RECENT_BYTES = 2048  # of each


class Lookup:
    """Finds versions for a caller, and keeps the small ones that locators have lately named."""

    def __init__(self, log: Log, records: Records) -> None:
        self._log = log
        self._view = log.view
        self._records = records
        # Agents ask for the same memories again and again, and a row never changes.
        self._recent: OrderedDict[int, Version] = OrderedDict()  # by locator
        log.on_erasure.append(lambda _: self._recent.clear())

    def versions(self, request: ReadRequest, caller: Caller) -> Iterator[Version]:
        """Yield those of the request's versions that the caller can see, in the order asked for."""
        view = self._view
        as_of = request.as_of if request.HasField("as_of") else None
        for number, locators in groupby(request.locators[:], ids.collection_of):
            collection = view.collection(number)
            if collection is None or not caller.may_read(collection.namespace.name):
                continue
            for locator in locators:
                version = self._recent.get(locator) or self._fetch(collection, locator)
                if version and as_of is not None:
                    version = view.as_of(version, as_of)
                if version and is_visible(version.content, caller):
                    yield version
        if request.ids:
            yield from self._by_ids(request, caller, as_of)
        if request.key and (version := self._by_key(request, caller, as_of)):
            yield version

    def _fetch(self, collection: Collection, locator: int) -> Version | None:
        version = self._view.at(collection, ids.row_of(locator))
        if version and self._records.reply_bytes(version, embeddings=False) <= MAX_RECENT_BYTES:
            if len(self._recent) >= MAX_RECENT:
                self._recent.popitem(last=False)
            self._recent[locator] = version
        return version

    def _by_ids(self, request: ReadRequest, caller: Caller, as_of: int | None) -> Iterator[Version]:
        view = self._view
        now = self._log.now()
        namespace = namespace_of(request)
        valid_at = optional(request, "valid_at")
        for memory_id in request.ids:
            latest = view.find(
                memory_id, caller, namespace, request.collection, request.with_entities
            )
            version = latest if request.with_deleted else view.live(latest, caller, as_of, now)
            if version and (valid_at is None or is_true_at(version.content, valid_at)):
                yield version
            elif latest is None and as_of is not None:  # retention may have removed it
                require_history(view.catalog.select(caller, namespace, request.collection), as_of)

    def _by_key(self, request: ReadRequest, caller: Caller, as_of: int | None) -> Version | None:
        """Find a key's memory, which only one of the namespaces in reach may have."""
        view = self._view
        now = self._log.now()
        valid_at = optional(request, "valid_at")
        collections = view.catalog.select(caller, namespace_of(request), request.collection)
        found = []
        for collection in collections:
            for owner in (caller.user, None):  # the caller's private key comes first
                holder = view.holder_at(view.by_key(collection, request.key, owner), as_of)
                version = view.live(holder, caller, as_of, now)
                if version and valid_at is not None:
                    version = self._value_at(valid_at, version, caller, as_of)
                if version:
                    found.append(version)
                    break
        if len(found) > 1:
            raise invalid("namespace", "is needed, as several namespaces have this key")
        if not found:
            require_history(collections, as_of)
            return None
        return found[0]

    def _value_at(
        self, valid_at: int, version: Version, caller: Caller, as_of: int | None
    ) -> Version | None:
        """Return the memory if it was true at a time, or else whichever before it was."""
        view = self._view
        line = [version]
        seen = {version.content.id}
        for each in islice(line, limits.MAX_TRAVERSED):  # the list grows meanwhile
            if is_true_at(each.content, valid_at):
                return each
            for earlier_id in self._predecessors(each):
                if earlier_id in seen:
                    continue
                seen.add(earlier_id)
                if earlier := view.live(view.latest(earlier_id), caller, as_of, self._log.now()):
                    line.append(earlier)
        return None

    def _predecessors(self, version: Version) -> list[int]:
        """List the ids of a key's earlier values, latest first, then of what it supersedes."""
        incoming = self._view.edges_to(version.collection, version.content.id)
        earlier_values = [edge.from_id for edge in incoming if edge.kind == PRECEDES]
        superseded = [edge.to_id for edge in self._view.edges(version) if edge.kind == SUPERSEDES]
        return [*reversed(earlier_values), *superseded]
