import os
from uuid import uuid4

import pytest

from bench.harness.deployment import Deployment, free_port
from loredb_cli.backups.bucket import open_bucket
from loredb_cli.backups.places import Folder
from tests.support import Wire
from tests.system.s3.store import BUCKET, object_store, variables


@pytest.fixture(scope="session", autouse=True)
def store(tmp_path_factory):
    """The store, named in the environment in place of any that whoever runs this may have."""
    with pytest.MonkeyPatch.context() as environment:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            environment.delenv(name)
        for name, value in variables(f"http://127.0.0.1:{free_port()}").items():
            environment.setenv(name, value)
        with object_store(tmp_path_factory.mktemp("store")) as endpoint:
            environment.setenv("AWS_ENDPOINT_URL", endpoint)
            yield


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A small server to back up."""
    folder = tmp_path_factory.mktemp("source")
    with Deployment(folder, "serve", embedder="none").running() as server:
        Wire(server.port).put("precious")
        yield server


@pytest.fixture
def bucket():
    """A prefix of this test's own, with characters that a URL must escape."""
    return open_bucket(f"s3://{BUCKET}/{uuid4().hex}/für a+b%20c")


@pytest.fixture(params=["folder", "bucket"])
def home(request, bucket, tmp_path):
    return bucket if request.param == "bucket" else Folder(tmp_path / "home")
