"""How a file is known from one import to the next, without its path reaching the server.

A file's mark is a digest for each part of its path, so the marks of a folder's files all begin with
the folder's. A tracked file's path starts at its repository, and is the same in every clone. Any
other starts at its user and the root of the machine.
"""

from collections.abc import Sequence
from pathlib import Path, PurePath

from loredb_agent.state import digest

_CHARS_A_PART = 10


def mark_of(root: str, path: PurePath) -> str:
    """Give the mark of a file or a folder."""
    return _below("", (root, *path.parts))


def document_digests(identity: str, user: str) -> tuple[str, str]:
    """Give `metadata.document` of a shared section, and of a private one, as 0.1.0 made it."""
    return digest(identity, "False")[:16], digest(identity, user)[:16]


def _below(mark: str, names: Sequence[str]) -> str:
    for name in names:
        mark += digest(mark, name)[:_CHARS_A_PART] + "/"
    return mark


class MarkFinder:
    """Looks for the file that a mark stands for, in a folder or among an archive's members."""

    def __init__(self, folder: Path, mark: str, members: Sequence[Path] | None) -> None:
        self.mark = mark
        self._is_an_archive = members is not None
        self._paths = {mark: folder}  # of all that has been listed so far
        self._paths |= {
            _below(mark, each.relative_to(folder).parts): each for each in members or ()
        }
        self._listed: set[str] = set()

    def may_exist(self, mark: str) -> bool:
        """Tell whether the file is there, or is in a folder that cannot be listed."""
        if self._is_an_archive:
            return mark in self._paths
        for end in range(len(self.mark), len(mark), _CHARS_A_PART + 1):
            parent = mark[:end]
            if parent not in self._paths:
                return False
            try:
                self._list(parent)
            except OSError:  # also for an archive, whose members are its own import's affair
                return True
        return mark in self._paths

    def _list(self, mark: str) -> None:
        if mark not in self._listed:
            self._paths |= {_below(mark, [path.name]): path for path in self._paths[mark].iterdir()}
            self._listed.add(mark)
