"""The live memories as one Markdown file."""

import re
from collections.abc import Iterable
from typing import TextIO

from loredb_client.results import Json
from loredb_transfer.exports.cells import iso_date
from loredb_transfer.exports.histories import History, live

_MARKUP = re.compile(r"[\\`*_\[\]<>&!|~]")


def write_markdown(memories: Iterable[History], file: TextIO) -> None:
    """Write each text in a fence that it cannot close, so that it stays text."""
    for memory in live(memories):
        text = memory["data"]
        longest_run = max(map(len, re.findall("`*", text)))
        fence = "`" * max(3, longest_run + 1)
        print(f"## #{memory['id']}\n\n({_label(memory)})\n", file=file)
        print(f"{fence}text\n{text}\n{fence}\n", file=file)


def _label(memory: Json) -> str:
    facts = (
        memory.get("agent_id"),
        memory["type"],
        iso_date(memory.get("occurred_at") or memory["created"]),
        memory.get("author"),
        f"rewritten by {memory['rewritten_by']}" if "rewritten_by" in memory else None,
        memory.get("source"),
        *memory["tags"],
    )
    return _MARKUP.sub(r"\\\g<0>", " · ".join(filter(None, facts)))
