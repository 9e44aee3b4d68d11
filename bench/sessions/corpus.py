"""A folder of real sessions: `PROJECT/sessions/NAME.jsonl`, whose names sort by starting time."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath

from loredb_client.results import Json

# Published figures come from these projects, so nothing may be tuned on them.
SET_ASIDE = ("cc-backend", "chkit", "oh-my-posh")


@dataclass(frozen=True)
class Recording:
    """One Claude Code session, as it was published."""

    name: str
    entries: list[Json]

    @property
    def id(self) -> str:
        """The host's id for the session. A resumed one may open with lines of another."""
        ids = (entry["sessionId"] for entry in reversed(self.entries) if entry.get("sessionId"))
        return next(ids, self.name)

    @property
    def started(self) -> datetime:
        """The time of the first line that has one."""
        times = (entry["timestamp"] for entry in self.entries if entry.get("timestamp"))
        return datetime.fromisoformat(next(times))

    @property
    def folder(self) -> str:
        """The folder in which the session began, as its own machine wrote it."""
        return next((entry["cwd"] for entry in self.entries if entry.get("cwd")), "")

    @property
    def developer(self) -> str:
        """Whose session it is, going by the home folder. Outside one, all are one person."""
        parts = PurePosixPath(self.folder.replace("\\", "/")).parts
        for home in ("Users", "home"):
            if home in parts[:-1]:
                return parts[parts.index(home) + 1]
        return "developer"


def recordings(project: Path) -> list[Recording]:
    """Read a project's sessions, oldest first."""
    return [
        Recording(path.stem, read_lines(path))
        for path in sorted((project / "sessions").glob("*.jsonl"))
    ]


def blocks_of(entry: Json) -> list[Json]:
    """Give the blocks of a line's message. A message that is only a string is one block."""
    content = (entry.get("message") or {}).get("content")
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content or []


def text_of(entry: Json) -> str:
    """Join the text blocks of a line's message."""
    return "\n".join(block["text"] for block in blocks_of(entry) if block["type"] == "text")


def read_lines(path: Path) -> list[Json]:
    """Read a file that has one JSON object a line."""
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
