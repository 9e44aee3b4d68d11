"""Every example, run as its reader would run it, against a server that needs a token."""

import os
import shutil
import subprocess
import sys

import pytest

from bench.harness.deployment import Deployment, clean_environment
from tests.support import ROOT

PRINTED = {
    "memory.py": ["Orders are stored in Postgres", "forgotten: id: no such memory"],
    "teamwork.py": ["billing deployed, fence ", "search deployed, fence ", "live: billing search"],
    "graph.py": ["asked: Cache prices in Redis?", "decided: Cache prices in Redis"],
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    (tokens := folder / "tokens").write_text("letmein examples rw\n")
    with Deployment(folder, "serve", embedder="none", auth_token_file=tokens).running() as server:

        def example(*command, token="letmein"):
            settings = {"PORT": server.port, "GRPC_PORT": server.grpc_port, "TOKEN": token}
            environment = clean_environment({f"LOREDB_{k}": str(v) for k, v in settings.items()})
            return subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=60
            )

        yield example


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/python/*.py")), ids=lambda p: p.name)
def test_python(run, path):
    for _ in range(2):  # a reader may well run it again
        done = run(sys.executable, path)
        assert done.returncode == 0, done.stderr
        assert all(text in done.stdout for text in PRINTED[path.name]), done.stdout


def test_node(run, tmp_path):
    folder = tmp_path / "examples/node"
    shutil.copytree(ROOT / "examples/node", folder, ignore=shutil.ignore_patterns("node_modules"))
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=folder, check=True)

    done = run("node", folder / "memory.js")
    assert done.returncode == 0, done.stderr
    watched, recalled, refused = done.stdout.splitlines()
    assert watched == "watched: KIND_INSERT Releases go out on Tuesdays"
    assert recalled == "recalled: Releases go out on Tuesdays"
    assert refused.startswith("refused: INVALID_ARGUMENT data: is required")
    assert "UNAUTHENTICATED" in run("node", folder / "memory.js", token="wrong").stderr


@pytest.mark.timeout(300)  # the first build compiles gRPC
def test_go(run, tmp_path):
    """Generate the client and build the example, in GOPATH mode, which needs no module proxy."""
    folder = tmp_path / "examples/go"
    shutil.copytree(ROOT / "examples/go", folder, ignore=shutil.ignore_patterns("gen"))
    subprocess.run(["buf", "generate", "--output", tmp_path], cwd=ROOT, check=True)
    generated = {path.name.partition(".")[0] for path in folder.rglob("*.pb.go")}
    public = {path.stem for path in ROOT.glob("proto/loredb/v1/*.proto")}
    assert generated == public | {"memory_grpc", "token_grpc"}

    module = (folder / "go.mod").read_text().split()[1]
    (in_gopath := tmp_path / "gopath/src" / module).parent.mkdir(parents=True)
    folder.rename(in_gopath)
    tools = ROOT / ".tools/go"
    settings = {
        "GO111MODULE": "off",
        "GOPATH": f"{tmp_path / 'gopath'}:{tools / 'gopath'}",
        "GOCACHE": str(tools / "cache"),
        "CGO_ENABLED": "0",
    }
    program = tmp_path / "memory"
    subprocess.run(["go", "build", "-o", program, module], env=os.environ | settings, check=True)
    assert subprocess.check_output(["gofmt", "-l", in_gopath / "main.go"]) == b""

    done = run(program)
    assert done.returncode == 0, done.stderr
    watched, recalled, refused = done.stdout.splitlines()
    assert watched == "watched: KIND_INSERT Invoices are sent on the first of the month"
    assert recalled == "recalled: Invoices are sent on the first of the month"
    assert refused.startswith("refused: INVALID_REQUEST data: is required")
    assert "Unauthenticated" in run(program, token="wrong").stderr
