"""A user service, so that the local server is running whenever its user is logged in."""

import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

from loredb.model.errors import StartupError
from loredb.settings.places import xdg_folder
from loredb_agent.state.places import replace_file, state_folder

LABEL = "io.loredb.serve"
UNIT = """[Unit]
Description=LoreDB, long-term memory for AI agents

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=2

[Install]
WantedBy=default.target
"""
_SYSTEMD_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$", "\n": "\\n"})


def service_file() -> Path:
    """Give the file that defines the service, for launchd on macOS and else for systemd."""
    if sys.platform == "darwin":
        return Path.home() / f"Library/LaunchAgents/{LABEL}.plist"
    return xdg_folder("CONFIG", ".config") / "systemd/user/loredb.service"


def definition(command: list[str], platform: str) -> bytes:
    """Give the content of the file for a service that runs this command."""
    if platform == "darwin":
        job = {
            "Label": LABEL,
            "ProgramArguments": command,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "StandardErrorPath": str(state_folder() / "serve.log"),
        }
        return plistlib.dumps(job)
    quoted = [f'"{word.translate(_SYSTEMD_ESCAPES)}"' for word in command]
    return UNIT.format(command=" ".join(quoted)).encode()


def install_service(command: list[str]) -> None:
    """Define the service and start it, in place of any that is running."""
    program = shutil.which(command[0]) or command[0]
    state_folder().mkdir(0o700, parents=True, exist_ok=True)
    replace_file(service_file(), definition([program, *command[1:]], sys.platform), 0o644)
    if sys.platform == "darwin":
        _run("launchctl", "bootout", f"gui/{os.getuid()}/{LABEL}", check=False)
        _run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(service_file()))
    else:
        for step in (["daemon-reload"], ["enable", "loredb"], ["restart", "loredb"]):
            _run("systemctl", "--user", *step)


def remove_service() -> None:
    """Stop the service if it is running, and delete its file."""
    if sys.platform == "darwin":
        _run("launchctl", "bootout", f"gui/{os.getuid()}/{LABEL}", check=False)
    else:
        _run("systemctl", "--user", "disable", "--now", "loredb", check=False)
    service_file().unlink(missing_ok=True)


def _run(*command: str, check: bool = True) -> None:
    """Run a command of the service manager's. With `check`, raise StartupError if it fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if done.returncode == 0:
            return
        cause = done.stderr.strip() or f"exit code {done.returncode}"
    if check:
        line = " ".join(command)
        raise StartupError(
            f"{service_file()} is written, but `{line}` failed: {cause}\n"
            "No service is needed after `loredb init`, which has the server started on demand."
        )
