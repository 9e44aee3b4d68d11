"""Reading versions.

RocksDB shows a write before it is synced. Rows are only ever appended, though, so a reader
gets the committed state by stepping back over those past the collection's committed row.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from itertools import groupby

from loredb.model.access import Caller
from loredb.model.collections import ENTITIES
from loredb.model.ids import ARCHIVED
from loredb.model.limits import MAX_TIME
from loredb.model.memories import owner_of
from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, Edge, Memory
from loredb_storage.disk import keys
from loredb_storage.disk.database import Database
from loredb_storage.disk.format_pb2 import Row
from loredb_storage.ledger.catalog import Catalog, Collection


def is_visible(memory: Memory, caller: Caller) -> bool:
    """Say whether a memory is shared, or is private and the caller is its author or an admin."""
    return caller.admin or memory.visibility != VISIBILITY_PRIVATE or memory.author == caller.user


@dataclass(slots=True)
class Version:
    """One version of a memory: its row, and its content, which may be an earlier row's."""

    collection: Collection
    row_number: int
    row: Row
    content: Memory  # row.memory has this version's number and time; this has the rest

    def is_live(self, now: int) -> bool:
        """Say whether this version is not a deletion, and has not expired by `now`."""
        return not self.row.memory.deleted and not 0 < self.content.expires_at <= now


class View:
    """Reads the committed state. A Transaction is a View that also sees what is not committed."""

    def __init__(self, database: Database, catalog: Catalog, salt: bytes) -> None:
        self.database = database
        self.catalog = catalog
        self.salt = salt
        self.get: Callable[[bytes], bytes | None] = database.get

    def collection(self, number: int) -> Collection | None:
        return self.catalog.collections.get(number)

    def last_row(self, collection: Collection) -> int:
        """Return the last of a collection's rows that this view shows."""
        return collection.committed_rows

    def row(self, collection: Collection, row_number: int) -> Row | None:
        """Read a row as it is stored, or return None if retention or erasure has removed it."""
        value = self.get(keys.item(collection.number, keys.ROWS, row_number))
        return None if value is None else Row.FromString(value)

    def at(self, collection: Collection, row_number: int) -> Version | None:
        """Read the version in a row, along with its content."""
        # This does what `row` does, to save a call for each record that is read.
        value = self.get(keys.item(collection.number, keys.ROWS, row_number))
        if value is None:
            return None
        row = Row.FromString(value)
        if row.content_row == row_number:
            return Version(collection, row_number, row, row.memory)
        holder = self.row(collection, row.content_row)
        return None if holder is None else Version(collection, row_number, row, holder.memory)

    def previous(self, version: Version) -> Version | None:
        """Read the version before this one, if there is one."""
        row_number = version.row.previous_row
        if not row_number:
            return None
        if not version.row.content_row < row_number < version.row_number:
            return self.at(version.collection, row_number)
        # The two share their content, which may be large, so it is not read again.
        row = self.row(version.collection, row_number)
        if row is None:
            return None
        return Version(version.collection, row_number, row, version.content)

    def latest(self, memory_id: int) -> Version | None:
        """Read a memory's last version, which may be a deletion."""
        head = self.get(keys.head(memory_id))
        if head is None:
            return None
        number, row_number = keys.HEAD.unpack(head)
        collection = self.collection(number)
        if collection is None:
            return None
        version = self.at(collection, row_number)
        while version and version.row_number > self.last_row(collection):
            version = self.previous(version)
        return version

    def latest_or_archived(self, memory_id: int) -> Version | None:
        """Read a memory's last version, or else that of its copy in the archive."""
        return self.latest(memory_id) or self.latest(ARCHIVED + memory_id)

    def memories(self, collection: Collection, after_row: int = 0) -> Iterator[Version | None]:
        """Yield the last version of each memory whose content was last written after a row.

        None stands for every other row, so that a caller can pause at even intervals.
        """
        number = collection.number
        start = keys.item(number, keys.ROWS, after_row + 1)
        for key, value in self.database.pages(keys.section(number, keys.ROWS), start):
            row = Row.FromString(value)
            latest = self.latest(row.memory.id) if row.content_row == keys.row_of(key) else None
            yield latest if latest and latest.row.content_row == row.content_row else None

    def find(
        self,
        memory_id: int,
        caller: Caller,
        namespace: str | None,
        collection: str,
        entities: bool = False,
    ) -> Version | None:
        """Read a memory's last version, if it is where a request looks and the caller may see it.

        With `entities`, the request also looks among the namespace's entities.
        """
        version = self.latest(memory_id)
        if version is None:
            return None
        found_in = version.collection.name
        if found_in != collection and not (entities and found_in == ENTITIES):
            return None
        home = version.collection.namespace.name
        in_reach = namespace in (None, home) and caller.may_read(home)
        return version if in_reach and is_visible(version.content, caller) else None

    def live(
        self, latest: Version | None, caller: Caller, as_of: int | None, now: int
    ) -> Version | None:
        """Return the version of `as_of`, or of now, if it was live and the caller may see it."""
        if latest is None or not is_visible(latest.content, caller):
            return None  # a memory made private takes its past along
        if as_of is None:
            return latest if latest.is_live(now) else None
        version = self.as_of(latest, as_of)
        if version and version.is_live(as_of) and is_visible(version.content, caller):
            return version
        return None

    def by_key(self, collection: Collection, key: str, owner: str | None) -> Version | None:
        """Read the last version under `owner`'s private key, or with None, under a shared one."""
        memory_id = self.get(self.key_place(collection.number, key, owner))
        version = self.latest(keys.ID.unpack(memory_id)[0]) if memory_id else None
        # A memory whose visibility changed leaves its old entry behind.
        return version if version and owner_of(version.content) == owner else None

    def holder_at(self, version: Version | None, time: int | None) -> Version | None:
        """Give the last version of whichever memory had this one's key at a time."""
        while version and time is not None and version.content.created > time:
            version = self.latest(version.row.former_holder)
        return version

    def edge_changes(self, version: Version) -> Iterator[tuple[int, Edge]]:
        """Give every change to the memory's outgoing edges, with the version that made it."""
        prefix = keys.item(version.collection.number, keys.EDGES_OUT, version.content.id)
        return _numbered(self.database.pages(prefix))

    def key_place(self, collection: int, key: str, owner: str | None) -> bytes:
        """Make the database key under which a memory's own key is looked up."""
        scope = "shared" if owner is None else f"private {owner}"
        return keys.section(collection, keys.USER_KEYS) + self.digest(f"{scope}\0{key}")

    def digest(self, text: str) -> bytes:
        """Hash a user's text with this database's salt, so that it can be part of a key."""
        return blake2b(text.encode(), digest_size=16, key=self.salt).digest()

    def back_from(self, version: Version | None) -> Iterator[Version]:
        """Yield a version, and then each earlier one."""
        while version:
            yield version
            version = self.previous(version)

    def as_of(self, version: Version, time: int) -> Version | None:
        """Step back from a version to the one that the server had at a time."""
        return next((v for v in self.back_from(version) if v.row.memory.updated <= time), None)

    def vectors(self, version: Version) -> bytes:
        """Read the vectors that the writer gave a version, as little-endian floats."""
        place = keys.item(version.collection.number, keys.VECTORS, version.row.content_row)
        return (self.get(place) or b"") if version.row.vectors else b""

    def edges(self, version: Version) -> list[Edge]:
        """List the outgoing edges that this version has, oldest first."""
        if not version.row.edges:
            return []
        prefix = keys.item(version.collection.number, keys.EDGES_OUT, version.content.id)
        return standing_edges(_numbered(self.database.scan(prefix)), version)

    def authors_edges(self, version: Version) -> list[Edge]:
        """Give the outgoing edges that this version would have, had no teammate changed any."""
        if not version.row.edges:
            return []
        changes = self.edge_changes(version)
        authors = ((number, edge) for number, edge in changes if not edge.by_teammate)
        return standing_edges(authors, version)

    def edges_to(
        self, collection: Collection | None, memory_id: int, as_of: int = MAX_TIME
    ) -> Iterator[Edge]:
        """Yield the edges that lead from a collection to a memory. Their sources may be deleted."""
        if collection is None:
            return
        changes = self.database.pages(keys.item(collection.number, keys.EDGES_IN, memory_id))
        for source_id, own in groupby(changes, lambda change: keys.source_of(change[0])):
            latest = self.latest(source_id)
            if latest and (source := self.as_of(latest, as_of)):
                yield from standing_edges(_numbered(own), source)


def standing_edges(changes: Iterable[tuple[int, Edge]], source: Version) -> list[Edge]:
    """Give the edges of a version. Of the changes to an edge up to then, the last holds."""
    last = source.row.memory.version
    edges = {(edge.to_id, edge.kind): edge for number, edge in changes if number <= last}
    standing = [edge for edge in edges.values() if not edge.removed]
    for edge in standing:
        edge.by_teammate = False  # which no reply shows
    return standing


def _numbered(stored: Iterable[tuple[bytes, bytes]]) -> Iterator[tuple[int, Edge]]:
    """Parse stored edge changes, each with the version of its source that made it."""
    return ((keys.version_of(key), Edge.FromString(value)) for key, value in stored)
