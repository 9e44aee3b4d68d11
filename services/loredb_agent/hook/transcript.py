"""Claude Code's transcript, read onward from a cursor as redacted turns.

Only what was typed, said, run and edited is read. Tool output, injected context, summaries and
subagents' work are passed over, so none of it can become a memory.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from loredb.limits import MAX_CITED, MIB
from loredb_agent.code.checkout import Checkout
from loredb_agent.config.project import Project
from loredb_agent.hook.echoes import Echoes
from loredb_agent.hook.gaps import Gaps
from loredb_agent.hook.state import digest
from loredb_agent.hook.wire import Json
from loredb_agent.redaction import without_passages, without_secrets

MAX_LINE_BYTES = 32 * MIB
MAX_TEXT_CHARS, MAX_COMMAND_CHARS = 12_000, 400
MAX_PENDING = 50
BATCH_TURNS, BATCH_CHARS = 150, 200_000
EARLIER_TURNS, EARLIER_CHARS = 12, 1500
EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")

# What a host or a hook puts into the user's message.
_NOT_TYPED = (
    r"(?s)<(system-reminder|loredb-notes|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+"
    r"|task-notification|user-prompt-submit-hook)\b.*?(?:</\1>|\Z)|^\[Request interrupted[^\]]*\]"
)


def clean(text: str, max_chars: int, removed: set[str] | None = None) -> str:
    """Redacted, and if long, cut in the middle: a request often follows a pasted log."""
    if "<" in text or text.startswith("["):
        text = re.sub(_NOT_TYPED, "", text)
    text = without_passages(text, removed)
    if len(text) > max_chars:  # between words, so that no half of a secret is left unrecognised
        head, tail = text[: max_chars // 2], text[-max_chars // 2 :]
        text = " … ".join((*head.rsplit(maxsplit=1)[:1], *tail.split(maxsplit=1)[-1:]))
    return without_secrets(text, removed).strip()[: max_chars + 200]


class Reader:
    """`cursor` is JSON, and always says where to go on after the turns given so far."""

    def __init__(self, cursor: Json, project: Project, echoes: Echoes) -> None:
        self.cursor, self._root, self._echoes = cursor, project.root, echoes
        self._gaps = Gaps(None), Gaps(project.git or project.root)

    def lines(self, path: Path) -> Iterator[list[Json]]:
        """The turns of each line that has any."""
        cursor = self.cursor
        with path.open("rb") as file:
            file.seek(cursor.get("offset", 0))
            while line := file.readline(MAX_LINE_BYTES):
                try:
                    entry = json.loads(line)
                except (ValueError, RecursionError):
                    if not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                        return  # it is still being written
                    entry = None
                cursor["offset"] = file.tell()
                if isinstance(entry, dict) and (turns := self._turns_of(entry)):
                    yield turns

    def prompt(self, turn_id: str, text: str) -> list[Json]:
        if text := clean(text, MAX_TEXT_CHARS, self._echoes.found):
            self.cursor |= {"prompt": digest(turn_id), "skipping": False}
            return [self._turn(self.cursor["prompt"], "user", text)]
        return []

    def reply(self, text: str) -> list[Json]:
        """Its id comes from its text, so it is the same whether an event or a line told of it."""
        text = clean(text, MAX_TEXT_CHARS, self._echoes.found)
        turn_id = digest(self.cursor.get("prompt"), text)
        if not text or turn_id == self.cursor.get("reply") or self.cursor.get("skipping"):
            return []
        self.cursor["reply"] = turn_id
        return [self._turn(turn_id, "assistant", text)]

    def _turns_of(self, entry: Json) -> list[Json]:
        message, kind = entry.get("message"), entry.get("type")
        passed_over = any(
            map(entry.get, ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage"))
        )
        if passed_over or kind not in ("user", "assistant") or not isinstance(message, dict):
            return []
        content = message.get("content")
        content = content if isinstance(content, list) else [{"type": "text", "text": content}]
        blocks = [block for block in content if isinstance(block, dict)]
        text = "\n".join(
            b["text"] for b in blocks if b.get("type") == "text" and type(b.get("text")) is str
        )
        if kind == "user":
            turns = self.prompt(entry.get("uuid") or f"{self.cursor.get('prompt')} {text}", text)
            turns += [turn for block in blocks if (turn := self._outcome(block))]
        else:
            turns = self.reply(text)
            for block in blocks:
                self._note_call(block)
        with suppress(KeyError, TypeError, ValueError):
            time = round(datetime.fromisoformat(entry["timestamp"]).timestamp() * 1000)
            turns = [turn | {"time": time} for turn in turns]
            if turns and any(time in gaps for gaps in self._gaps):
                self.cursor["skipping"] = True  # until the next prompt, as replies repeat it
        return [] if self.cursor.get("skipping") else turns

    def _note_call(self, block: Json) -> None:
        name, given = block.get("name"), block.get("input")
        if block.get("type") != "tool_use" or not isinstance(given, dict):
            return
        pending: dict[str, Any] = self.cursor.setdefault("pending", {})
        if name == "Bash":
            call = "command", str(given.get("command", ""))
        elif name in EDIT_TOOLS:
            path = str(given.get("file_path") or given.get("notebook_path") or "")
            call = "edit", path.removeprefix(f"{self._root}/")
        else:
            return
        text = self._echoes.remove_from(clean(call[1], MAX_COMMAND_CHARS, self._echoes.found))
        pending[str(block.get("id"))] = call[0], text
        if len(pending) > MAX_PENDING:
            del pending[next(iter(pending))]

    def _outcome(self, block: Json) -> Json | None:
        call_id, failed = str(block.get("tool_use_id")), bool(block.get("is_error"))
        kind, text = self.cursor.get("pending", {}).pop(call_id, (None, ""))
        if not text or (failed and kind == "edit"):
            return None
        return self._turn(digest(self.cursor.get("prompt"), call_id), kind, text) | {
            "failed": failed
        }

    def _turn(self, turn_id: str, kind: str, text: str) -> Json:
        text = self._echoes.remove_from(text)[: MAX_TEXT_CHARS + 200]
        return {"id": turn_id, "kind": kind, "text": text}


def batches(lines: Iterator[list[Json]], cursor: Json) -> Iterator[Json]:
    """The `turns` and `earlier` of each capture request."""
    turns: list[Json] = []
    size = 0
    for more in lines:
        turns += more[:MAX_PENDING]
        size += sum(len(turn["text"]) for turn in more)
        if len(turns) >= BATCH_TURNS or size >= BATCH_CHARS:
            yield _batch(turns, cursor)
            turns, size = [], 0
    if turns:
        yield _batch(turns, cursor)


def cited_by(batch: Json, checkout: Checkout) -> Json:
    """The `files`, `commit` and `branch` of a capture request."""
    files = checkout.named_in(
        (turn["text"] for turn in batch["turns"] + batch["earlier"]), MAX_CITED
    )
    listed = [{"path": path, "hash": known} for path, known in files.items()]
    return {"files": listed, "commit": checkout.head[0], "branch": checkout.head[1]}


def _batch(turns: list[Json], cursor: Json) -> Json:
    earlier = cursor.get("earlier", [])
    latest = (earlier + turns)[-EARLIER_TURNS:]
    cursor["earlier"] = [turn | {"text": turn["text"][-EARLIER_CHARS:]} for turn in latest]
    return {"turns": turns, "earlier": earlier}
