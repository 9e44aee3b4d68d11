"""The dated backups that `--keep` makes in a place, and which of them it removes."""

import re
import time

from loredb_cli.backups.places import Place
from loredb_cli.backups.stored import is_whole, remove_backup, stored_shards

ABANDONED_AFTER_S = 24 * 3600  # until then, another command may still be writing it
_DATED = re.compile(r"backup-[0-9]{8}T[0-9]{6}Z")


def new_dated_name(home: Place) -> str:
    """Name a backup by the present second, and wait for the next if a quick one has taken it."""
    while (home / (name := _name_at(time.time()))).is_taken():
        time.sleep(0.1)
    return name


def latest_whole(home: Place) -> Place | None:
    """Find the latest dated backup that is whole."""
    places = (home / name for name in _latest_first(home))
    return next((place for place in places if is_whole(stored_shards(place))), None)


def remove_old_backups(home: Place, newest: str, keep: int) -> None:
    """Leave `keep` whole backups: the one named `newest`, whatever its date, and the latest others.

    One that is not whole takes none of those places, and is removed once it is a day old.
    """
    abandoned_before = _name_at(time.time() - ABANDONED_AFTER_S)
    kept = 1
    for name in _latest_first(home):
        if name == newest:
            continue
        shards = stored_shards(home / name)
        if not is_whole(shards):
            if name < abandoned_before:
                remove_backup(shards)
        elif kept < keep:
            kept += 1
        else:
            remove_backup(shards)


def _latest_first(home: Place) -> list[str]:
    return sorted(filter(_DATED.fullmatch, home.folders()), reverse=True)


def _name_at(unix_s: float) -> str:
    return time.strftime("backup-%Y%m%dT%H%M%SZ", time.gmtime(unix_s))
