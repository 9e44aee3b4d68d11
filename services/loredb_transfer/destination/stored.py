"""What earlier imports have stored, and what each of those memories says of where it came from.

{"imported": {"file": MARK, "text": DIGEST}}

A section of a document also has `document` and `checkout_time`, which keep it from being a note,
and within `imported`, its `part` and any `repository` and `repository_name`. A retired memory has
`retired`, with the time `at` and the `checkout_time` that lacked it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_BATCH, MAX_TIME
from loredb_client.results import Json
from loredb_transfer.destination.importer import Importer
from loredb_transfer.destination.items import text_digest
from loredb_transfer.exports.histories import default_namespace
from loredb_transfer.files.json_values import object_of, text_of


class Stored(NamedTuple):
    """What following a source needs to know of a memory. It holds none of the text."""

    id: int
    namespace: str
    collection: str
    source: str
    file: str  # the mark; release 0.1.0 wrote none
    document: str
    part: str
    repository: str
    repository_name: str
    checkout_time: int
    body: str  # a digest of the text below its first line
    is_current: bool  # it has no end, and has not been brought back from retirement by hand
    is_held: bool  # a person has pinned it or edited its text

    @classmethod
    def of(cls, record: Json) -> "Stored":
        """Read a record. Anyone can write metadata, so its values may be of any type."""
        metadata = record.get("metadata", {})
        imported = object_of(metadata.get("imported"))
        times = (
            each.get("checkout_time") for each in (metadata, object_of(metadata.get("retired")))
        )
        is_edited = imported.get("text") not in (None, text_digest(record["data"]))
        return cls(
            id=record["id"],
            namespace=record.get("agent_id", ""),
            collection=record.get("collection", ""),
            source=record.get("source", ""),
            file=text_of(imported.get("file")),
            document=text_of(metadata.get("document")),
            part=text_of(imported.get("part")),
            repository=text_of(imported.get("repository")),
            repository_name=text_of(imported.get("repository_name")),
            checkout_time=max((time for time in times if type(time) is int), default=0),
            body=body_digest(record["data"]),
            is_current=record.get("ended_at", MAX_TIME) == MAX_TIME and "retired" not in metadata,
            is_held=bool(record.get("pinned")) or is_edited,
        )


def body_digest(text: str) -> str:
    """Digest a section without its headings, by which it is known again under others."""
    heading, _, body = text.partition("\n")
    return text_digest(body or heading)


def stored_where(
    importer: Importer, conditions: Json, namespace: str | None, collection: str = ""
) -> Iterator[Stored]:
    """Give the shared memories, and the user's own, whose metadata meets the conditions."""
    if namespace is None:  # which would read every namespace, though it writes to one
        namespace = default_namespace(importer.whoami)
    request = {
        "namespace": namespace,
        "collection": collection,
        "metadata": conditions,
        "limit": MAX_BATCH,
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
