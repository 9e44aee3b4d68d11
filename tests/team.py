"""Fixtures for a team that shares one server."""

from contextlib import contextmanager

import pytest

from bench.harness.deployment import Deployment
from bench.harness.host import HostSession
from tests.support import Wire, wait_for_model

TOKENS = "root\nann * rw name=ann\nbob acme/* rw name=bob\nreader acme/* ro name=reader\n"


@contextmanager
def team_server(folder, tokens, wiring="serve", **settings):
    """Run a server with these lines as its token file."""
    (folder / "tokens").write_text(tokens)
    if wiring == "apart":  # tokens need guarded links between the roles
        (folder / "secret").write_text("a long enough cluster secret\n")
        settings["cluster_secret_file"] = folder / "secret"
    deployment = Deployment(folder, wiring, auth_token_file=folder / "tokens", **settings)
    with deployment.running():
        yield deployment


@pytest.fixture(scope="package")
def team(tmp_path_factory):
    with team_server(tmp_path_factory.mktemp("agents"), TOKENS) as deployment:
        wait_for_model(deployment, "root")
        yield deployment


@pytest.fixture
def project(namespace):
    return f"acme/{namespace}"


@pytest.fixture
def start(team, project, tmp_path):
    """Starts a session of a user's, in this test's project."""

    def session(user="ann", **settings):
        usual = {"port": team.port, "token": user, "namespace": project}
        own = {"personal_namespace": f"{project}-ann"} if user == "ann" else {}
        return HostSession(tmp_path / user, **usual | own | settings)

    return session


@pytest.fixture
def stored(team, project):
    """The project's memories, as a user sees them."""

    def texts(user="root", **filters):
        reply = Wire(team.port, token=user, agent_id=project).ok("search", top_k=1000, **filters)
        return [record["data"] for record in reply["records"]]

    return texts
