import json
import subprocess

import pytest

from bench.harness.deployment import LOREDB
from bench.harness.host import user_environment
from loredb_client import Client
from tests.support import git
from tests.team import project, start, stored, team

__all__ = ["project", "start", "stored", "team"]


@pytest.fixture
def run(team, project, tmp_path):
    """Gives the JSON that a command prints. If `rehearsed`, a dry run must say the same."""

    def loredb(*arguments, namespace=project, token="root", cwd=tmp_path):
        settings = {"port": team.port, "token": token} | (
            {"namespace": namespace} if namespace else {}
        )
        done = subprocess.run(
            [*LOREDB, *map(str, arguments), "--json"],
            cwd=cwd,
            env=user_environment(tmp_path, settings),
            capture_output=True,
        )
        assert done.stdout, done.stderr.decode()
        reply = json.loads(done.stdout)
        assert done.returncode != reply["ok"], done.stderr
        return reply

    def run(*arguments, rehearsed=False, **where):
        if not rehearsed:
            return loredb(*arguments, **where)
        rehearsal = loredb(*arguments, "--dry-run", **where)
        reply = loredb(*arguments, **where)
        reply.pop("id_map", None)
        assert rehearsal == reply | {"dry_run": True}
        return reply

    return run


@pytest.fixture
def client(team, project):
    return Client(port=team.port, token="root", namespace=project)


@pytest.fixture
def repo(tmp_path):
    git(tmp_path / "repo", "init")
    return tmp_path / "repo"
