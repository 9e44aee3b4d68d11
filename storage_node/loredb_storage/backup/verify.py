"""Reading every byte of a snapshot or data directory, and checking that it all fits together."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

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
    memories: int = 0
    versions: int = 0
    faults: list[str] = field(default_factory=list)


def verify(root: Path, codec: Codec) -> Report:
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
    fault, counters = report.faults.append, counters_of(database)
    rows, live, entries = Counter[int](), Counter[int](), 0
    for key, value in database.pages(b""):
        if key.startswith(keys.LOG):
            entries += 1
        elif key.startswith(keys.COLLECTIONS) and key[5:6] == keys.ROWS:
            number, row_number, row = keys.number_of(key), keys.row_of(key), Row.FromString(value)
            rows[number] += 1
            needed = [(keys.ROWS, row.previous_row), (keys.ROWS, row.content_row)]
            needed += [(keys.VECTORS, row.content_row)] * bool(row.vectors)
            head = database.get(keys.head(row.memory.id))
            whole = head and all(
                database.get(keys.item(number, *part)) for part in needed if part[1]
            )
            if not whole and database.get(keys.numbered(keys.STATES, number)):  # else purged
                fault(f"part of memory {row.memory.id}, version {row.memory.version}, is missing")
            live[number] += head == keys.HEAD.pack(number, row_number) and not row.memory.deleted
    if entries != (expected := counters.seq - counters.trimmed_seq):
        fault(f"the log has {entries} entries, not {expected}")
    for key, value in database.pages(keys.STATES):
        number, state = keys.number_of(key), CollectionState.FromString(value)
        found, expected_counts = (
            (rows[number], live[number]),
            (state.rows - state.removed_rows, state.records),
        )
        if found != expected_counts:
            fault(f"collection {number} has {found} versions and memories, not {expected_counts}")
        if not state.name.startswith("_"):
            report.versions += rows[number]
            report.memories += live[number]
