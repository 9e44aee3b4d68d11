"""Memories that have been on a server: LoreDB's own export, and a live AegisDB."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_BATCH
from loredb_client import Client
from loredb_client.results import Json
from loredb_transfer.exporting import edge_changes
from loredb_transfer.importing.importer import Importer
from loredb_transfer.importing.tables import json_lines

_NOT_CONTENT = (
    "relationships",
    "agent_id",
    "collection",
    "valid_from",
    "valid_to",
    "deleted",
    "version",
    "updated",
    "editor",
    "recall_count",
    "last_recalled",
)
_OF_A_LINK = ("kind", "occurred_at", "ended_at", "rewords")
_OF_AEGISDB = (
    "type",
    "data",
    "tags",
    "confidence",
    "created",
    "expires_at",
    "embedding",
    "embeddings",
)

Mapped = Callable[[str, int, str, int], object]  # the old namespace and id, then the new


def import_export(
    path: Path, importer: Importer, into: str | None, renames: Mapping[str, str]
) -> None:
    """Nothing is redacted: it is to come back whole."""
    for place, entry in json_lines(path):
        try:
            if isinstance(entry, str):
                raise ValueError(entry)
            name = entry["namespace"]
            item = {
                "origin": f"memory {name} {entry['id']}",
                "collection": entry.get("collection", ""),
            }
            item["steps"] = list(_steps(name, entry["versions"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            importer.refuse(
                place,
                error if type(error) is ValueError else "it is not as `loredb export` wrote it",
            )
            continue
        importer.move_to(renames.get(name, name if into is None else into))
        importer.add_whole(place, item)


def _steps(namespace: str, versions: list[Json]) -> Iterator[Json]:
    """Give the steps that make these versions. Each changed the content or an edge, or deleted."""
    usage = {name: versions[-1].get(name) for name in ("recall_count", "last_recalled")}
    before: Json = {}
    for version in versions:
        # An empty editor is the server, or someone unknown, and not whoever imports.
        made = {"time": version["updated"], "editor": version.get("editor", "")}
        changes = list(edge_changes(before, version))
        if version["deleted"]:
            yield made | {"delete": True}
        elif not before or not changes or _content(version) != _content(before):
            yield made | {"content": _content(version) | usage}
        for edge, is_removed in changes:
            link = {name: edge[name] for name in _OF_A_LINK if name in edge}
            link["origin"] = f"memory {namespace} {edge['to_id']}"
            yield made | {"link": link | {"remove": is_removed}}
        before = version


def _content(version: Json) -> Json:
    content = {name: value for name, value in version.items() if name not in _NOT_CONTENT}
    if content.pop("importance_unset", False):
        del content["importance"]
    return content


def import_aegisdb(
    source: Client, importer: Importer, only: list[str], renames: Mapping[str, str], mapped: Mapped
) -> None:
    for record in _records(source, only):
        name, old_id = record.get("agent_id", ""), record["id"]
        importer.move_to(new_name := renames.get(name, name))
        # Its 0 is also what an importance that was never set looks like.
        content = {key: record.get(key) for key in _OF_AEGISDB} | {
            "importance": record.get("importance") or None
        }
        links = [
            {
                "time": record["updated"],
                "link": {"origin": f"aegisdb {name} {edge['to_id']}", "kind": edge.get("kind", "")},
            }
            for edge in record.get("relationships", ())
        ]
        stored = partial(mapped, name, old_id, new_name)
        importer.add(
            f"#{old_id}",
            f"aegisdb {name} {old_id}",
            content,
            *links,
            time=record["updated"],
            stored=stored,
        )


def _records(source: Client, only: list[str]) -> Iterator[Json]:
    """AegisDB cannot list its namespaces or export the default one: without names, try each id."""
    for name in only:
        page: Json = {"cursor": 0, "has_more": True}
        while page["has_more"]:
            page = source.call(
                "export",
                agent_id=name,
                after_id=page["cursor"],
                limit=MAX_BATCH // 4,
                include_embeddings=True,
            )
            yield from page["records"]
    for memory_id in () if only else range(1, source.stats()["next_id"]):
        try:
            yield source.call("get", id=memory_id, include_embeddings=True)["record"]
        except LoreError as error:
            if error.code is not Code.NOT_FOUND:
                raise
