"""A memory's whole history, which the server gives in pages, the latest first."""

from dataclasses import replace
from typing import Unpack

from loredb_client import calls
from loredb_client.calls import Call, Place
from loredb_client.results import Json, Memory
from loredb_client.toolkit.steps import Steps


def history(id: int, **place: Unpack[Place]) -> Steps[list[Memory]]:
    """Read every version of a memory, oldest first."""
    versions = yield from all_versions(calls.history(id, **place))
    return list(map(Memory.from_json, versions))


def all_versions(first: Call[Json]) -> Steps[list[Json]]:
    """Make a call of `history`, and those for the pages before its own. Oldest first."""
    page: Json = yield first
    versions: list[Json] = page["versions"]
    while "cursor" in page:
        page = yield replace(first, fields=first.fields | {"cursor": page["cursor"]})
        versions = page["versions"] + versions
    return versions
