"""The real hosts, each with a home of its own, against a mock of their models."""

import json
import subprocess
import threading

import pytest

from tests.support import git, wait_for_model
from tests.system.hosts.model import MockModel
from tests.system.hosts.programs import PROGRAMS, environment_for, loredb


@pytest.fixture
def model():
    model = MockModel()
    threading.Thread(target=model.serve_forever, daemon=True).start()
    yield model
    model.shutdown()


@pytest.fixture
def run(model):
    """Runs a host's command to its end, and returns all that the model was sent."""

    def run(home, folder, *command, tool_calls=(), stdin="", **variables):
        model.requests, model.tool_calls = [], list(tool_calls)
        done = subprocess.run(
            command,
            cwd=folder,
            env=json.loads((home / "environment.json").read_text()) | variables,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=100,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert not model.tool_calls, done.stdout + done.stderr
        return "\n".join(model.requests)

    return run


@pytest.fixture
def claude(run):
    def claude(home, folder, *arguments, **options):
        command = PROGRAMS[0].command[:-1] if "-p" in arguments else ["claude"]
        return run(home, folder, *command, *arguments, **options)

    return claude


@pytest.fixture
def server(launch, tmp_path):
    (tmp_path / "tokens").write_text("root\nann acme/* rw name=ann\nbob acme/* rw name=bob\n")
    server = launch(wiring="serve", embedder="", auth_token_file=tmp_path / "tokens")
    wait_for_model(server, "root")
    return server


@pytest.fixture
def clone(server, model, tmp_path):
    """A user's home and their clone of a project, set up for some agents as the README says."""

    def set_up(name, project, agents="claude"):
        home, folder = tmp_path / name, tmp_path / name / project
        git(folder, "init")
        git(folder, "remote", "add", "origin", f"git@example.com:acme/{project}.git")
        (home / "environment.json").write_text(json.dumps(environment_for(home, model.url)))
        loredb(home, folder, "login", f"localhost:{server.port}", "--token", name)
        if agents:
            loredb(home, folder, "init", "--agent", agents)
        return home, folder

    return set_up
