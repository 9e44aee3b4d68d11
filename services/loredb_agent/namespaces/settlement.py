"""Settling a checkout's namespace with the server, and remembering it on this machine.

Until it is settled, captures wait in a spool that belongs to the checkout as it then is. The
record lists those states, so that each spool later goes where the checkout of its time belonged.
"""

from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from loredb.model.errors import Code, LoreError
from loredb_agent import Json, state
from loredb_agent.config.settings import Settings
from loredb_agent.git.commands import PATIENT_S
from loredb_agent.git.directory import fingerprint
from loredb_agent.git.history import History
from loredb_agent.git.project import settlement_path
from loredb_agent.namespaces.choice import Choice, Chooser, Previous
from loredb_agent.namespaces.claims import Call, Claim, Claims
from loredb_agent.namespaces.notices import LeftBehind, left_behind
from loredb_agent.namespaces.repository import Repository, describe
from loredb_agent.state.activity import Activity
from loredb_agent.state.spool import Spool, Unsettled

ATTEMPTS = 5  # each one that fails means that a teammate's claim has been stored
MAX_UNSETTLED = 20  # states of one checkout; `loredb doctor` lists the spools of older ones
_UNSETTLED = "an unsettled project"


class Settlement(NamedTuple):
    """The namespace that a checkout uses."""

    namespace: str
    left: LeftBehind | None  # memories that may be this project's, and are elsewhere


class Settler:
    """Settles one checkout with one server. It raises LoreError if git or the server fails."""

    def __init__(self, settings: Settings, call: Call, deadline: float | None = None) -> None:
        assert settings.project.git, "only a repository has a namespace to settle"
        self._root = settings.project.root
        self._git = settings.project.git
        self._server = settings.server.address
        self._call = call
        self._deadline = deadline or monotonic() + PATIENT_S
        self._path = settlement_path(self._git, self._server)
        self._record = state.read(self._path)

    @cached_property
    def repository(self) -> Repository:
        """The checkout as it is now."""
        return describe(self._root, self._git, self._deadline)

    def settle(self, may_claim: bool = True) -> Settlement:
        """Find the namespace. Without `may_claim`, nothing is written, here or on the server."""
        for _ in range(ATTEMPTS):
            try:
                return self._settle(may_claim)
            except TimeoutError as error:
                raise LoreError(Code.UNAVAILABLE, str(error)) from None
            except LoreError as error:
                if error.code is not Code.CONFLICT:
                    raise
        raise LoreError(Code.CONFLICT, "this project's claim to its namespace keeps changing")

    def use(self, namespace: str) -> Choice:
        """Make every clone use a namespace; or only this one, if the token cannot tell them."""
        self.settle()
        claims = Claims(self._call)
        wanted = claims.read(namespace)
        if wanted is None:
            raise LoreError(Code.FORBIDDEN, f"this token has no grant for {namespace}")
        previous = self._previous()
        chooser = self._chooser(self.repository, previous, claims, may_claim=True)
        address = self.repository.address
        home = chooser.home_of(address)
        if namespace != home and wanted.forward == home:  # the two would point at each other
            wanted = wanted._replace(forward="", is_chosen=True)
            claims.write(namespace, wanted)
        claim = claims.read(home) or Claim()
        forward = "" if namespace == home else namespace
        claim = claim._replace(forward=forward, is_chosen=True)
        is_stored = chooser.store(home, claim, address)
        choice = Choice(chooser.destination(home, claim), home, is_chosen_here=not is_stored)
        self._remember(_after(previous, choice, self.repository), left=None)
        return choice

    def postpone(self) -> None:
        """Record the checkout as it is now, for the captures that wait until it is settled."""
        unsettled = self._record.get("unsettled", [])
        recorded = [Repository.from_json(each).fingerprint for each in unsettled]
        if self.repository.fingerprint not in recorded:
            self._save(unsettled=[*unsettled, self.repository][-MAX_UNSETTLED:])

    def dismiss_notice(self) -> None:
        """Stop telling of the memories that were left behind."""
        self._save(left=None)

    def count_notice(self) -> int:
        """Count one more showing of the notice about memories left behind, and give the total."""
        shown: int = self._record.get("shown", 0) + 1
        self._save(shown=shown)
        return shown

    def _settle(self, may_claim: bool) -> Settlement:
        """Choose for each state in which the checkout captured, and last for the present one."""
        claims = Claims(self._call)
        previous = self._previous()
        left = LeftBehind(*self._record["left"]) if self._record.get("left") else None
        earlier = map(Repository.from_json, self._record.get("unsettled", ()))
        states = [each for each in earlier if each.fingerprint != self.repository.fingerprint]
        for repository in (*states, self.repository):
            choice = self._chooser(repository, previous, claims, may_claim).choose()
            if may_claim:
                waiting = self._spool(unsettled_name(repository.fingerprint))
                self._spool(choice.namespace).take_over(waiting)
            if not previous or previous.choice.namespace != choice.namespace:
                has_memories = partial(self._has_memories, claims)
                left = left_behind(repository, previous, choice, has_memories)
            previous = _after(previous, choice, repository)
        assert previous
        if may_claim:
            self._remember(previous, left)
        return Settlement(previous.choice.namespace, left)

    def _chooser(
        self, repository: Repository, previous: Previous | None, claims: Claims, may_claim: bool
    ) -> Chooser:
        history = History(self._root, self._deadline)
        has_memories = partial(self._has_memories, claims)
        return Chooser(repository, previous, history, claims, has_memories, may_claim)

    def _has_memories(self, claims: Claims, namespace: str) -> bool:
        if claims.read(namespace) is None:  # what waits for it can never be delivered
            return False
        return bool(self._spool(namespace).waiting() or claims.count(namespace))

    def _spool(self, namespace: str) -> Spool:
        return Spool(Activity(self._server, namespace))

    def _previous(self) -> Previous | None:
        record = self._record if "choice" in self._record else self._record_before_a_move()
        if not record:
            return None
        repository = Repository.from_json(record["repository"])
        return Previous(Choice(*record["choice"]), repository, record["title"])

    def _record_before_a_move(self) -> Json:
        """Find the record that this checkout had when its folder was elsewhere."""
        directory = self._directory_id()
        for path in self._path.parent.glob("[0-9a-f]*"):
            record = state.read(path)
            if record.get("directory") == directory and not Path(record["git"]).exists():
                return record
        return {}

    def _directory_id(self) -> str:
        """Give what a git directory keeps when it is moved, and a copy of it does not have."""
        return f"{self.repository.birthmark} {self._git.stat().st_ino}"

    def _remember(self, latest: Previous, left: LeftBehind | None) -> None:
        """Save a choice. A notice's count of showings starts again only if the notice is new."""
        is_old_news = left is not None and list(left) == self._record.get("left")
        self._save(
            namespace=latest.choice.namespace,
            fingerprint=latest.repository.fingerprint,
            directory=self._directory_id(),
            git=str(self._git),
            **latest._asdict(),
            unsettled=[],
            left=left and list(left),
            shown=self._record.get("shown", 0) if is_old_news else 0,
        )

    def _save(self, **fields: object) -> None:
        self._record |= fields
        with suppress(OSError):  # it is then settled again the next time
            state.write(self._path, self._record)


def unsettled_name(mark: str) -> Unsettled:
    """Name the spool of a checkout whose namespace is not settled."""
    return Unsettled(f"{_UNSETTLED} ({mark})")


def is_unsettled_name(name: str) -> bool:
    """Tell whether a name that was read from a file is one that `unsettled_name` gives."""
    return name.startswith(f"{_UNSETTLED} (")


def spool_of(settings: Settings) -> Spool:
    """Give the spool in which a project's captures wait, whether or not it is settled."""
    namespace = settings.namespace
    if settings.project.git and not settings.is_settled:
        namespace = unsettled_name(fingerprint(settings.project.git))
    return Spool(Activity(settings.server.address, namespace))


def _after(previous: Previous | None, choice: Choice, repository: Repository) -> Previous:
    """Give what the next choice should know of this one."""
    title = ""
    if repository.has_remote:
        title = repository.address.title
    elif previous and previous.choice.namespace == choice.namespace:
        title = previous.title
    return Previous(choice, repository, title)
