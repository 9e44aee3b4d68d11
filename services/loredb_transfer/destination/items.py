"""One thing to import, and the redacted form in which `ingest` takes it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from loredb.model.limits import MAX_FORMER_ORIGINS, MAX_TAG_BYTES, MAX_TAGS
from loredb_agent.redaction import redact, redact_fields
from loredb_agent.state import digest
from loredb_client.results import Json
from loredb_transfer.destination.checkouts import Stamp

TEXT_DIGEST_CHARS = 12
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Home(NamedTuple):
    """The file, or the server, whose contents a memory follows; see marks.py."""

    mark: str
    is_common: bool = False  # to the team, so that anyone's import may bring it up to date
    is_private: bool = False  # and so is whatever it comes to have
    stamp: Stamp | None = None  # if it is tracked


@dataclass
class Item:
    """A memory as its source has it now."""

    place: str  # where a person would look for it
    origin: str  # what it is known by, from one import to the next
    content: Json  # the memory's fields; those that are None are left out
    home: Home | None = None  # None: it is never retired, and is the same for everyone
    # More fields, which move on without the item's having changed, such as the commit that is
    # checked out. They are added to `content`, and are not redacted.
    circumstances: Json = field(default_factory=dict)
    links: Sequence[Json] = ()  # as IngestItem.Link
    former_origins: Sequence[str] = ()
    surroundings: str = ""  # as in IngestItem.Mirror, and redacted
    time: int | None = None  # when the source last changed it, if that is to be its `updated`
    on_stored: Callable[[int], object] | None = None  # is given the memory's id


def text_digest(text: str) -> str:
    """Give what `metadata.imported.text` holds, by which a text is known to be unedited."""
    return digest(text)[:TEXT_DIGEST_CHARS]


def as_tags(words: Sequence[str]) -> list[str]:
    """Give those of another program's labels that can be tags here."""
    fitting = (word for word in words if word.isprintable() and len(word.encode()) <= MAX_TAG_BYTES)
    return list(dict.fromkeys(filter(None, fitting)))[:MAX_TAGS]


def mended(value: Any) -> Any:
    """Replace each half of a character that a program has cut in two. Raises ValueError."""
    if isinstance(value, dict):
        return {mended(name): mended(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(mended, value))
    if not isinstance(value, str) or value.isascii():
        return value
    if _UNDECODED_BYTE.search(value):
        raise ValueError("it has bytes that are not text: name the file's encoding with --encoding")
    return _SURROGATE.sub("\ufffd", value)


def redacted(content: Json) -> Json:
    """Remove the secrets of the fields that hold prose. The key is a name, and stays as it is."""
    clean = dict(content)
    for name in ("data", "source"):
        if isinstance(content.get(name), str):
            clean[name] = redact(content[name])
    for name in ("tags", "metadata"):
        if name in content:
            clean[name] = redact_fields(content[name])
    return clean


def as_ingested(item: Item, content: Json, user: str) -> Json:
    """Give the IngestItem, from the item's redacted `content`."""
    compared = orjson.dumps([content, list(item.links), item.time], option=orjson.OPT_SORT_KEYS)
    whole = _with_circumstances(content, item)
    collection = whole.pop("collection", "")
    # Release 0.1.0 put the user's name before the origin of a private item.
    former_origins = [*item.former_origins, f"{user} {item.origin}"][:MAX_FORMER_ORIGINS]
    links = ({"link": link, "time": item.time} for link in item.links)
    return {
        "origin": item.origin,
        "collection": collection,
        "fingerprint": digest(compared.decode()),
        "mirror": {
            "former_origins": former_origins,
            "is_common": item.home is None or item.home.is_common,
            "surroundings": item.surroundings,
        },
        "steps": [{"content": whole, "time": item.time}, *links],
    }


def _with_circumstances(content: Json, item: Item) -> Json:
    circumstances = item.circumstances
    whole = circumstances | content
    if "tags" in circumstances:
        tags = [*content.get("tags", ()), *circumstances["tags"]]
        whole["tags"] = list(dict.fromkeys(tags))[:MAX_TAGS]
    metadata = content.get("metadata", {}) | circumstances.get("metadata", {})
    if item.home:
        own: Json = {"file": item.home.mark, "text": text_digest(content.get("data", ""))}
        if item.home.is_private:
            own["private"] = True
        if item.home.stamp:
            own["checkout"] = item.home.stamp._asdict()
        metadata["imported"] = circumstances.get("metadata", {}).get("imported", {}) | own
    whole["metadata"] = metadata or None
    return whole
