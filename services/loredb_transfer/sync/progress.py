"""How far a pair of servers has got. Losing this costs one comparison of all that they hold."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from secrets import token_hex

from loredb.model.errors import Code, LoreError, StartupError
from loredb_agent import Json, state
from loredb_agent.state.places import state_folder
from loredb_transfer.sync.ends import End

MAX_PENDING = 10_000  # of each kind, in one direction


class CopyChangedError(Exception):
    """A server has been restored, purged or replaced, or no longer has the changes since."""


@dataclass
class Stream:
    """How far one server's changes have been taken to the other."""

    copy: str = ""  # as that server last named its copy of the namespace
    user: str | None = None
    position: str = ""
    # What is to be sent again, though the position is past it. A memory's name here is its uid
    # and then its collection. Only a refused one has a remark, which is the reason.
    owed: dict[str, str] = field(default_factory=dict)  # the other server has sent an older state
    waiting: dict[str, str] = field(default_factory=dict)  # it links to one that has yet to go
    refused: dict[str, str] = field(default_factory=dict)
    has_overflowed: bool = False  # there were more of those than are kept

    def note_copy(self, copy: str) -> None:
        """Record what the server calls its copy, which must be the one that it has had so far."""
        if self.copy not in ("", copy):
            raise CopyChangedError
        self.copy = copy

    def hold(self, pending: dict[str, str], name: str, remark: str = "") -> None:
        """Add a memory to one of the three kinds that are to be sent again."""
        if len(pending) < MAX_PENDING:
            pending[name] = remark
        else:
            self.has_overflowed = True

    def release(self, name: str) -> None:
        """Note that a memory need not be sent again."""
        for pending in (self.owed, self.waiting, self.refused):
            pending.pop(name, None)


@dataclass
class Progress:
    """Both directions, and the file that they are kept in."""

    path: Path
    link: str = field(default_factory=lambda: token_hex(8))
    refills: bool = False
    down: Stream = field(default_factory=Stream)
    up: Stream = field(default_factory=Stream)

    def start_again(self) -> None:
        """Forget what either server is known to have."""
        self.link = token_hex(8)
        self.refills = False
        self.down = Stream()
        self.up = Stream()

    def save(self) -> None:
        fields = asdict(self)
        del fields["path"]
        try:
            state.write(self.path, fields)
        except OSError as error:
            raise _unusable(self.path, error) from None


@contextmanager
def open_progress(here: End, there: End) -> Iterator[Progress]:
    """Give the progress of two servers, which no other process can have meanwhile."""
    places = [(each.client.host, each.client.port, each.client.namespace) for each in (here, there)]
    path = state_folder() / "sync" / f"{state.digest(*places)}.json"
    with ExitStack() as stack:
        try:
            saved = stack.enter_context(state.locked(path, wait=False))
        except BlockingIOError:
            rule = f"another `loredb sync` is running for this namespace and {there.name}"
            raise LoreError(Code.CONFLICT, rule) from None
        except OSError as error:
            raise _unusable(path, error) from None
        yield _progress_in(path, saved)


def _progress_in(path: Path, saved: Json) -> Progress:
    try:
        down = Stream(**saved["down"])
        up = Stream(**saved["up"])
        return Progress(path, saved["link"], saved["refills"], down, up)
    except (KeyError, TypeError):  # there is none yet, or it is damaged
        return Progress(path)


def _unusable(path: Path, error: OSError) -> StartupError:
    return StartupError(f"cannot keep the progress in {path}: {error.strerror}")
