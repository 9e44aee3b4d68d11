"""What every reader is given beside its file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from loredb_agent.config.settings import Settings
from loredb_client.results import Json
from loredb_transfer.destination.account import Account
from loredb_transfer.destination.checkouts import require_up_to_date
from loredb_transfer.destination.importer import Importer
from loredb_transfer.destination.items import Home
from loredb_transfer.destination.provenance import Provenance
from loredb_transfer.destination.retirement import Retirement
from loredb_transfer.destination.stored import stored_where
from loredb_transfer.files.input_file import Fault, InputFile
from loredb_transfer.files.json_file import Entries
from loredb_transfer.options import Options


class Context:
    """The import of one path: where it goes, and what has been learnt of it."""

    def __init__(
        self, importer: Importer, settings: Settings, options: Options, provenance: Provenance
    ) -> None:
        self.importer = importer
        self.settings = settings
        self.options = options
        self.provenance = provenance
        self.retirement = Retirement(importer, self.provenance)

    @property
    def account(self) -> Account:
        return self.importer.account

    @contextmanager
    def following(
        self, file: InputFile, is_personal: bool = False, has_private_rows: bool = False
    ) -> Iterator[Home]:
        """Have a file's earlier items retired, unless they are given again within this block."""
        home = self.provenance.home_of(file.location)
        if home.stamp and (repository := self.provenance.repository_of(file.location.parent)):
            name = str(file.location.relative_to(repository.project.root))
            earlier = stored_where(
                self.importer, {"imported.file": home.mark}, self.provenance.namespace
            )
            require_up_to_date(repository, name, (memory.stamp for memory in earlier))
        was_private = has_private_rows or self.provenance.was_private(home)
        home = self.with_privacy(file, home, is_personal, was_private)
        with self.reading_whole(file.name, home):
            yield home

    def with_privacy(
        self, file: InputFile, home: Home, is_personal: bool, was_private: bool
    ) -> Home:
        """Make a file private if the user says so, if its place does, or if it has been before."""
        is_private = self.importer.is_private or is_personal
        if was_private and not is_private:
            self.account.remark("note", file.name, "kept private, as it was imported so before")
        return home._replace(is_private=is_private or was_private)

    @contextmanager
    def reading_whole(
        self, name: str, home: Home, digests: Sequence[str] = (), parts: Sequence[str] = ()
    ) -> Iterator[None]:
        """Note a source as read, unless something is refused, which may be an edit of a memory."""
        self.importer.flush()
        refused = self.account.counts["refused"]
        yield
        self.importer.flush()
        if self.account.counts["refused"] == refused:
            self.retirement.note_read(name, home, digests, parts)

    def objects(self, entries: Entries) -> Iterator[tuple[str, Json]]:
        """Give the entries that are objects, and refuse each of the others."""
        for place, entry in entries:
            if isinstance(entry, dict):
                yield place, entry
            else:
                is_fault = isinstance(entry, Fault)
                self.account.refuse(place, entry.cause if is_fault else "it is not an object")
