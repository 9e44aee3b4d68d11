"""Unix sockets at paths of any length."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

MAX_ADDRESS_BYTES = 103  # on macOS; Linux takes four more


@contextmanager
def short_address(path: Path) -> Iterator[str]:
    """Give a name by which to bind or connect to a socket's path, while the block lasts."""
    if len(os.fsencode(path)) <= MAX_ADDRESS_BYTES:
        yield str(path)
        return
    with TemporaryDirectory(dir="/tmp") as links:  # TMPDIR may itself be too long
        folder = Path(links, "folder")
        folder.symlink_to(path.parent)
        yield str(folder / path.name)
