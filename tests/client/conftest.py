import pytest

from bench.harness.deployment import Deployment
from loredb_client import Client


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One wiring is enough: all of this lives in the client."""
    with Deployment(tmp_path_factory.mktemp("frameworks"), "serve").running() as deployment:
        yield deployment


@pytest.fixture
def client(server, namespace):
    with Client(port=server.port, namespace=namespace) as connected:
        yield connected
