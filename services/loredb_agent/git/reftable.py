"""HEAD in a repository that keeps its refs in binary tables, which git is asked to read."""

from contextlib import suppress
from pathlib import Path
from time import monotonic

from loredb_agent import state
from loredb_agent.state.places import state_folder

GIT_S = 0.2


def head_of(root: Path, tables: list[str]) -> tuple[str, str]:
    """Give the commit and the branch. Git is run only when the lists of tables have changed."""
    cache = state_folder() / "git" / f"{state.digest(root)}.head"
    cached = state.read(cache)
    if cached.get("tables") == tables:
        return cached["commit"], cached["branch"]

    from loredb_agent.git.commands import ask_git

    deadline = monotonic() + GIT_S
    try:
        commit = "".join(ask_git(root, deadline, "rev-parse", "--verify", "--quiet", "HEAD"))
        ref = "".join(ask_git(root, deadline, "symbolic-ref", "--quiet", "HEAD"))
    except TimeoutError:
        return "", ""
    branch = ref.removeprefix("refs/heads/")
    if commit or branch:  # otherwise git could not read them, which a newer one may
        with suppress(OSError):
            state.write(cache, {"tables": tables, "commit": commit, "branch": branch})
    return commit, branch
