import pytest

from tests.query.notes.people import Person
from tests.team import team_server

TOKENS = "root admin name=root\nann * rw name=ann\nbob * rw name=bob\n"


@pytest.fixture(scope="package", params=["serve", "apart"])
def team(request, tmp_path_factory):
    settings = {"embedder": "none", "embedding_dim": 4, "curate_sec": 0}
    with team_server(
        tmp_path_factory.mktemp("owners"), TOKENS, request.param, **settings
    ) as deployment:
        yield deployment


@pytest.fixture
def ann(team, namespace):
    return Person(team.port, token="ann", agent_id=namespace)


@pytest.fixture
def bob(team, namespace):
    return Person(team.port, token="bob", agent_id=namespace)


@pytest.fixture
def root(team, namespace):
    return Person(team.port, token="root", agent_id=namespace)
