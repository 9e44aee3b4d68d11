"""Reading a database that no server is using, and that may be damaged, without changing it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from loredb.model.errors import StartupError
from loredb_storage.disk.codec import Codec
from loredb_storage.disk.directory import Directory, locked_directory


@contextmanager
def stopped_directory(root: Path, codec: Codec) -> Iterator[Directory]:
    """Check a snapshot or data directory and its key, and keep servers out of it meanwhile."""
    directory = Directory(root)
    if not (directory.label.is_file() and directory.holds_data):
        raise StartupError(f"{root} is neither a snapshot nor a LoreDB data directory")
    with ExitStack() as held:
        if directory.lock.exists() and os.access(root, os.W_OK):
            held.enter_context(locked_directory(root))
        directory.check_key(codec)
        yield directory


def copy_files(database: Path, into: Path, link: bool) -> None:
    """Copy a database's folder. With `link`, share its table files, which never change."""

    def copy(source: str, target: str) -> None:
        if link and source.endswith(".sst"):
            with suppress(OSError):  # such as across file systems
                os.link(source, target)
                return
        shutil.copyfile(source, target)

    shutil.copytree(database, into, copy_function=copy)
    into.chmod(0o700)
