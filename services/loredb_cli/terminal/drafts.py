"""Writing a file so that it is either whole or as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loredb.model.errors import StartupError


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Give a path to write to, which takes the file's place once the block has ended well."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        if path.exists() and not path.is_file():  # such as a pipe
            yield path
            return
        try:
            draft.touch(0o600)
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StartupError(f"cannot write {path}: {error.strerror}") from None
