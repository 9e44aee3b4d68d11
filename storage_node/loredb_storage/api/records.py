"""Turning stored versions into the records that a caller sees."""

from collections import OrderedDict
from collections.abc import Iterator
from itertools import groupby, islice

from loredb.model import ids, limits, vectors
from loredb.model.access import Caller, namespace_of
from loredb.model.edge_kinds import PRECEDES, SUPERSEDES
from loredb.model.errors import invalid, not_found
from loredb.model.memories import is_true_at
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer
from loredb.v1 import memory_pb2 as api
from loredb.v1 import storage_pb2 as st
from loredb.v1.record_pb2 import Edge, Memory
from loredb_storage.ledger.catalog import Collection, require_history
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.usage import Usage
from loredb_storage.ledger.view import Version, is_visible, standing_edges

MAX_RECENT, MAX_RECENT_BYTES = 4096, 2048
EDGE_WEIGHT_BYTES = 256  # an edge is small, but costs a look-up and an object in every reply


def weight_of(version: Version) -> int:
    """Give what a record counts for against the bound on a write's reply."""
    return version.row.size + EDGE_WEIGHT_BYTES * version.row.edges


def _page_bytes(asked: int) -> int:
    return min(asked or limits.MAX_REPLY_BYTES, limits.MAX_REPLY_BYTES)


class Records:
    def __init__(self, log: Log, usage: Usage) -> None:
        self._log = log
        self._view = log.view
        self._usage = None if log.config.no_usage_feedback else usage
        self._vector_bytes = 4 * log.config.embedding_dim
        # Agents ask for the same memories again and again, and a row never changes.
        self._recent: OrderedDict[int, Version] = OrderedDict()
        log.on_erasure.append(lambda _: self._recent.clear())

    def render(self, version: Version, caller: Caller, embeddings: bool, into: Memory) -> None:
        self._render_content(version, embeddings, into)
        if version.row.edges:
            edges = self._view.edges(version)
            into.relationships.extend(e for e in edges if self._may_know_of(e.to_id, caller))

    def _render_content(self, version: Version, embeddings: bool, into: Memory) -> None:
        row, collection = version.row, version.collection
        into.CopyFrom(version.content)
        if row.content_row != version.row_number:
            into.MergeFrom(row.memory)
            into.editor = row.memory.editor  # also if it is empty
        into.namespace = collection.namespace.name
        if collection.name:
            into.collection = collection.name
        if embeddings and row.vectors:
            raw, size = self._view.vectors(version), self._vector_bytes
            for start in range(0, len(raw), size):
                into.embeddings.append(vectors.from_bytes(raw[start : start + size]))

    async def read(self, request: st.ReadRequest, caller: Caller) -> st.ReadResponse:
        response, pacer, size = st.ReadResponse(), Pacer(), 0
        usage = self._usage if request.include_usage else None
        recalled_at = self._log.now() if request.track_usage else 0
        embeddings, add = request.include_embeddings, response.records.add
        max_bytes = _page_bytes(request.max_bytes)
        for version in self._versions(request, caller):
            size += self._reply_bytes(version, embeddings)
            if size > max_bytes and response.records:
                response.truncated = True
                break
            self.render(version, caller, embeddings, record := add())
            if usage:
                recalls = usage.recalls(version.collection.number, record.id, recalled_at)
                record.recall_count, record.last_recalled = recalls
            if pacer.is_due():
                await pacer.breathe()
        return response

    async def history(self, request: api.HistoryRequest, caller: Caller) -> api.HistoryResponse:
        """Give a page of versions. Its cursor is the row of the oldest that it has come to."""
        view = self._view
        latest = view.find(request.id, caller, namespace_of(request), request.collection)
        if latest is None:
            raise not_found("id")
        first, valid_to = self._start_of_page(latest, request.cursor)
        changes = await self._known_edge_changes(latest, caller)
        response = api.HistoryResponse(id=request.id)
        room_bytes = _page_bytes(request.max_bytes)
        room_edges = limits.MAX_PAGE_EDGES
        pacer = Pacer()
        later = latest
        for version in view.back_from(first):
            if is_visible(version.content, caller):
                room_bytes -= self._reply_bytes(version, request.include_embeddings)
                room_edges -= version.row.edges
                if response.versions and min(room_bytes, room_edges) < 0:
                    response.cursor = later.row_number
                    break
                record = response.versions.add()
                self._render_content(version, request.include_embeddings, record)
                record.relationships.extend(standing_edges(changes, version))
                record.valid_to = valid_to
            valid_to = version.row.memory.updated
            later = version
            await pacer.breathe()
        response.versions.reverse()
        response.count = len(response.versions)
        return response

    def _start_of_page(self, latest: Version, cursor: int) -> tuple[Version | None, int]:
        """Give the newest version of a page, and until when that was current."""
        if not cursor:
            return latest, 0
        later = self._view.at(latest.collection, cursor) if cursor <= latest.row_number else None
        if later is None or later.content.id != latest.content.id:
            raise invalid("cursor", "must be the previous page's")
        return self._view.previous(later), later.row.memory.updated

    async def _known_edge_changes(self, latest: Version, caller: Caller) -> list[tuple[int, Edge]]:
        pacer = Pacer()
        known = []
        for number, edge in self._view.edge_changes(latest):
            if self._may_know_of(edge.to_id, caller):
                known.append((number, edge))
            await pacer.breathe()
        return known

    def note_recalls(self, request: st.NoteUsageRequest, caller: Caller) -> None:
        if self._usage:
            for version in self._versions(st.ReadRequest(locators=request.locators), caller):
                self._usage.recalls(version.collection.number, version.content.id, self._log.now())

    def _reply_bytes(self, version: Version, embeddings: bool) -> int:
        return version.row.size - (0 if embeddings else version.row.vectors * self._vector_bytes)

    def _versions(self, request: st.ReadRequest, caller: Caller) -> Iterator[Version]:
        view = self._view
        as_of = request.as_of if request.HasField("as_of") else None
        for number, locators in groupby(request.locators[:], ids.collection_of):
            collection = view.collection(number)
            if collection and caller.may_read(collection.namespace.name):
                for locator in locators:
                    version = self._recent.get(locator) or self._fetch(collection, locator)
                    if version and as_of is not None:
                        version = view.as_of(version, as_of)
                    if version and is_visible(version.content, caller):
                        yield version
        if request.ids or request.key:
            yield from self._named(request, caller, as_of)

    def _named(
        self, request: st.ReadRequest, caller: Caller, as_of: int | None
    ) -> Iterator[Version]:
        view, now, namespace = self._view, self._log.now(), namespace_of(request)
        valid_at, found = optional(request, "valid_at"), []
        for memory_id in request.ids:
            latest = view.find(
                memory_id, caller, namespace, request.collection, request.with_entities
            )
            version = latest if request.with_deleted else view.live(latest, caller, as_of, now)
            if version and (valid_at is None or is_true_at(version.content, valid_at)):
                yield version
            elif latest is None and as_of is not None:
                require_history(view.catalog.select(caller, namespace, request.collection), as_of)
        if not request.key:
            return
        collections = view.catalog.select(caller, namespace, request.collection)
        for collection in collections:
            for owner in (caller.user, None):
                holder = view.holder_at(view.by_key(collection, request.key, owner), as_of)
                version = view.live(holder, caller, as_of, now)
                if version and valid_at is not None:
                    version = self._value_at(valid_at, version, caller, as_of)
                if version:
                    found.append(version)
                    break
        if len(found) > 1:
            raise invalid("namespace", "is needed, as several namespaces have this key")
        require_history(() if found else collections, as_of)
        yield from found

    def _value_at(
        self, valid_at: int, version: Version, caller: Caller, as_of: int | None
    ) -> Version | None:
        """The memory, or whichever of those before it was true then."""
        view, line, seen = self._view, [version], {version.content.id}
        for each in islice(line, limits.MAX_TRAVERSED):  # the list grows meanwhile
            if is_true_at(each.content, valid_at):
                return each
            incoming = view.edges_to(each.collection, each.content.id)
            earlier = [edge.from_id for edge in incoming if edge.kind == PRECEDES][::-1]
            earlier += [edge.to_id for edge in view.edges(each) if edge.kind == SUPERSEDES]
            for other in (other for other in earlier if other not in seen):
                seen.add(other)
                line += filter(
                    None, [view.live(view.latest(other), caller, as_of, self._log.now())]
                )
        return None

    def _fetch(self, collection: Collection, locator: int) -> Version | None:
        version = self._view.at(collection, ids.row_of(locator))
        if version and self._reply_bytes(version, embeddings=False) <= MAX_RECENT_BYTES:
            if len(self._recent) >= MAX_RECENT:
                self._recent.popitem(last=False)
            self._recent[locator] = version
        return version

    def _may_know_of(self, memory_id: int, caller: Caller) -> bool:
        if caller.admin:
            return True
        target = self._view.latest(memory_id)
        return target is not None and is_visible(target.content, caller)
