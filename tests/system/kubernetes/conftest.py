"""`make test-kubernetes` gives these tests a network and a hosts file of their own."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.system.kubernetes.api_server import Namespace, start_control_plane


@contextmanager
def spawning(logs):
    if "HOSTS" not in os.environ:
        pytest.exit("run these with `make test-kubernetes`: they write to /etc/hosts")
    with ExitStack() as running:

        def start(name, command, **options):
            with (logs / name).open("ab") as log:
                process = subprocess.Popen(
                    list(map(str, command)), stdout=log, stderr=log, **options
                )
            running.callback(process.wait)
            running.callback(process.kill)
            process.log = logs / name
            return process

        yield start


@pytest.fixture(scope="module")
def spawn(tmp_path_factory):
    with spawning(tmp_path_factory.mktemp("logs")) as start:
        yield start


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with spawning(folder) as start:
        yield start_control_plane(folder, start)


@pytest.fixture
def cluster(control_plane, namespace):
    return Namespace(control_plane, namespace)
