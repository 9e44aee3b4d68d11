"""Fixtures for a team that shares one server."""

import pytest

from bench.harness.deployment import Deployment
from bench.harness.host import HostSession
from tests.support import Wire, wait_for_model

TOKENS = "root\nann * rw name=ann\nbob acme/* rw name=bob\nreader acme/* ro name=reader\n"


@pytest.fixture(scope="package")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agents")
    (folder / "tokens").write_text(TOKENS)
    with Deployment(folder, "serve", auth_token_file=folder / "tokens").running() as deployment:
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
