"""Which namespace a repository uses, given the server's claims and what the checkout used before.

A repository's *home* is the namespace that holds its claim. Every clone works out the same home.
The home is also the namespace that they use, unless its claim forwards them to another.
Automatic forwarding only ever leaves a home that is empty, so it never hides a memory.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from loredb_agent.git.addresses import Address
from loredb_agent.git.history import History
from loredb_agent.namespaces.claims import Claim, Claims
from loredb_agent.namespaces.repository import Repository

MAX_FORWARDS = 8


class Standing(IntEnum):
    """How good a repository's right to a namespace is, best first."""

    OWN = 0  # claimed from the same host, or its memories cite the repository's commits
    RELATED = 1  # claimed from another host, by a repository with the same history
    INHERITED = 2  # unclaimed, with memories that may well be the repository's
    FREE = 3
    FORBIDDEN = 4
    TAKEN = 5


class Choice(NamedTuple):
    """The namespace that a checkout uses, and its home."""

    namespace: str
    home: str
    # Set when the token could not tell the server, so that only this checkout knows.
    is_chosen_here: bool = False  # by `loredb project use`
    is_followed_here: bool = False  # after a change of remote


class Previous(NamedTuple):
    """A checkout's last choice, and the repository as it was then."""

    choice: Choice
    repository: Repository
    title: str  # of its last remote, which may have been removed since; empty if it never had one


class Chooser:
    """Chooses for one checkout as it is at one moment. Without `may_claim`, it writes nothing."""

    def __init__(
        self,
        repository: Repository,
        previous: Previous | None,
        history: History,
        claims: Claims,
        has_memories: Callable[[str], bool],
        may_claim: bool,
    ) -> None:
        self._repository = repository
        self._previous = previous
        self._history = history
        self._claims = claims
        self._has_memories = has_memories
        self._may_claim = may_claim

    def choose(self) -> Choice:
        """Choose the namespace, and claim it. CONFLICT if someone else was doing the same."""
        address = self._repository.address
        home = self.home_of(address)
        if self._previous and self._previous.choice.is_chosen_here and not self._has_moved():
            return self._previous.choice._replace(home=home)

        claim = self._reconsidered(self._claims.read(home) or Claim())
        followed = ""
        if not (claim.forward or claim.is_chosen):
            followed = self._earlier_namespace(home)
            forward = followed or self._upstreams_home(home) or self._inherited_namespace(home)
            claim = claim._replace(forward=forward)
        is_stored = self.store(home, claim, address)
        namespace = self.destination(home, claim)
        return Choice(namespace, home, is_followed_here=bool(followed) and not is_stored)

    def home_of(self, address: Address) -> str:
        """Find the namespace that holds, or should hold, the claim of the repository there."""
        standings = {}
        for name in dict.fromkeys((address.name, *address.former_names, address.long_name)):
            standings[name] = self._standing(name, address)
            if standings[name] is Standing.OWN:
                return name
        best = min(standings, key=standings.__getitem__)
        if standings[address.name] is Standing.TAKEN and standings[best] >= Standing.FREE:
            return address.long_name
        return best

    def destination(self, home: str, claim: Claim) -> str:
        """Follow a claim's forwarding to its end."""
        passed = [home]
        while claim.forward and claim.forward not in passed and len(passed) <= MAX_FORWARDS:
            passed.append(claim.forward)
            claim = self._claims.read(claim.forward) or Claim()
        return passed[-1]

    def store(self, home: str, claim: Claim, address: Address) -> bool:
        """Write a claim that covers the repository, and tell whether the server now has it."""
        if not self._may_claim or self._claims.read(home) is None:
            return False
        # The commits are renewed once an empty repository has some, or its history is rewritten.
        is_outdated = not claim.commits or self._lacks_history_of(claim)
        commits = self._repository.commits if is_outdated else ()
        return self._claims.write(home, claim.including(address.host, commits))

    def _standing(self, name: str, address: Address) -> Standing:
        """Judge the right that the repository at an address has to a namespace."""
        claim = self._claims.read(name)
        if claim is None:
            return Standing.FORBIDDEN
        if claim.hosts[:1] == (address.host,):
            return Standing.OWN
        if address.host in claim.hosts:
            return Standing.TAKEN if self._contradicts(claim) else Standing.RELATED
        if claim.hosts:
            return Standing.RELATED if self._history.continues(claim.commits) else Standing.TAKEN
        if not self._claims.count(name):
            return Standing.FREE
        return self._standing_by_citations(name)

    def _standing_by_citations(self, name: str) -> Standing:
        """Judge an unclaimed namespace, such as one of release 0.1.0, by the code that it cites."""
        citations = self._claims.citations(name)
        if self._history.present(str(code.get("commit")) for code in citations):
            return Standing.OWN
        files = [file for code in citations for file in code["files"].items()]
        if not (files and self._repository.is_whole):
            return Standing.INHERITED
        # A squashed branch takes its commits with it, but leaves its files.
        is_familiar = any(self._history.has_file(path) for path, _ in files)
        if is_familiar or self._history.present(str(blob) for _, blob in files):
            return Standing.INHERITED
        return Standing.TAKEN

    def _lacks_history_of(self, claim: Claim) -> bool:
        """Tell whether HEAD surely has nothing in common with a claim's commits."""
        repository = self._repository
        if not (claim.commits and repository.is_whole) or repository.commits[0] in claim.commits:
            return False
        return not self._history.head_shares(claim.commits)

    def _contradicts(self, claim: Claim) -> bool:
        """Tell whether this is another project than the one that linked its address to a claim.

        Right after `git remote set-url`, a checkout looks the same whatever is at the new URL.
        Only a fetch or a clone shows it.
        """
        if not self._lacks_history_of(claim):
            return False
        is_on_origin = self._history.origin_shares(claim.commits)
        if is_on_origin is None and self._previous and not self._has_moved():
            return False  # nothing was fetched, so the history was rewritten in place
        return not is_on_origin

    def _reconsidered(self, claim: Claim) -> Claim:
        """Drop a claim's automatic forwarding if it has turned out to be wrong."""
        if not claim.forward or claim.is_chosen:
            return claim
        if self._claims.read(claim.forward) is None:  # it would shut this teammate out
            return claim._replace(forward="", is_chosen=True)
        if self._contradicts(claim):
            return claim._replace(forward="", commits=())
        return claim

    def _has_moved(self) -> bool:
        """Tell whether the checkout's address has changed since its last choice."""
        previous = self._previous
        return bool(previous and not previous.repository.address.is_same(self._repository.address))

    def _earlier_namespace(self, home: str) -> str:
        """Give the namespace that the checkout had before it moved, if it should keep that."""
        previous = self._previous
        if not (previous and (self._has_moved() or previous.choice.is_followed_here)):
            return ""
        earlier = previous.choice.namespace
        if earlier == home or self._has_memories(home) or not self._has_memories(earlier):
            return ""
        return earlier if self._is_same_project(previous) else ""

    def _is_same_project(self, previous: Previous) -> bool:
        """Tell whether a checkout whose remote has changed is still the same project.

        A new NAME leaves it open: renaming a repository looks like starting one from a template.
        """
        repository = self._repository
        if previous.repository.birthmark != repository.birthmark:
            return False
        if not repository.has_remote:
            return True
        if previous.title not in ("", repository.address.title):
            return False
        # Before its first remote, a checkout is one project however its history is rewritten.
        commits = previous.repository.commits if previous.title else repository.commits
        return not commits or self._history.continues(commits)

    def _upstreams_home(self, home: str) -> str:
        """Give the home of a fork's upstream. A product of a template has a NAME of its own."""
        upstream = self._repository.upstream
        if not upstream or upstream.title != self._repository.address.title:
            return ""
        if self._has_memories(home):
            return ""
        upstreams_home = self.home_of(upstream)
        claim = self._claims.read(upstreams_home)
        if upstreams_home == home or claim is None:
            return ""
        if not claim.hosts:
            self.store(upstreams_home, claim, upstream)
        return upstreams_home

    def _inherited_namespace(self, home: str) -> str:
        """Give a namespace that the checkout filled before this machine had a record of it."""
        repository = self._repository
        if self._previous or self._has_memories(home):
            return ""
        # A path may have held another project before this one was cloned there.
        weakest = Standing.OWN if repository.has_remote else Standing.INHERITED
        # Each candidate has the weakest standing with which it is taken, and the last goes first.
        candidates = dict.fromkeys(repository.unhosted_names, weakest)
        if not repository.upstream:  # with one, it was the upstream's namespace
            candidates[repository.former_namespace] = Standing.INHERITED
        for name, needed in reversed(candidates.items()):
            is_used = name != home and self._claims.count(name)
            if is_used and self._standing(name, repository.address) <= needed:
                return name
        return ""
