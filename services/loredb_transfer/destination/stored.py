"""What earlier imports have stored, and what each of those memories says of where it came from.

{"imported": {"file": MARK, "text": DIGEST}}, with `private` if the whole file is, and the stamp
of its `checkout` if it is tracked.

A section of a document also has `document` and `checkout_time`, which keep it from being a note.
Within `imported` it has its `part`, digests of its `title` and `body`, and if it is tracked, its
`repository` and `repository_name`. A retired memory has `retired`, with the time `at` and the
`checkout` that lacked it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from loredb.model.documents import place_of
from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_BATCH, MAX_TIME
from loredb_agent.transcripts.lines import as_object
from loredb_client.results import Json
from loredb_transfer.destination.checkouts import Stamp
from loredb_transfer.destination.importer import Importer
from loredb_transfer.destination.items import text_digest
from loredb_transfer.exports.histories import default_namespace
from loredb_transfer.files.json_values import text_of


class Stored(NamedTuple):
    """What following a source needs to know of a memory. It holds none of the text."""

    id: int
    namespace: str
    collection: str
    author: str
    source: str
    project: str  # in a product that keeps several together
    file: str  # the mark; release 0.1.0 wrote none
    document: str
    part: str
    place: float | None  # among its document's sections
    repository: str
    repository_name: str
    stamp: Stamp
    title: str  # a digest, as the source had it
    body: str  # likewise
    is_of_a_private_file: bool
    is_current: bool  # it has no end, and has not been brought back from retirement by hand
    is_held: bool  # a person has pinned it or edited its text

    @property
    def known_by(self) -> str:
        """Give its file's mark, or if release 0.1.0 stored it, its `document`."""
        return self.file or self.document

    @classmethod
    def of(cls, record: Json) -> "Stored":
        """Read a record. Anyone can write metadata, so its values may be of any type."""
        metadata = record.get("metadata", {})
        imported = as_object(metadata.get("imported"))
        is_edited = imported.get("text") not in (None, text_digest(record["data"]))
        return cls(
            id=record["id"],
            namespace=record.get("agent_id", ""),
            collection=record.get("collection", ""),
            author=record.get("author", ""),
            project=text_of(metadata.get("project")),
            source=record.get("source", ""),
            file=text_of(imported.get("file")),
            document=text_of(metadata.get("document")),
            part=text_of(imported.get("part")),
            place=place_of(metadata),
            repository=text_of(imported.get("repository")),
            repository_name=text_of(imported.get("repository_name")),
            stamp=_stamp_in(metadata),
            title=text_of(imported.get("title")),
            body=text_of(imported.get("body")),
            is_of_a_private_file="private" in imported and record["visibility"] == "private",
            is_current=record.get("ended_at", MAX_TIME) == MAX_TIME and "retired" not in metadata,
            is_held=bool(record.get("pinned")) or is_edited,
        )


def _stamp_in(metadata: Json) -> Stamp:
    """Give the checkout that retired a memory, or else the one that last changed it."""
    recorded = (as_object(metadata.get(name)).get("checkout") for name in ("retired", "imported"))
    checkout = as_object(next(filter(None, recorded), {"time": metadata.get("checkout_time")}))
    time = checkout.get("time")
    names = (text_of(checkout.get(name)) for name in ("commit", "branch"))
    return Stamp(time if type(time) is int else 0, *names)


def stored_where(
    importer: Importer,
    conditions: Json,
    namespace: str | None,
    collection: str = "",
    page_size: int = MAX_BATCH,
) -> Iterator[Stored]:
    """Give the shared memories, and the user's own, whose metadata meets the conditions."""
    if namespace is None:  # which would read every namespace, though it writes to one
        namespace = default_namespace(importer.whoami)
    request = {
        "namespace": namespace,
        "collection": collection,
        "metadata": conditions,
        "limit": page_size,
    }
    cursor = ""
    while True:
        try:
            page = importer.call("list_memories", cursor=cursor, **request)
        except LoreError as error:
            if error.code is Code.FORBIDDEN:  # so this user has imported nothing there
                return
            raise
        for record in page["records"]:
            if record["visibility"] == "shared" or record.get("author", "") == importer.user:
                yield Stored.of(record)
        if not (cursor := page.get("cursor", "")):
            return
