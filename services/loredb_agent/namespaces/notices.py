"""Telling a user where memories are that may be their project's, and the command that gets them."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from loredb_agent.namespaces.choice import Choice, Previous
from loredb_agent.namespaces.repository import Repository

_COPY = "If they are this project's, `loredb project copy {name}` copies them here."
_ADVICE = {
    "copy": _COPY,
    "use": "If that is the same project, run `loredb project use {name}` to share them.",
    "upstream": f"{_COPY} If this is a fork, `loredb project use {{name}}` shares them.",
}


class LeftBehind(NamedTuple):
    """A namespace whose memories may be this project's, though the project uses another."""

    namespace: str
    remedy: str  # a key of _ADVICE

    def notice(self, current: str) -> str:
        """Say it in words, to someone whose project now uses `current`."""
        advice = _ADVICE[self.remedy].format(name=shlex.quote(self.namespace))
        return (
            f"This project uses the namespace {current}, and does not see the memories in "
            f"{self.namespace}. {advice}"
        )


def left_behind(
    repository: Repository,
    previous: Previous | None,
    choice: Choice,
    has_memories: Callable[[str], bool],
) -> LeftBehind | None:
    """Find the namespace in which the user may expect the project's memories to be."""
    address = repository.address
    if previous:
        names = [previous.choice.namespace]
    else:
        names = [repository.former_namespace, address.name, *address.former_names]
        names += repository.unhosted_names
    for name in dict.fromkeys(names):
        if name != choice.namespace and has_memories(name):
            return LeftBehind(name, _remedy(name, repository, has_memories(choice.namespace)))
    return None


def _remedy(name: str, repository: Repository, has_own_memories: bool) -> str:
    """Choose the advice for the memories in the namespace of this name."""
    if repository.upstream and name == repository.upstream.name:
        return "upstream"
    # Others may still be using a hosted name, and a copy would part from them. But changing over
    # is only for a project that leaves nothing behind by it.
    return "copy" if has_own_memories or name in repository.unhosted_names else "use"
