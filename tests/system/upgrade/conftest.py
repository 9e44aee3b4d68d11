import pytest

from bench.speed.builds import LAST_RELEASE, unpack


@pytest.fixture(scope="session")
def release():
    """The last release's own source, from this repository's history."""
    return unpack(LAST_RELEASE)
