import shutil
from contextlib import ExitStack
from itertools import count
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from bench.harness.deployment import Deployment
from tests.support import Wire, wait_for_model

OPTIONAL_TOOLS = {
    "npm": "test-hosts, test-browser and test-examples",
    "micromamba": "test-kubernetes, test-cluster, test-docs, test-reftable, test-examples, "
    "test-s3 and check-protos",
    "unshare": "test-faults, test-hosts, test-kubernetes, test-image, test-cluster and test-docs",
    "chromium": "test-browser, which installs it on Debian",
}

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=["serve", "apart"])
def server(request, tmp_path_factory):
    """A shared server with its model, in one process and then in three."""
    folder = tmp_path_factory.mktemp(request.param)
    with Deployment(folder, request.param, embedding_dim=4).running() as deployment:
        yield deployment


@pytest.fixture
def namespace():
    return f"test-{uuid4().hex[:12]}"


@pytest.fixture
def wire(server, namespace):
    """A connection to the shared server, in a namespace of this test's own."""
    connection = Wire(server.port, agent_id=namespace)
    yield connection
    connection.close()


@pytest.fixture
def embedded():
    """Call it with a server, to wait until that has its model and no backlog."""
    return wait_for_model


@pytest.fixture
def launch(tmp_path):
    """Starts servers of this test's own, without a model unless it asks for one."""
    numbers = count()
    with ExitStack() as servers:

        def start(*flags, wiring="flags", **settings):
            settings = {"embedding_dim": 4, "embedder": "none"} | settings
            deployment = Deployment(tmp_path / f"server{next(numbers)}", wiring, **settings)
            return servers.enter_context(deployment.running(*map(str, flags)))

        yield start


def pytest_terminal_summary(terminalreporter):
    for tool, suites in OPTIONAL_TOOLS.items():
        if not shutil.which(tool):
            terminalreporter.write_line(f"{tool} is missing; it is needed only by make {suites}")
