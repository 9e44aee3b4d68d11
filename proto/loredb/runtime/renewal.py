"""Certificates and keys that may be replaced on disk while a server runs."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from loredb.model.errors import StartupError

T = TypeVar("T")

log = logging.getLogger(__name__)


class Renewable(Generic[T]):
    """What was loaded from some files, loaded again whenever their content has changed."""

    def __init__(self, paths: Sequence[Path], load: Callable[[], T]) -> None:
        """Load it for the first time. `load` raises StartupError for files that are unfit."""
        self._paths = paths
        self._load = load
        self._seen = self._contents()
        self._value = load()

    def current(self) -> T:
        """Give the latest that loaded. It is the same object until the files are renewed."""
        contents = self._contents()
        if contents != self._seen:
            self._seen = contents
            try:
                self._value = self._load()
            except StartupError as error:  # such as a renewal that has replaced one file so far
                log.warning("keeping the old certificate, as the new one does not load: %s", error)
        return self._value

    def _contents(self) -> list[bytes] | None:
        try:
            return [path.read_bytes() for path in self._paths]
        except OSError:
            return None
