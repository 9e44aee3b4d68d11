"""Sessions as plain text, for the model that makes the key.

This shares nothing with the hook's reader, so what that reader loses still counts against it.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from bench.sessions.corpus import Recording, blocks_of, recordings, text_of
from loredb_client.results import Json

USER_CHARS = 2500
CLOSING_REPLY_CHARS = 1300
PASSING_REPLY_CHARS = 350
MIN_PASSING_REPLY_CHARS = 120
TOOL_CHARS = 160
_MACHINE_OPENINGS = ("<task-notification", "<local-command", "<teammate-message", '{"task_id"')


class _Row(NamedTuple):
    line: int
    speaker: str
    text: str


def plain_text(recording: Recording) -> str:
    """Show what was said and what failed, each under the number of its line in the file."""
    rows = [row for row in _rows(recording) if row.text.strip()]
    lines = [f"\n===== SESSION {recording.name} {recording.developer}"]
    for row, following in zip_longest(rows, rows[1:]):
        if row.speaker != "AGENT":
            limit = USER_CHARS
        elif following is None or following.speaker.startswith("USER"):
            limit = CLOSING_REPLY_CHARS
        elif len(row.text) >= MIN_PASSING_REPLY_CHARS:
            limit = PASSING_REPLY_CHARS
        else:
            continue
        lines.append(f"[{row.line}] {row.speaker}: {shortened(row.text, limit)}")
    return "\n".join(lines)


def shortened(text: str, limit: int) -> str:
    """Put a text on one line, and cut out its middle if it is too long."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]} […] {text[-limit // 3 :]}"


def _rows(recording: Recording) -> Iterator[_Row]:
    calls: dict[str, Json] = {}
    for number, entry in enumerate(recording.entries, 1):
        if entry.get("isMeta") or entry.get("isCompactSummary") or entry.get("isSidechain"):
            continue
        for speaker, text in _said_in(entry, calls):
            if not text.lstrip().startswith(_MACHINE_OPENINGS):
                yield _Row(number, speaker, text)


def _said_in(entry: Json, calls: dict[str, Json]) -> Iterator[tuple[str, str]]:
    """Give the speakers and texts of a line, and add its tool calls to `calls`, by their ids."""
    if entry.get("operation") == "enqueue":
        yield "USER (queued)", str(entry.get("content", ""))
    if entry["type"] == "attachment":
        yield "USER (queued)", str(entry["attachment"].get("prompt", ""))
    yield ("USER" if entry["type"] == "user" else "AGENT"), text_of(entry)
    for block in blocks_of(entry):
        if block["type"] == "tool_use":
            calls[block["id"]] = block
        elif block["type"] == "tool_result":
            yield _result(block, calls.get(block["tool_use_id"], {}))


def _result(block: Json, call: Json) -> tuple[str, str]:
    """Give the speaker and text of a tool's result. One that is of no interest has no text."""
    content = block.get("content", "")
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    given = call.get("input", {})
    subject = shortened(str(given.get("command") or given.get("file_path") or ""), TOOL_CHARS)
    if text.startswith("The user doesn't want"):
        reason = text.partition("the user said:")[2] or "(no reason given)"
        return f"USER (refusing {call.get('name')} {subject})", reason
    if call.get("name") == "AskUserQuestion":
        return "USER (answering)", text
    if call.get("name") == "ExitPlanMode":
        return "USER (approving the agent's plan)", str(given.get("plan", ""))
    if call.get("name") == "Bash" and block.get("is_error"):
        return "FAILED", f"{subject} -> {shortened(text, TOOL_CHARS)}"
    return "TOOL", ""


def main() -> None:
    """Print all of one project's sessions."""
    parser = argparse.ArgumentParser("python -m bench.sessions.plain", description=__doc__)
    parser.add_argument("project", type=Path, help="the folder that holds `sessions`")
    for recording in recordings(parser.parse_args().project):
        print(plain_text(recording))


if __name__ == "__main__":
    main()
