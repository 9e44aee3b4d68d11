"""Nothing leaves the machine that the user did not configure."""

import json
import os
import subprocess
import sys

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from loredb_query.config import DEFAULT_EMBEDDER
from tests.support import ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="network namespaces need Linux")
def test_with_its_model_on_disk_it_connects_to_nothing_else(launch, embedded, tmp_path):
    embedded(fetcher := launch(embedder=DEFAULT_EMBEDDER))
    fetcher.stop()
    (home := tmp_path / "home").mkdir()
    # None of the caller's variables, as some of them turn a library's telemetry off.
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "HF_HUB_CACHE": HF_HUB_CACHE}
    done = subprocess.run(
        ["scripts/isolated.sh", sys.executable, "-m", "tests.system.faults.watched", tmp_path],
        cwd=ROOT,
        env=environment,
        stdout=subprocess.PIPE,
        check=True,
    )
    found = json.loads(done.stdout)
    assert found["strays"] == [found["planted"]]
    assert [path for path in home.rglob("*") if path.is_file()] == []  # such as a device's id
