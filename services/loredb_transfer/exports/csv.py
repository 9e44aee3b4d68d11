"""The live memories as a table for a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

from loredb_transfer.exports.cells import PLAIN_COLUMNS, as_json, inert, iso_time
from loredb_transfer.exports.histories import History, live

_HEADER = ("id", "namespace", "text", "tags", "date", "ended_at", *PLAIN_COLUMNS, "metadata")


def write_csv(memories: Iterable[History], file: TextIO) -> None:
    """Write a row for each memory, in which no cell runs as a formula."""
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(_HEADER)
    for memory in live(memories):
        times = (memory.get("occurred_at", memory["created"]), memory.get("ended_at"))
        cells = (
            memory["id"],
            memory.get("agent_id"),
            memory["data"],
            _listed(memory["tags"]),
            *(time and iso_time(time) for time in times),
            *map(memory.get, PLAIN_COLUMNS),
            as_json(memory.get("metadata")),
        )
        writer.writerow(map(inert, cells))


def _listed(tags: list[str]) -> str | None:
    """Join tags with commas, unless importing would then split one of them."""
    return as_json(tags) if re.search(r"[,;|\[]", "".join(tags)) else ", ".join(tags)
