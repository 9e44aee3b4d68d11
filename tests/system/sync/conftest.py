import pytest

from tests.system.sync.places import Link, Place, running


@pytest.fixture(scope="package")
def servers(tmp_path_factory):
    """Two laptops with tokens off, and a team's server with its roles apart."""
    folder = tmp_path_factory.mktemp("sync")
    with (
        running(folder / "laptop") as laptop,
        running(folder / "team", tokens=True, wiring="apart") as team,
        running(folder / "desktop") as desktop,
    ):
        yield laptop, team, desktop


@pytest.fixture
def laptop(servers, namespace):
    return Place(servers[0], namespace)


@pytest.fixture
def desktop(servers, namespace):
    return Place(servers[2], namespace)


@pytest.fixture
def ann(servers, namespace):
    """The laptop's owner, on the team's server."""
    return Place(servers[1], namespace, "ann")


@pytest.fixture
def bob(servers, namespace):
    return Place(servers[1], namespace, "bob")


@pytest.fixture
def root(servers, namespace):
    return Place(servers[1], namespace, "root")


@pytest.fixture
def link(tmp_path):
    return lambda here, there: Link(here, there, tmp_path / f"{id(here)}-{id(there)}")


@pytest.fixture
def sync(link, laptop, ann):
    """Syncs ann's laptop with the team's server."""
    return link(laptop, ann).sync
