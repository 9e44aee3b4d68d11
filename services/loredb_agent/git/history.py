"""Asking git whether commits and files belong to a checkout."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from loredb_agent.git.commands import ask_git
from loredb_agent.git.directory import OBJECT_ID

# Finding the root of a long history takes seconds. Every full clone has a commit this old too.
COMMITS_BACK = 1000


class History:
    """One checkout's history. The ids that it is asked about may come from anyone.

    Its methods raise TimeoutError if git has not answered by the deadline.
    """

    def __init__(self, root: Path, deadline: float) -> None:
        self._root = root
        self._deadline = deadline

    def present(self, ids: Iterable[str]) -> list[str]:
        """Give those of the ids that name an object of the repository."""
        valid = [each for each in ids if re.fullmatch(OBJECT_ID, each)]
        if not valid:
            return []
        lines = self._git("cat-file", "--batch-check=%(objectname)", stdin="\n".join(valid) + "\n")
        return [line for line in lines if line in valid]

    def head_shares(self, commits: Iterable[str]) -> bool:
        """Tell whether HEAD has history in common with one of the commits.

        Having them is not enough: a checkout that was pointed at another project keeps its old
        objects.
        """
        newest_first = reversed(self.present(commits))
        return any(self._git("merge-base", commit, "HEAD") for commit in newest_first)

    def origin_shares(self, commits: Iterable[str]) -> bool | None:
        """Tell whether origin, as last fetched, has one of the commits. None if it never was."""
        one_ref_of_origin = ("for-each-ref", "--count=1", "refs/remotes/origin/")
        if not self._git(*one_ref_of_origin):
            return None
        containing = [f"--contains={commit}" for commit in self.present(commits)]
        return bool(containing and self._git(*one_ref_of_origin, *containing))

    def continues(self, commits: Sequence[str]) -> bool:
        """Tell whether both the checkout and its origin are of the commits' history."""
        return self.head_shares(commits) and self.origin_shares(commits) is not False

    def has_file(self, path: str) -> bool:
        try:
            return (self._root / path).is_file()
        except OSError:
            return False

    def landmarks(self) -> tuple[str, ...]:
        """Give the root commit, or in a long history an old one, and then the newest."""
        commits = self._git("rev-list", "--first-parent", f"-n{COMMITS_BACK}", "HEAD", "--")
        return tuple(dict.fromkeys(commits[-1:] + commits[:1]))

    def _git(self, *arguments: str, stdin: str = "") -> list[str]:
        return ask_git(self._root, self._deadline, *arguments, stdin=stdin)
