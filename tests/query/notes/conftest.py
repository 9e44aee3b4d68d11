import pytest

from tests.query.notes.people import Person
from tests.support import wait_for_model
from tests.team import team_server

TOKENS = "root\nann * rw name=ann\nbob * rw name=bob\n"


@pytest.fixture(scope="package", params=["serve", "apart"])
def team(request, tmp_path_factory):
    with team_server(tmp_path_factory.mktemp("notes"), TOKENS, request.param) as deployment:
        wait_for_model(deployment, "root")
        yield deployment


@pytest.fixture
def ann(team, namespace):
    return Person(team.port, token="ann", agent_id=namespace)


@pytest.fixture
def bob(team, namespace):
    return Person(team.port, token="bob", agent_id=namespace)
