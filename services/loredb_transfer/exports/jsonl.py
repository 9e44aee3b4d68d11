"""The export that `loredb import` brings back whole: a line for each memory."""

import json
from collections.abc import Iterable, Iterator
from typing import TextIO

import orjson

from loredb.model.limits import MAX_STEPS, MIB
from loredb_transfer.exports.histories import History, edge_changes

FULL_LINE_BYTES = 4 * MIB
FULL_LINE_VERSIONS = MAX_STEPS // 2  # the rest of an item's steps are for its edges
_SUMMARY = ("collection", "type", "data", "tags", "deleted")  # for people who read the file


def write_jsonl(memories: Iterable[History], file: TextIO) -> None:
    """Write each memory with its versions. A very long history takes several lines."""
    for versions in memories:
        last = versions[-1]
        head = {"loredb_export": 1, "id": last["id"], "namespace": last.get("agent_id", "")}
        head |= {name: last.get(name, "") for name in _SUMMARY}
        for part in _parts(versions):
            print(json.dumps(head | {"versions": part}, ensure_ascii=False), file=file)


def _parts(versions: History) -> Iterator[History]:
    """Cut a long history into lines that can be imported. Each starts with new content."""
    part: History = []
    size = 0
    for version in versions:
        is_full = size >= FULL_LINE_BYTES or len(part) >= FULL_LINE_VERSIONS
        if is_full and not version["deleted"] and not any(edge_changes(part[-1], version)):
            yield part
            part = []
            size = 0
        part.append(version)
        size += len(orjson.dumps(version))
    yield part
