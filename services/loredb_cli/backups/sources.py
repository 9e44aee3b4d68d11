"""What `restore` and `verify` read: a folder as it is, or a tar, which is unpacked first."""

import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from loredb.model.errors import StartupError
from loredb.runtime import manifest

STANDARD_STREAM = Path("-")


@contextmanager
def unpacked(source: Path, scratch_parent: Path | None) -> Iterator[Path]:
    """Give a backup as a folder.

    A tar, compressed or not, is unpacked for the block: inside `scratch_parent`, or else among the
    system's temporary files.
    """
    if not (source.is_file() or source == STANDARD_STREAM):
        yield source
        return
    with ExitStack() as held:
        try:
            if scratch_parent:
                scratch_parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder = Path(held.enter_context(tempfile.TemporaryDirectory(dir=scratch_parent)))
            stream = sys.stdin.buffer
            if source != STANDARD_STREAM:
                stream = held.enter_context(source.open("rb"))
            with tarfile.open(fileobj=stream, mode="r|*") as archive:
                archive.extractall(folder, filter="data")
        except (OSError, EOFError, tarfile.TarError) as error:
            raise StartupError(f"cannot unpack {source}: {error}") from None
        manifests = list(folder.rglob(manifest.NAME))
        if not manifests:
            raise StartupError(f"{source} has no {manifest.NAME}: it is cut short, or no backup")
        outermost = min(manifests, key=lambda path: len(path.parts))
        yield outermost.parent
