import pytest

from bench.harness.deployment import Deployment
from tests.query.notes.people import Person

TOKENS = "root admin name=root\nann * rw name=ann\nbob * rw name=bob\n"


@pytest.fixture(scope="package", params=["serve", "apart"])
def team(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("owners")
    (folder / "tokens").write_text(TOKENS)
    (folder / "secret").write_text("5a" * 32)
    files = {"auth_token_file": folder / "tokens", "cluster_secret_file": folder / "secret"}
    settings = {"embedder": "none", "embedding_dim": 4, "curate_sec": 0}
    with Deployment(folder, request.param, **files, **settings).running() as deployment:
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
