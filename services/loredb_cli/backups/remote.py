"""A backup that a server holds open, whose files are read as if they were here."""

import io
import sys
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from typing import Any, BinaryIO, NamedTuple

from rich.console import Console
from rich.progress import Progress

from loredb.model.errors import Code, LoreError, StartupError
from loredb.runtime.manifest import Manifest
from loredb_client import Client


class BackupFile(NamedTuple):
    """One file of a backup. Reading it raises StartupError if it arrives damaged."""

    name: str
    size: int
    content: BinaryIO


class Backup(NamedTuple):
    """One shard's backup."""

    name: str  # by which the server knows it
    manifest: Manifest
    manifest_bytes: bytes  # as the server wrote it, which may be a later release
    files: list[BackupFile]


def shards_of(client: Client) -> list[int]:
    """List a server's shards. One that is not in a cluster is shard 0."""
    try:
        return [shard["shard"] for shard in client.call("cluster_status")["shards"]]
    except LoreError as error:
        if error.code not in (Code.NOT_READY, Code.FORBIDDEN):  # the backup will say the latter
            raise
        return [0]


@contextmanager
def open_backup(client: Client, shard: int) -> Iterator[Backup]:
    """Have the server hold a backup for the block, and show how much of it has been read."""
    started = client.call("backup_start", shard=shard)
    listing = Manifest.parse(started["manifest"], "the server's answer")
    progress = Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,  # a tar may be going there
        disable=not sys.stderr.isatty(),
    )
    bar = progress.add_task("Backing up", total=listing.log_size)

    def fetch(name: str, offset: int) -> bytes:
        reply = client.call("backup_read", backup=started["backup"], file=name, offset=offset)
        chunk = b64decode(reply["content"])
        progress.advance(bar, len(chunk))
        return chunk

    files = []
    for name, listed in listing.files.items():
        size = int(listed["size"])
        content = _RemoteFile(name, size, str(listed["sha256"]), partial(fetch, name))
        files.append(BackupFile(name, size, io.BufferedReader(content)))

    with progress:
        try:
            yield Backup(started["backup"], listing, started["manifest"].encode(), files)
        finally:
            with suppress(LoreError):
                client.call("backup_end", backup=started["backup"])


def report_stored(client: Client, backup: Backup) -> None:
    """Tell the server that a backup is whole where it was sent, which its metrics then show."""
    client.call("backup_end", backup=backup.name, stored_backup_ms=backup.manifest.created_ms)


class _RemoteFile(io.RawIOBase):
    """A file that is fetched chunk by chunk, and checked before its last chunk is given out."""

    def __init__(self, name: str, size: int, checksum: str, fetch: Callable[[int], bytes]) -> None:
        self._name = name
        self._size = size
        self._checksum = checksum
        self._fetch = fetch
        self._fetched_bytes = 0
        self._hash = sha256()
        self._chunk = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._chunk.readinto(buffer):
            return count
        self._chunk = io.BytesIO(self._next_chunk())
        return self._chunk.readinto(buffer)

    def close(self) -> None:
        self._chunk.close()  # which frees it, though the backup's other files are still to come
        super().close()

    def _next_chunk(self) -> bytes:
        if self._fetched_bytes >= self._size:
            return b""
        chunk = self._fetch(self._fetched_bytes)
        self._fetched_bytes += len(chunk)
        self._hash.update(chunk)
        is_last = not chunk or self._fetched_bytes >= self._size
        if is_last and self._hash.hexdigest() != self._checksum:
            raise StartupError(f"{self._name} arrived damaged")
        return chunk
