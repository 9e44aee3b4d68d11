import pytest

from bench.harness.deployment import Deployment
from tests.query.notes.people import Person
from tests.support import wait_for_model

TOKENS = "root\nann * rw name=ann\nbob * rw name=bob\n"


@pytest.fixture(scope="package", params=["serve", "apart"])
def team(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    (folder / "tokens").write_text(TOKENS)
    (folder / "secret").write_text("5a" * 32)
    files = {"auth_token_file": folder / "tokens", "cluster_secret_file": folder / "secret"}
    with Deployment(folder, request.param, **files).running() as deployment:
        wait_for_model(deployment, "root")
        yield deployment


@pytest.fixture
def ann(team, namespace):
    return Person(team.port, token="ann", agent_id=namespace)


@pytest.fixture
def bob(team, namespace):
    return Person(team.port, token="bob", agent_id=namespace)
