"""The programs that answer a task: the host's own command, or any other."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from loredb.model.errors import StartupError
from loredb.model.limits import MAX_TURN_BYTES
from loredb_agent.hosts import NAMES, every_host, host_named
from loredb_agent.redaction import redact
from loredb_agent.state.places import replace_file, state_folder

MAX_COMPLAINT_CHARS = 200


class RunnerError(Exception):
    """The program gave no answer. The message says why."""


@dataclass(frozen=True)
class Runner:
    """A program that is given a task on standard input, and prints its answer."""

    name: str  # it is recorded with each note, so it never holds a command's arguments
    command: Sequence[str]
    folder: Path | None = None  # None is an empty one, where no project's files can be read
    environment: Mapping[str, str] = field(default_factory=dict)

    def answer(self, task: str, timeout_s: float) -> str:
        """Run the program on a task and give its answer, or raise RunnerError."""
        environment = _environment_outside_any_session()
        environment.update(self.environment, LOREDB_HOOKS="off")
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
            return self._checked_answer(process.returncode, _text_in(output), _text_in(errors))

    def _checked_answer(self, exit_code: int, output: str, errors: str) -> str:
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
    if setting not in NAMES:
        return Runner("the command", ("/bin/sh", "-c", setting), folder)
    host = host_named(setting)
    one_shot = host.one_shot()
    if one_shot is None:
        raise StartupError(f"{host.title} has no command that can distil: choose another agent")
    program = one_shot.command[0]
    if not shutil.which(program):
        raise StartupError(f"{program} is not on the PATH: install it, or give --command")
    # Always the same folder, as some hosts keep files of their own for each one that they see.
    own = distillers_folder() / setting
    own.mkdir(0o700, parents=True, exist_ok=True)
    for name, text in one_shot.files.items():
        replace_file(own / name, text.encode())
    return Runner(setting, one_shot.command, own, one_shot.environment)


def check_background(setting: str) -> None:
    """Refuse a host that would use another model in the background than it does from the shell."""
    one_shot = host_named(setting).one_shot() if setting in NAMES else None
    if one_shot is None:
        return
    for variable in one_shot.hidden_from_hooks:
        if variable in os.environ:
            raise StartupError(
                f"{setting} hides {variable} from its hooks, so in the background it would use "
                f"another model: run `loredb distil --agent {setting}` yourself, or choose another"
            )


def usual_runner(among: Sequence[str] = ()) -> str | None:
    """Name an installed host that can distil with no tools, and one `among` these if possible."""
    commands = toolless_commands()
    for name in (*among, *commands):
        if name in commands and shutil.which(commands[name]):
            return name
    return None


def toolless_commands() -> dict[str, str]:
    """Give the program of each host that can distil with no tools, by the host's name."""
    one_shots = {name: host_named(name).one_shot() for name in NAMES}
    return {
        name: each.command[0] for name, each in one_shots.items() if each and not each.has_tools
    }


def distillers_folder() -> Path:
    """Give the folder under which hosts distil. Their sessions there are not the user's."""
    return state_folder() / "distillers"


def _environment_outside_any_session() -> dict[str, str]:
    """Copy the environment without what ties a host to the session whose hook started us."""
    hidden = {"PWD"}
    for host in every_host():
        hidden.update(host.session_variables)
    return {name: value for name, value in os.environ.items() if name not in hidden}


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_TURN_BYTES + 1).decode(errors="replace")
