"""Finding the records that a Read names, by locator, by id or by key."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from loredb.internal.storage_pb2 import ReadRequest
from loredb.model import ids, limits
from loredb.model.access import Caller, namespace_of
from loredb.model.edge_kinds import PRECEDES, SUPERSEDES
from loredb.model.errors import invalid
from loredb.model.memories import is_true_at
from loredb.rpc.messages import optional
from loredb_storage.ledger.catalog import Collection, require_history
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.record_cache import Encoded
from loredb_storage.ledger.records import Form, Records
from loredb_storage.ledger.view import Version


class Lookup:
    """Finds records for a caller."""

    def __init__(self, log: Log, records: Records) -> None:
        self._log = log
        self._view = log.view
        self._records = records

    def records(
        self, request: ReadRequest, caller: Caller, form: Form
    ) -> Iterator[tuple[Collection, Encoded]]:
        """Yield those of the request's records that the caller can see, in the order asked for."""
        records = self._records
        as_of = optional(request, "as_of")
        for number, locators in groupby(request.locators[:], ids.collection_of):
            collection = self._view.collection(number)
            if collection is None or not caller.may_read(collection.namespace.name):
                continue
            for locator in self._as_of(collection, locators, as_of):
                if record := records.at(collection, locator, caller, form):
                    yield collection, record
        if request.ids:
            for version in self._by_ids(request, caller, as_of):
                yield version.collection, records.encode(version, caller, form)
        if request.key and (holder := self._by_key(request, caller, as_of)):
            yield holder.collection, records.encode(holder, caller, form)

    def _as_of(
        self, collection: Collection, locators: Iterable[int], time: int | None
    ) -> Iterable[int]:
        """Step each locator back to its memory's version at a time, if there is a time."""
        if time is None:
            return locators
        view = self._view
        return (
            locator - version.row_number + earlier.row_number
            for locator in locators
            if (version := view.at(collection, ids.row_of(locator)))
            and (earlier := view.as_of(version, time))
        )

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
