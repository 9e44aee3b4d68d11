"""`make test-kubernetes` gives these tests a network and a hosts file of their own."""

import os
import subprocess
from contextlib import ExitStack

import pytest


@pytest.fixture(scope="module")
def spawn(tmp_path_factory):
    if "HOSTS" not in os.environ:
        pytest.exit("run these with `make test-kubernetes`: they write to /etc/hosts")
    logs = tmp_path_factory.mktemp("logs")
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
