"""Making written bytes survive a power cut."""

import errno
import fcntl
import os
from pathlib import Path

# On macOS, fsync only hands the bytes to the drive, whose cache a power cut empties.
FULL_SYNC: int | None = getattr(fcntl, "F_FULLFSYNC", None)
_UNSUPPORTED = errno.ENOTSUP, errno.EINVAL, errno.ENOTTY  # as on a network file system


def sync_descriptor(descriptor: int) -> None:
    """Sync an open file, all the way to the drive's medium."""
    os.fsync(descriptor)
    _empty_drive_cache(descriptor)


def sync_path(path: Path) -> None:
    """Sync a file, or a folder's entries."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def finish_syncs(folder: Path) -> None:
    """Make all that a library has passed to fsync durable, on the drive that holds a folder."""
    if FULL_SYNC is not None:
        sync_path(folder)


def _empty_drive_cache(descriptor: int) -> None:
    if FULL_SYNC is None:
        return
    try:
        fcntl.fcntl(descriptor, FULL_SYNC)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
