"""Reading every byte of a snapshot or data directory, and checking that it all fits together."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from loredb.model.access import is_internal
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb_storage.backup.offline import stopped_directory
from loredb_storage.disk import keys
from loredb_storage.disk.codec import Codec, DamagedError
from loredb_storage.disk.database import Database
from loredb_storage.disk.format_pb2 import CollectionState, Row
from loredb_storage.disk.recovery import counters_of, lost_writes

MAX_FAULTS = 100


@dataclass
class Report:
    """What was found. The counts leave out the server's own collections."""

    memories: int = 0
    versions: int = 0
    faults: list[str] = field(default_factory=list)


def verify(root: Path, codec: Codec) -> Report:
    """Check a snapshot against its manifest, and then it or a data directory against itself."""
    report = Report()
    if (root / manifest.NAME).exists():
        report.faults += Manifest.read(root).faults(root)
    if report.faults:
        return report
    with stopped_directory(root, codec) as directory:
        try:
            with closing(Database(directory.database, codec, read_only=True)) as database:
                if lost := lost_writes(directory, database):
                    report.faults.append(f"the write-ahead log has lost {lost} acknowledged writes")
                _check(database, report)
        except DamagedError as error:
            report.faults.append(error.cause)
    del report.faults[MAX_FAULTS:]
    return report


def _check(database: Database, report: Report) -> None:
    """Open every value, and compare what is there with what the counters and states say."""
    entries = 0
    rows = Counter[int]()  # by collection
    live = Counter[int]()
    for key, value in database.pages(b""):
        if key.startswith(keys.LOG):
            entries += 1
        elif key.startswith(keys.COLLECTIONS) and keys.kind_of(key) == keys.ROWS:
            number = keys.number_of(key)
            rows[number] += 1
            if _check_row(database, number, keys.row_of(key), Row.FromString(value), report):
                live[number] += 1

    counters = counters_of(database)
    expected_entries = counters.seq - counters.trimmed_seq
    if entries != expected_entries:
        report.faults.append(f"the log has {entries} entries, not {expected_entries}")
    for key, value in database.pages(keys.STATES):
        number = keys.number_of(key)
        state = CollectionState.FromString(value)
        found = (rows[number], live[number])
        expected = (state.rows - state.removed_rows, state.records)
        if found != expected:
            report.faults.append(
                f"collection {number} has {found} versions and memories, not {expected}"
            )
        if not is_internal(state.name):
            report.versions += rows[number]
            report.memories += live[number]


def _check_row(database: Database, number: int, row_number: int, row: Row, report: Report) -> bool:
    """Report a row that refers to something missing, and say whether it is a live memory's last."""
    memory = row.memory
    needed = [keys.item(number, keys.ROWS, row.content_row)]
    if row.previous_row:
        needed.append(keys.item(number, keys.ROWS, row.previous_row))
    if row.vectors:
        needed.append(keys.item(number, keys.VECTORS, row.content_row))
    head = database.get(keys.head(memory.id))
    is_whole = head and all(map(database.get, needed))
    if not is_whole and database.get(keys.numbered(keys.STATES, number)):  # else it was purged
        report.faults.append(f"part of memory {memory.id}, version {memory.version}, is missing")
    return head == keys.HEAD.pack(number, row_number) and not memory.deleted
