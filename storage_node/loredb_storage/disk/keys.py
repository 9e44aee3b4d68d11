"""Where everything lives in RocksDB. A key holds numbers and digests, never a user's text.

Numbers are big-endian, so byte order is numeric order. All that belongs to one collection
shares a prefix, so erasing it is one range.
"""

from collections.abc import Iterator, Mapping
from enum import IntEnum
from struct import Struct

IDENTITY = b"\0identity"
COUNTERS = b"\0counters"

NAMESPACES = b"N"  # number -> name
STATES = b"S"  # collection -> CollectionState
ERASURES = b"X"  # collection, seq -> nothing; what was erased then may still be on disk
ERASED = b"E"  # digest of a namespace, and of a user unless it was purged -> ErasedSessions
LOG = b"L"  # seq -> LogEntry
HEADS = b"H"  # id -> HEAD
REQUESTS = b"I"  # digest of an idempotency key -> SEQ
TIMERS = b"T"  # time, Timer, subject -> nothing
COLLECTIONS = b"C"  # collection, one of the kinds below, ...

ROWS = b"r"  # row -> Row
VECTORS = b"v"  # content row -> the caller's vectors, as floats
MODEL_VECTORS = b"m"  # content row -> the server's vectors, as floats
EDGES_OUT = b"o"  # from id, the version that added it -> Edge
EDGES_IN = b"i"  # to id, from id, the version that added it -> Edge
USAGE = b"u"  # id -> RECALLS
TALLIES = b"t"  # the start of a day -> Tally
USER_KEYS = b"k"  # digest of a key -> ID
ERASED_LINES = b"l"  # digest of an erased line -> those of its passage; see erased_passages.py
ORIGINS = b"g"  # digest of an imported item's origin -> a record, which origins.py describes
SYNCED = b"s"  # uid -> SyncRecord
UIDS = b"d"  # id -> the uid of its SyncRecord
SYNCED_IMPORTS = b"p"  # digest of what a synced memory was imported from -> ID

HEAD = Struct(">IQ")  # collection, latest row
RECALLS = Struct(">Qq")  # count, last time
ID = SEQ = Struct(">Q")

_NUMBERED = Struct(">cI")
_ITEM = Struct(">cIcQ")
_TIMER = Struct(">cQB")


class Timer(IntEnum):
    """What is to be done when a timer falls due."""

    EXPIRE = 1  # subject: id
    RETIRE = 2  # subject: id
    FORGET_REQUEST = 3  # subject: digest


def numbered(table: bytes, number: int) -> bytes:
    """Make the key of a namespace or a collection in one of the top-level tables."""
    return _NUMBERED.pack(table, number)


def number_of(key: bytes) -> int:
    """Read the namespace's or collection's number with which a key starts."""
    return int.from_bytes(key[1:5])


def entry(seq: int) -> bytes:
    """Make the key of a log entry."""
    return LOG + SEQ.pack(seq)


def erasure(collection: int, seq: int) -> bytes:
    """Make the key of the marker that a write leaves when it erases from a collection."""
    return numbered(ERASURES, collection) + SEQ.pack(seq)


def head(memory_id: int) -> bytes:
    """Make the key that says where a memory's latest row is."""
    return HEADS + ID.pack(memory_id)


def section(collection: int, kind: bytes) -> bytes:
    """Make the prefix of all of a collection's items of one kind."""
    return _NUMBERED.pack(COLLECTIONS, collection) + kind


def kind_of(key: bytes) -> bytes:
    """Read which kind of item a key under COLLECTIONS names."""
    return key[5:6]


def item(collection: int, kind: bytes, row_or_id: int) -> bytes:
    """Make the key of one of a collection's items. For edges, it is the prefix of a memory's."""
    return _ITEM.pack(COLLECTIONS, collection, kind, row_or_id)


def items_among(
    changes: Mapping[bytes, bytes | None], kind: bytes
) -> Iterator[tuple[int, int, bytes | None]]:
    """Give the collection, the row or id, and the new value of a write's items of one kind."""
    for key, value in changes.items():
        if key[5:6] == kind and key.startswith(COLLECTIONS):
            _, collection, _, row_or_id = _ITEM.unpack(key)
            yield collection, row_or_id, value


def row_of(key: bytes) -> int:
    """Read the row from the key of a row or of its vectors."""
    return int.from_bytes(key[-8:])


def edge_out(collection: int, from_id: int, version: int) -> bytes:
    """Make the key of a change to an edge, as it is found from its source."""
    return item(collection, EDGES_OUT, from_id) + version.to_bytes(4)


def edges_between(collection: int, to_id: int, from_id: int) -> bytes:
    """Make the prefix of all changes to the edges from one memory to another."""
    return item(collection, EDGES_IN, to_id) + ID.pack(from_id)


def edge_in(collection: int, to_id: int, from_id: int, version: int) -> bytes:
    """Make the key of a change to an edge, as it is found from its target."""
    return edges_between(collection, to_id, from_id) + version.to_bytes(4)


def version_of(edge_key: bytes) -> int:
    """Read which version of an edge's source made the change."""
    return int.from_bytes(edge_key[-4:])


def source_of(edge_in_key: bytes) -> int:
    """Read the id of the memory that an incoming edge comes from."""
    return int.from_bytes(edge_in_key[-12:-4])


def timer(due: int, kind: Timer, subject: bytes) -> bytes:
    """Make the key of a timer. Timers sort by when they are due."""
    return _TIMER.pack(TIMERS, due, kind) + subject


def parse_timer(key: bytes) -> tuple[int, Timer, bytes]:
    """Read a timer's time, kind and subject from its key."""
    _, due, kind = _TIMER.unpack_from(key)
    return due, Timer(kind), key[_TIMER.size :]
