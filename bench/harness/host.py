"""Plays Claude Code's part: writes transcripts, and runs the real hook on its events."""

import json
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from bench.harness.deployment import LOREDB, as_variables, clean_environment
from loredb_client.results import Json

# Variables that would lead a command out of its home folder, to the settings of whoever runs it.
_PERSONAL_PREFIXES = ("XDG_", "CLAUDE", "CODEX", "COPILOT", "GEMINI", "OPENCODE", "LOREDB_CONFIG")


class HostSession:
    """One session of a user with this home folder. `settings` are named like the flags."""

    def __init__(self, home: Path, cwd: Path | None = None, **settings: object) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self.id = str(uuid4())
        self.cwd = cwd or home
        self.transcript = home / f"{self.id}.jsonl"
        self.environment = user_environment(home, settings)

    def say(self, *turns: Json) -> None:
        """Add turns to the transcript, and fire no event."""
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(line) + "\n" for line in transcript_lines(turns))

    def converse(self, *turns: Json) -> None:
        """Add turns to the transcript, and fire Stop whenever the user is to speak next."""
        next_roles = [turn["role"] for turn in turns[1:]] + ["user"]
        for turn, next_role in zip(turns, next_roles, strict=True):
            self.say(turn)
            if next_role == "user":
                self.fire("Stop")

    def fire(self, name: str, **fields: object) -> Json:
        """Run the hook on an event, and return what it printed."""
        event = {
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.cwd),
            "hook_event_name": name,
            **fields,
        }
        done = subprocess.run(
            [*LOREDB, "hook"],
            input=json.dumps(event).encode(),
            capture_output=True,
            env=self.environment,
            check=True,
        )
        output: Json = json.loads(done.stdout or "{}")
        return output

    def context(self, name: str, **fields: object) -> str:
        """Run the hook on an event, and return the text that it injects."""
        return injected_text(self.fire(name, **fields))


def injected_text(output: Json) -> str:
    """Pick out of the hook's output what Claude Code gives to the model."""
    text: str = output.get("hookSpecificOutput", {}).get("additionalContext", "")
    return text


def user_environment(home: Path, settings: Mapping[str, object]) -> dict[str, str]:
    """Make the environment of a user with this home folder. `settings` are named like the flags."""
    inherited = {
        name: value
        for name, value in clean_environment().items()
        if not name.startswith(_PERSONAL_PREFIXES)
    }
    return inherited | {"HOME": str(home)} | as_variables(settings)


def transcript_lines(turns: Iterable[Json]) -> Iterator[Json]:
    """Write turns as Claude Code does.

    A turn whose `role` is "user" or "assistant" has a `text`. Any other is a tool call, with a
    `name`, a `command` or a `path`, and perhaps an `output` and whether it `failed`.
    """
    for turn in turns:
        if turn["role"] == "user":
            yield _line("user", turn["text"])
        elif turn["role"] == "assistant":
            yield _line("assistant", [{"type": "text", "text": turn["text"]}])
        else:
            yield from _tool_lines(turn)


def _tool_lines(turn: Json) -> Iterator[Json]:
    call = {
        "type": "tool_use",
        "id": uuid4().hex,
        "name": turn["name"],
        "input": {"command": turn.get("command"), "file_path": turn.get("path")},
    }
    result = {
        "type": "tool_result",
        "tool_use_id": call["id"],
        "content": turn.get("output", ""),
        "is_error": bool(turn.get("failed")),
    }
    yield _line("assistant", [call])
    yield _line("user", [result])


def _line(role: str, content: object) -> Json:
    return {
        "type": role,
        "uuid": str(uuid4()),
        "timestamp": datetime.now(UTC).isoformat(),
        "message": {"role": role, "content": content},
    }
