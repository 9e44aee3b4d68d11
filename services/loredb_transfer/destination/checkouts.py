"""Which checkout an import came from, and whether another may overwrite what that one said."""

from collections.abc import Iterable
from typing import NamedTuple

from loredb_transfer.files.git import Repository


class Stamp(NamedTuple):
    """The state of a tracked file: the last commit that touched it, and the branch checked out.

    Release 0.1.0 recorded only the time of the checkout's own commit.
    """

    time: int = 0  # in Unix seconds
    commit: str = ""
    branch: str = ""

    @classmethod
    def of(cls, repository: Repository, name: str) -> "Stamp":
        head, branch = repository.project.head()
        last = repository.file_history.last_commits.get(name, (repository.checkout_time, head))
        return cls(*last, branch)


def is_up_to_date(repository: Repository, name: str, earlier: Stamp) -> bool:
    """Tell whether this checkout's file is no older than the one that an earlier import read.

    Ancestry alone cannot tell, as branches are squashed and rebased.
    """
    if not earlier.commit:
        return repository.checkout_time >= earlier.time
    present = Stamp.of(repository, name)
    if earlier.branch not in ("", present.branch) and repository.is_on_main_branch:
        return True  # a side branch never locks the team out
    return present.time > earlier.time or repository.descends_from(earlier.commit)


def require_up_to_date(repository: Repository, name: str, earlier: Iterable[Stamp]) -> None:
    """Refuse a file that would undo a teammate's import. Raises ValueError."""
    if not all(is_up_to_date(repository, name, stamp) for stamp in set(earlier)):
        raise ValueError("it has been imported from a newer checkout: pull first")
