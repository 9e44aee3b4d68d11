"""What the commands show of private memories, and how they mark them."""

import json
import subprocess

import pytest

from bench.harness.deployment import LOREDB, clean_environment
from tests.support import Wire, loredb
from tests.team import team_server

TOKENS = "root admin name=root\nann * rw name=ann\n"


@pytest.fixture
def port(tmp_path):
    with team_server(tmp_path, TOKENS, "flags") as server:
        yield server.port


@pytest.fixture
def ann(port):
    return Wire(port, token="ann", agent_id="shop")


@pytest.fixture
def as_admin(port):
    def run(*arguments):
        done = loredb(*arguments, "--port", port, "--token", "root", "-n", "shop")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_an_admin_recalls_as_a_person(ann, as_admin):
    shared = ann.put("Reviews are on Mondays")
    hers = ann.put("My reviews went badly", visibility="private")
    as_admin("remember", "I dread reviews", "--private")

    for form in ([], ["--json"], ["--context"], ["--explain"]):
        shown = as_admin("recall", "reviews", *form)
        assert "Mondays" in shown
        assert "dread" in shown
        assert "badly" not in shown
    lines = as_admin("recall", "reviews").splitlines()
    is_marked = {line.split()[0]: "· private" in line for line in lines if line.startswith("#")}
    assert is_marked == {f"#{shared}": False, f"#{hers + 1}": True}
    assert "badly" in as_admin("get", hers)


def test_with_tokens_off_recall_hides_nothing(ann, as_admin, launch, tmp_path):
    ann.put("My reviews went badly", visibility="private")
    as_admin("export", tmp_path / "all.jsonl")
    alone = ["--port", launch(embedding_dim=384).port, "-n", "shop"]
    loredb("import", tmp_path / "all.jsonl", *alone)
    [record] = json.loads(loredb("recall", "reviews", "--json", *alone).stdout)["records"]
    assert (record["author"], record["visibility"]) == ("ann", "private")


@pytest.mark.parametrize("visibility", ["private", "shared"])
def test_each_command_marks_what_is_private(ann, as_admin, port, visibility):
    first = ann.put("Orders live in Postgres", visibility=visibility)
    ann.put("Orders live in Postgres", visibility=visibility)
    shown = {"get": as_admin("get", first), "diff": as_admin("diff")}
    shown["history"] = as_admin("history", first)
    watch = [*LOREDB, "watch", "--since=1h", "-n", "shop", f"--port={port}", "--token=root"]
    with subprocess.Popen(watch, env=clean_environment(), stdout=subprocess.PIPE) as watching:
        shown["watch"] = watching.stdout.readline().decode()
        watching.terminate()
    shown["curate"] = as_admin("curate")
    shown["archive"] = as_admin("archive")
    shown["undo"] = as_admin("undo", shown["archive"].split()[0].removeprefix("#"))

    for command, output in shown.items():
        assert "Postgres" in output, command
        assert ("private" in output) == (visibility == "private"), command
