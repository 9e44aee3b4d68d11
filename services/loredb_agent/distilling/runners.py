"""The programs that answer a task: the host's own command, or any other."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from loredb.errors import StartupError
from loredb.limits import MAX_TURN_BYTES
from loredb_agent.redaction import redact

MAX_COMPLAINT_CHARS = 200
_SYSTEM_PROMPT = "You keep a software project's notes. Answer with one JSON object."
# Each host's way to answer once, with no tool, hook or MCP server, and without leaving a session.
HOST_COMMANDS = {
    "claude": (
        *("claude", "-p", "--safe-mode", "--tools", "", "--no-session-persistence"),
        *("--system-prompt", _SYSTEM_PROMPT),
    )
}
# A host that finds these takes itself for part of the session whose hook started us.
_OF_THE_SESSION = ("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_ENV_FILE")


class RunnerError(Exception):
    """The program gave no answer. The message says why."""


@dataclass(frozen=True)
class Runner:
    name: str  # it is recorded with each note, so it never holds a command's arguments
    command: Sequence[str]
    folder: Path | None = None  # None is an empty one, where no project's files can be read

    def answer(self, task: str, timeout_s: float) -> str:
        """Give the task on standard input, and return what comes on standard output."""
        environment = {k: v for k, v in os.environ.items() if k not in _OF_THE_SESSION}
        environment["LOREDB_HOOKS"] = "off"
        with TemporaryDirectory() as empty, TemporaryFile() as output, TemporaryFile() as errors:
            process = subprocess.Popen(
                self.command,
                cwd=self.folder or empty,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                start_new_session=True,  # so that whatever it starts can be ended with it
            )
            try:
                process.communicate(task.encode(), timeout_s)
            except subprocess.TimeoutExpired:
                raise RunnerError(f"{self.name} gave no answer in {timeout_s:g} s") from None
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            return self._outcome(process.returncode, _text_in(output), _text_in(errors))

    def _outcome(self, exit_code: int, output: str, errors: str) -> str:
        if exit_code:
            complaint = " ".join(redact(errors.strip() or output).split())[-MAX_COMPLAINT_CHARS:]
            raise RunnerError(f"{self.name} exited with {exit_code}: {complaint}".rstrip(": "))
        if not output.strip():
            raise RunnerError(f"{self.name} printed nothing")
        if len(output.encode()) > MAX_TURN_BYTES:
            raise RunnerError(f"{self.name} printed more than {MAX_TURN_BYTES:,} bytes")
        return output


def runner_for(setting: str, folder: Path | None = None) -> Runner:
    """Make the runner for a host's name, or else for a shell command that runs in `folder`."""
    if setting not in HOST_COMMANDS:
        return Runner("the command", ("/bin/sh", "-c", setting), folder)
    if not shutil.which(setting):
        raise StartupError(f"{setting} is not on the PATH: install it, or give --command")
    return Runner(setting, HOST_COMMANDS[setting])


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_TURN_BYTES + 1).decode(errors="replace")
