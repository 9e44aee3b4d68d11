"""Plays Claude Code's part: writes transcripts, and runs the real hook on its events."""

import json
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from bench.harness.deployment import LOREDB, clean_environment

Json = dict[str, Any]


def transcript_lines(turns: Iterable[Json]) -> Iterator[Json]:
    """A turn has a `role`, and `text` or else a tool's `name`, `command` or `path`, and outcome."""

    def line(role: str, content: object) -> Json:
        time = datetime.now(UTC).isoformat()
        return {
            "type": role,
            "uuid": str(uuid4()),
            "timestamp": time,
            "message": {"role": role, "content": content},
        }

    for turn in turns:
        if turn["role"] == "user":
            yield line("user", turn["text"])
        elif turn["role"] == "assistant":
            yield line("assistant", [{"type": "text", "text": turn["text"]}])
        else:
            call, given = (
                uuid4().hex,
                {"command": turn.get("command"), "file_path": turn.get("path")},
            )
            yield line(
                "assistant",
                [{"type": "tool_use", "id": call, "name": turn["name"], "input": given}],
            )
            outcome = {"content": turn.get("output", ""), "is_error": bool(turn.get("failed"))}
            yield line("user", [{"type": "tool_result", "tool_use_id": call, **outcome}])


class HostSession:
    def __init__(self, home: Path, cwd: Path | None = None, **settings: object) -> None:
        self.id, self.cwd = str(uuid4()), cwd or home
        self.transcript = home / f"{self.id}.jsonl"
        home.mkdir(parents=True, exist_ok=True)
        self.environment = user_environment(home, settings)

    def say(self, *turns: Json) -> None:
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(line) + "\n" for line in transcript_lines(turns))

    def fire(self, name: str, **fields: object) -> Json:
        event = {
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.cwd),
        }
        stdin = json.dumps(event | {"hook_event_name": name} | fields).encode()
        done = subprocess.run(
            [*LOREDB, "hook"], input=stdin, capture_output=True, env=self.environment, check=True
        )
        output: Json = json.loads(done.stdout or "{}")
        return output

    def context(self, name: str, **fields: object) -> str:
        text: str = (
            self.fire(name, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")
        )
        return text

    def converse(self, *turns: Json) -> None:
        """Stop fires at the end of each of the assistant's turns, as it does for real."""
        for turn, following in zip(turns, (*turns[1:], {"role": "user"}), strict=True):
            self.say(turn)
            if following["role"] == "user":
                self.fire("Stop")


def user_environment(home: Path, settings: Mapping[str, object]) -> dict[str, str]:
    """For a user with this home. `settings` are named like the flags."""
    own = ("XDG_", "CLAUDE", "CODEX", "COPILOT", "GEMINI", "OPENCODE", "LOREDB_CONFIG")
    inherited = {k: v for k, v in clean_environment().items() if not k.startswith(own)}
    return (
        inherited
        | {"HOME": str(home)}
        | {f"LOREDB_{k.upper()}": str(v) for k, v in settings.items()}
    )
