"""The Dockerfile's install steps, run in a clean folder. No image is built."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from bench.harness.deployment import Deployment
from bench.harness.waiting import wait_until_embedded
from loredb_client import Client
from tests.support import ROOT


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_build_stage_gives_a_server_that_needs_no_download(tmp_path, monkeypatch):
    (context := tmp_path / "src").mkdir()
    for name in re.findall(r"(?m)^!(.+)", (ROOT / ".dockerignore").read_text()):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, context / name)
    build, final = (
        (ROOT / "Dockerfile")
        .read_text()
        .replace("/opt/loredb", str(tmp_path / "opt"))
        .split("\nFROM ")
    )

    def variables(stage):
        return dict(
            each.split("=") for line in re.findall(r"(?m)^ENV (.+)", stage) for each in line.split()
        )

    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for step in re.findall(r"(?m)^RUN (?!apt-get)(.+)", build):
        subprocess.run(
            step,
            shell=True,
            check=True,
            cwd=context,
            env=os.environ | {"PATH": path} | variables(build),
        )
    shutil.rmtree(context)

    monkeypatch.setattr("bench.harness.deployment.LOREDB", [str(tmp_path / "opt/bin/loredb")])
    server = Deployment(tmp_path / "server", "serve")
    server.environment = {name: value for name, value in variables(final).items() if "HF_" in name}
    with server.running(), Client(port=server.port) as client:
        client.remember("My dog is a beagle")
        wait_until_embedded(client, 60)
        assert not client.recall("what pet do I have?").degraded
        for path in ("/", "/static/views/all.js"):
            httpx.get(f"http://127.0.0.1:{server.http_port}{path}").raise_for_status()
