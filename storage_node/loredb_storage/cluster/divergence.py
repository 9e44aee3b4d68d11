"""Whether a follower has writes that its source lacks."""

from loredb_storage.disk import keys
from loredb_storage.disk.database import Database
from loredb_storage.disk.recovery import counters_of


def is_part_of(own: Database, source: Database) -> bool:
    """Say whether the source's log is known to have every entry of this one.

    Two logs that have the same entry, to the millisecond, have had the same ones before it.
    """
    counters = counters_of(own)
    if not counters.seq:
        return True
    last = keys.entry(counters.seq)
    if (entry := own.get(last)) is not None:
        return entry == source.get(last)
    theirs = counters_of(source)  # retention has emptied the log
    return (theirs.trimmed_seq, theirs.trimmed_time) == (counters.seq, counters.trimmed_time)
