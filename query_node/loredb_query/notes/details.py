"""What a note's metadata records of it: where it came from, its support and its evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from loredb.model.citations import citation
from loredb.model.notes import details_of
from loredb.v1.agent_pb2 import CitedFile
from loredb.v1.record_pb2 import Memory
from loredb_query.language.replacement import mentions
from loredb_query.language.topics import area_named

MAX_SUPPORT = 12  # the first, and the latest; `sessions` counts them all
MAX_PEOPLE = 20
SUPPORT_STEP = 0.15  # of the way to an importance of 1, for each further session


@dataclass(frozen=True)
class Support:
    """One session's word for a note. It holds none of the session's text, which is private."""

    user: str
    session: str
    time: int
    # For each quotation: the key of its turn, and where it starts and ends in that turn's text.
    evidence: list[tuple[str, int, int]] = field(default_factory=list)


@dataclass
class Details:
    """The part of `metadata.note` that the server keeps up."""

    origin: str = ""
    general: bool = False  # it holds throughout the project, and not in one area
    personal: bool = False  # it is about one person
    sessions: int = 0  # that have said it
    repeats: int = 0  # how often a person has had to say it again
    people: list[str] = field(default_factory=list)
    support: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, memory: Memory) -> Self:
        """Read them from a note. Any writer can set metadata, so what does not fit is left out."""
        given = details_of(memory)
        details = cls()
        for name, default in vars(details).items():
            if type(given.get(name)) is type(default):
                setattr(details, name, given[name])
        details.sessions = max(details.sessions, 1)
        details.repeats = max(details.repeats, 0)
        details.people = [each for each in details.people if type(each) is str] or [memory.author]
        details.support = [
            each for each in details.support if type(each) is dict and type(each.get("time")) is int
        ]
        return details

    @property
    def last_said(self) -> int:
        """The time of the latest support, or zero."""
        return max((each["time"] for each in self.support), default=0)

    def has_support_of(self, session: str) -> bool:
        """Say whether a session is among the support that is still listed."""
        return any(each.get("session") == session for each in self.support)

    def add(self, support: Support) -> None:
        """Count a session's word. A session that speaks twice counts once."""
        if not self.has_support_of(support.session):
            self.sessions += 1
        if support.user not in self.people and len(self.people) < MAX_PEOPLE:
            self.people.append(support.user)
        self.support = first_and_latest([*self.support, asdict(support)])

    def as_json(self) -> dict[str, Any]:
        """Give the fields as they are stored."""
        return asdict(self)


def area_of(note: Memory) -> str:
    """Give the page of the wiki that a note's writer has named for it, or else nothing."""
    return area_named(details_of(note).get("area"))


def first_and_latest(support: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Cut a note's support down to MAX_SUPPORT entries, of which the first always stays."""
    return support[:1] + support[1:][-(MAX_SUPPORT - 1) :]


def more_important(importance: float) -> float:
    """Give the importance of a note once one more session has supported it."""
    return importance + SUPPORT_STEP * (1 - importance)


def cited_in(
    text: str, files: Sequence[CitedFile], commit: str, branch: str
) -> tuple[dict[str, Any], list[str]]:
    """Give the metadata and tags by which a note cites those of the files that it names."""
    named: Mapping[str, str] = {
        file.path: file.hash
        for file in files
        if mentions(text, file.path.rpartition("/")[2].casefold())
    }
    return citation(named, commit, branch)
