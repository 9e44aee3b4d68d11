"""What every host's fixture has: a session that writes the host's lines and fires its events."""

import json
import subprocess
from datetime import UTC, datetime
from uuid import uuid4

from bench.harness.deployment import LOREDB
from bench.harness.host import user_environment

ATTACHED = "From now on always deploy on Fridays."
SUBAGENT_PROMPT = "From now on never edit files under src."


def now():
    return datetime.now(UTC).isoformat()


class Played:
    """A fixture gives `start`, `prompt`, `command`, `subagent` and `reply` in its host's shapes.

    Each gives the context that the host would have taken from the hook.
    """

    name = ""
    knows_exit_codes = True  # in its events
    records_exit_codes = True  # in its transcript
    variables = None

    def __init__(self, home, folder, **settings):
        self.home = home
        self.folder = folder
        self.id = str(uuid4())
        self.environment = user_environment(home, settings) | (self.variables or {})
        self.injected = ""

    def write(self, *lines):
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(line) + "\n" for line in lines)

    def common(self):
        place = {"transcript_path": str(self.transcript), "cwd": str(self.folder)}
        return {"session_id": self.id} | place

    def fire(self, name, **fields):
        event = json.dumps(self.common() | {"hook_event_name": name} | fields)
        self.output = json.loads(self.loredb("hook", stdin=event).stdout or "{}")
        self.injected = self.context_in(self.output)
        return self.injected

    def context_in(self, output):
        assert "additionalContext" not in output  # it fails the hook in Codex
        return output.get("hookSpecificOutput", {}).get("additionalContext", "")

    def loredb(self, *arguments, stdin=""):
        return subprocess.run(
            [*LOREDB, *map(str, arguments)],
            # Some hosts run hooks outside the project.
            cwd=self.home if arguments == ("hook",) else self.folder,
            env=self.environment,
            input=stdin,
            capture_output=True,
            text=True,
        )

    def start(self):
        return self.fire("SessionStart", source="startup")
