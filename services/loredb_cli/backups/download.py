"""A backup's way from a server to a folder or a tar, and from a tar back to a folder."""

import os
import sys
import tarfile
import tempfile
from base64 import b64decode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from rich.console import Console
from rich.progress import Progress

from loredb.model.errors import Code, LoreError, StartupError
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb.runtime.syncing import sync_descriptor, sync_path
from loredb_client import Client

Files = Iterator[tuple[str, int, Iterator[bytes]]]  # each one's name, size and content


def shards_of(client: Client) -> list[int]:
    try:
        return [shard["shard"] for shard in client.call("cluster_status")["shards"]]
    except LoreError as error:
        if error.code not in (Code.NOT_READY, Code.FORBIDDEN):  # the backup will say the latter
            raise
        return [0]


def download(client: Client, folder: Path, shards: list[int]) -> list[Manifest]:
    """Several shards get a folder each."""
    manifests = []
    with _unfinished(folder) as partial:
        for shard in shards:
            home = partial / f"shard-{shard}" if shards[1:] else partial
            with _backup(client, shard) as (made, files):
                for name, _, chunks in files:
                    (home / name).parent.mkdir(parents=True, exist_ok=True)
                    with (home / name).open("wb") as file:
                        file.writelines(chunks)
                        _sync(file)
            manifests.append(made)
    return manifests


def pack(client: Client, path: Path, shards: list[int]) -> list[Manifest]:
    if shards[1:]:
        raise StartupError("a tar holds one shard: name it with --shard, or back up to a folder")
    with ExitStack() as held:
        out: BinaryIO = sys.stdout.buffer
        if str(path) != "-":
            out = held.enter_context(held.enter_context(_unfinished(path)).open("wb"))
            held.callback(_sync, out)
        made, files = held.enter_context(_backup(client, shards[0]))
        for name, size, chunks in files:
            header = tarfile.TarInfo(name)
            header.size, header.mode, header.mtime = size, 0o600, made.created_ms // 1000
            out.write(header.tobuf())
            out.writelines(chunks)
            out.write(bytes(-size % tarfile.BLOCKSIZE))
        out.write(bytes(2 * tarfile.BLOCKSIZE))
    return [made]


@contextmanager
def unpacked(source: Path, near: Path | None) -> Iterator[Path]:
    """A folder is given as it is. A tar, compressed or not, is unpacked beside `near`."""
    if not (source.is_file() or str(source) == "-"):
        yield source
        return
    with ExitStack() as held:
        try:
            if near:
                near.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder = Path(held.enter_context(tempfile.TemporaryDirectory(dir=near)))
            stream = (
                sys.stdin.buffer if str(source) == "-" else held.enter_context(source.open("rb"))
            )
            with tarfile.open(fileobj=stream, mode="r|*") as archive:
                archive.extractall(folder, filter="data")
        except (OSError, EOFError, tarfile.TarError) as error:
            raise StartupError(f"cannot unpack {source}: {error}") from None
        if not (found := sorted(folder.rglob(manifest.NAME), key=lambda path: len(path.parts))):
            raise StartupError(f"{source} has no {manifest.NAME}: it is cut short, or no backup")
        yield found[0].parent


@contextmanager
def _backup(client: Client, shard: int) -> Iterator[tuple[Manifest, Files]]:
    started = client.call("backup_start", shard=shard)
    made, backup = Manifest.parse(started["manifest"], "the server's answer"), started["backup"]

    def content(name: str) -> Iterator[bytes]:
        checksum, offset = sha256(), 0
        while chunk := b64decode(
            client.call("backup_read", backup=backup, file=name, offset=offset)["content"]
        ):
            checksum.update(chunk)
            offset += len(chunk)
            progress.advance(task, len(chunk))
            yield chunk
        if checksum.hexdigest() != made.files[name]["sha256"]:
            raise StartupError(f"{name} arrived damaged")

    def files() -> Files:
        yield from (
            (name, int(listed["size"]), content(name)) for name, listed in made.files.items()
        )
        text = started["manifest"].encode()
        yield manifest.NAME, len(text), iter([text])  # last, so that only a whole backup has one

    shown = {"transient": True, "redirect_stdout": False, "disable": not sys.stderr.isatty()}
    with Progress(console=Console(stderr=True), **shown) as progress:  # type: ignore[arg-type]
        task = progress.add_task("Backing up", total=made.log_size)
        try:
            yield made, files()
        finally:
            with suppress(LoreError):
                client.call("backup_end", backup=backup)


@contextmanager
def _unfinished(path: Path) -> Iterator[Path]:
    """A place beside `path`, which takes its name once all is written."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise StartupError(f"{path} exists: name a new one, or use --keep")
    os.umask(0o077)
    try:
        home = path if path.is_dir() else path.absolute().parent  # an empty folder may be a mount
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=home) as scratch:
            yield (partial := Path(scratch, "backup"))
            moves = (
                [(p, path / p.name) for p in sorted(partial.iterdir())]
                if path.is_dir()
                else [(partial, path)]
            )
            for old, new in moves:
                old.rename(new)
            for folder in (*filter(Path.is_dir, (path / "loredb.db", path)), home):
                sync_path(folder)
    except OSError as error:
        raise StartupError(f"cannot write {path}: {error.strerror}") from None


def _sync(file: BinaryIO) -> None:
    file.flush()
    sync_descriptor(file.fileno())
