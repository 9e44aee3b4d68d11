"""Which checkout an import came from, and whether another may overwrite what that one said."""

from typing import NamedTuple

from loredb_transfer.files.git import Repository


class Stamp(NamedTuple):
    """A checkout. Release 0.1.0 recorded only its time."""

    time: int = 0  # of its commit, in Unix seconds
    commit: str = ""
    branch: str = ""

    @classmethod
    def of(cls, repository: Repository | None) -> "Stamp":
        if repository is None:
            return cls()
        return cls(repository.checkout_time, *repository.project.head())


def is_up_to_date(repository: Repository, name: str, earlier: Stamp) -> bool:
    """Tell whether this checkout's file is no older than the one that an earlier import read.

    Ancestry alone cannot tell, as branches are squashed and rebased.
    """
    _, branch = repository.project.head()
    is_later = repository.checkout_time >= earlier.time
    if not earlier.commit:
        return is_later
    if branch == earlier.branch and is_later:
        return True
    if earlier.branch not in ("", branch) and repository.is_on_main_branch:
        return True  # a side branch never locks the team out
    was_committed_since = repository.file_history.committed_s.get(name, 0) > earlier.time
    return was_committed_since or repository.descends_from(earlier.commit)
