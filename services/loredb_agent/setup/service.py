"""A user service, so that the local server is running whenever its user is logged in."""

import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

from loredb.model.errors import StartupError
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


def service_file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / f"Library/LaunchAgents/{LABEL}.plist"
    return Path(
        os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user/loredb.service"
    )


def definition(command: list[str], platform: str) -> bytes:
    if platform == "darwin":
        log = str(state_folder() / "serve.log")
        job = {"Label": LABEL, "ProgramArguments": command, "RunAtLoad": True}
        return plistlib.dumps(
            job | {"KeepAlive": {"SuccessfulExit": False}, "StandardErrorPath": log}
        )
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$", "\n": "\\n"})
    return UNIT.format(
        command=" ".join(f'"{word.translate(escapes)}"' for word in command)
    ).encode()


def install_service(command: list[str]) -> None:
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
    if sys.platform == "darwin":
        _run("launchctl", "bootout", f"gui/{os.getuid()}/{LABEL}", check=False)
    else:
        _run("systemctl", "--user", "disable", "--now", "loredb", check=False)
    service_file().unlink(missing_ok=True)


def _run(*command: str, check: bool = True) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        cause = done.stderr.strip() or f"exit code {done.returncode}" if done.returncode else ""
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    if cause and check:
        raise StartupError(
            f"{service_file()} is written, but `{' '.join(command)}` failed: {cause}"
        )
