"""LoreDB's own export. Nothing is redacted or merged: it is to come back whole."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from loredb_agent.namespaces import claims
from loredb_client.results import Json
from loredb_transfer.destination.importer import Importer
from loredb_transfer.exports.histories import History, edge_changes, histories
from loredb_transfer.exports.jsonl import write_jsonl
from loredb_transfer.files.input_file import Fault, InputFile
from loredb_transfer.files.json_file import JsonFile
from loredb_transfer.readers.context import Context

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


def recognises(file: JsonFile) -> bool:
    """Tell whether `loredb export` wrote a file."""
    return file.has_fields("loredb_export")


def read(file: JsonFile, context: Context) -> None:
    """Import each memory into the namespace that it had, unless the user has named another."""
    if context.importer.is_private:
        raise ValueError("an export comes back as it was, so --private cannot apply")
    options = context.options
    into = options.flags["namespace"]

    def namespace_for(old: str) -> str:
        return options.renames.get(old, old if into is None else into)

    restore(file, context.importer, namespace_for)


def copy_memories(source: str, importer: Importer) -> None:
    """Import what the token can see of another namespace, with its history and edges."""
    every = histories(importer.client, source, with_vectors=True)
    memories = (each for each in every if each[-1].get("collection") != claims.COLLECTION)
    target = importer.namespace
    with TemporaryDirectory() as folder:
        path = Path(folder, "memories.jsonl")
        with path.open("w", encoding="utf-8", newline="") as text:
            write_jsonl(memories, text)
        file = InputFile(path, source, path, is_named=True, given_encoding="utf-8")
        importer.progress.total += file.size
        with importer.progress.part(file.size, file.share_read):
            restore(JsonFile(file), importer, lambda _: target)


def restore(file: JsonFile, importer: Importer, namespace_for: Callable[[str], str | None]) -> None:
    """Send each line as the steps that make its versions."""
    for place, entry in file.entries():
        if isinstance(entry, Fault):
            importer.account.refuse(place, entry.cause)
            continue
        try:
            old_namespace = entry["namespace"]
            namespace = namespace_for(old_namespace)
            item = {
                "origin": _origin(old_namespace, entry["id"]),
                "collection": str(entry.get("collection", "")),
                "steps": list(_steps(old_namespace, entry["versions"])),
            }
        except (LookupError, TypeError, AttributeError):
            importer.account.refuse(place, "it is not as `loredb export` wrote it")
            continue
        importer.move_to(namespace)
        importer.add_verbatim(place, item)
    importer.flush()


def _origin(namespace: str, memory_id: int) -> str:
    return f"memory {namespace} {memory_id}"


def _steps(namespace: str, versions: History) -> Iterator[Json]:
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
            link["origin"] = _origin(namespace, edge["to_id"])
            yield made | {"link": link | {"remove": is_removed}}
        before = version


def _content(version: Json) -> Json:
    content = {name: value for name, value in version.items() if name not in _NOT_CONTENT}
    if content.pop("importance_unset", False):
        del content["importance"]
    return content
