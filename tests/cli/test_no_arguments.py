"""`loredb` alone is the help for a person, and a server for whatever runs it as AegisDB."""

import os
import pty
import subprocess
import sys
from contextlib import contextmanager

import pytest

from bench.harness.deployment import LOREDB, clean_environment, free_port, wait_for_port
from tests.support import Wire

# As a shell does for `COMMAND &`: it keeps the terminal, and gives the command another group.
AS_A_BACKGROUND_JOB = """
import fcntl, os, signal, subprocess, sys, termios
os.setsid()
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGTERM, lambda *_: job.terminate())
job = subprocess.Popen(sys.argv[1:], process_group=0)
job.wait()
"""


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def at_a_terminal(tmp_path, port):
    """Runs a command whose standard input and error are a terminal, unless others are given."""
    config = tmp_path / "config.toml"
    config.write_text(f"[server]\nport = {port}\n")
    (tmp_path / "log").touch()
    own = {"HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path), "LOREDB_CONFIG": str(config)}
    near_end, terminal = pty.openpty()

    @contextmanager
    def run(command=LOREDB, variables=None, **streams):
        streams = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": terminal} | streams
        environment = clean_environment(own | (variables or {}))
        with subprocess.Popen(command, cwd=tmp_path, env=environment, **streams) as process:
            try:
                yield process
            finally:
                process.terminate()

    yield run
    os.close(near_end)
    os.close(terminal)


@pytest.mark.parametrize("variables", [{}, {"LOREDB_TOKEN": "ann", "LOREDB_NAMESPACE": "shop"}])
def test_a_person_gets_the_help(at_a_terminal, tmp_path, variables):
    with at_a_terminal(variables=variables) as process:
        shown, _ = process.communicate(timeout=20)
    assert process.returncode == 0
    assert b"remember" in shown
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    "how",
    [
        {"command": [*LOREDB, "--data-dir", "data"]},
        {"variables": {"AEGISDB_LOG_LEVEL": "warn"}},
        {"variables": {"LOREDB_DATA_DIR": "data"}},  # as the image has, under `docker run -t`
        {"stdin": subprocess.DEVNULL},
        {"stderr": subprocess.DEVNULL},
        {"command": [sys.executable, "-c", AS_A_BACKGROUND_JOB, *LOREDB]},
    ],
    ids=["flag", "aegisdb-variable", "own-variable", "no-input", "log-elsewhere", "background"],
)
def test_anything_else_gets_a_server(at_a_terminal, tmp_path, port, how):
    with at_a_terminal(**how) as process:
        wait_for_port(port, process, tmp_path / "log")
        assert Wire(port).ok("ping")
    assert (tmp_path / "data").exists()
