"""The speed benchmark's baseline, turns and checks, against real servers."""

import subprocess
import sys
from pathlib import Path

import orjson
import psutil
import pytest

from bench import ROOT
from bench.datasets.workload import Workload
from bench.harness.deployment import clean_environment
from bench.harness.waiting import wait_until
from bench.speed.builds import BuildError, unpack
from bench.speed.loading import load
from bench.speed.memories import FILE_EVERY, curated_up_to, draw_memories
from bench.speed.processes import paused, resumed
from bench.speed.runner import check_recall, run_for, time_kind
from bench.speed.sections.recall import curation_note
from bench.speed.servers import local_server
from bench.speed.turns import take_turns
from loredb_cli.loadtest.drivers.base import RequestError
from loredb_client import Client


def test_an_unpacked_revision_runs_its_own_compiled_source(tmp_path):
    build = unpack("HEAD", tmp_path)
    assert list(build.source.glob("proto/loredb/__pycache__/__init__.*.pyc"))
    with (build.source / "proto/loredb/__init__.py").open("a") as module:
        module.write('__version__ = "9.9.9"\n')
    with local_server("flags", build) as server, Client(port=server.port) as client:
        assert client.ping()["version"] == "9.9.9"


def test_a_revision_is_refused_if_installed_code_would_stand_in_for_its_own(tmp_path):
    build = unpack("HEAD", tmp_path)
    (build.source / "gateway/loredb_gateway/__init__.py").unlink()
    with pytest.raises(BuildError, match="not its own"):
        build.prepare()


def test_a_missing_revision_is_named_with_what_to_do(tmp_path):
    with pytest.raises(BuildError, match=r"no revision v0\.0\.0.*--baseline none"):
        unpack("v0.0.0", tmp_path)


def test_every_other_round_runs_backwards():
    assert "".join(take_turns("abc", 3)) == "abccbaabc"


def test_a_pause_reaches_a_child_in_another_session():
    script = "import subprocess; subprocess.run(['cat'], start_new_session=True)"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as parent:
        (child,) = wait_until(psutil.Process(parent.pid).children, "it has a child")

        def is_stopped():
            return child.status() == psutil.STATUS_STOPPED

        with paused([parent.pid]):
            assert wait_until(is_stopped, "the child is stopped")
            with resumed([parent.pid]):
                assert wait_until(lambda: not is_stopped(), "the child runs")
            assert wait_until(is_stopped, "the child is stopped again")
        assert wait_until(lambda: not is_stopped(), "the child runs again")


@pytest.mark.parametrize("compact", [False, True])
def test_loaded_records_are_found_by_every_kind_of_search(compact):
    workload = Workload(1000, dimensions=8)
    with local_server("flags", embedding_dim=8) as server:
        driver = server.connect(compact=compact)
        load(driver, workload)
        for kind in ("vector", "vector_tenant", "vector_tag"):
            assert check_recall(driver, workload, kind, searches=20) == 1
        for kind in ("text", "hybrid", "tag", "time_range"):
            timing = time_kind([driver], workload, kind, 20)
            assert len(timing.latencies_ms) == 20
            assert any(driver.ids(exchange.reply) for exchange in timing.exchanges)


def test_refusals_end_a_timing_and_are_counted_in_a_mix():
    workload = Workload(100, dimensions=8)
    with local_server("flags", embedding_dim=4) as server:
        with pytest.raises(RequestError, match="3 requests"):
            time_kind([server.connect()], workload, "insert", 3)
        timing = run_for([server.connect()], workload, {"insert": 1}, seconds=1, rate=10)["insert"]
    assert timing.errors
    assert not timing.latencies_ms


def test_the_newest_entity_shows_how_far_curation_has_read():
    workload = Workload(3 * FILE_EVERY, dimensions=0)
    namespace = workload.tenants[0]
    memories = [memory | {"agent_id": namespace} for memory in draw_memories(workload)]
    with (
        local_server("serve", embedder="none", curate_sec=0) as server,
        Client(port=server.port, namespace=namespace) as client,
    ):
        client.call("insert", records=memories)
        assert curated_up_to(server, namespace) == 0
        client.call("curate")
        assert curated_up_to(server, namespace) == 2 * FILE_EVERY + 1


@pytest.mark.parametrize(
    ("positions", "note"),
    [
        ([1, 101, 201, 301], "300"),
        ([1, 101, 101, 101], "100, **and it stood still**"),
        ([1, 501, 951, 951], "950, **and it ended early**"),
    ],
)
def test_a_scene_without_curation_is_marked(positions, note):
    assert curation_note(positions, records=1000) == note


def test_a_section_is_written_though_an_earlier_one_failed(tmp_path):
    page = ROOT / "docs/benchmarks.md"
    before = page.read_text()
    flags = [
        "--records=200",
        "--baseline=none",
        f"--out={tmp_path}",
        "--only",
        "peers",
        "namespaces",
    ]
    without_peers = clean_environment({"PATH": str(Path(sys.executable).parent)})
    done = subprocess.run(
        [sys.executable, "-m", "bench.speed", *flags],
        cwd=ROOT,
        env=without_peers,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.endswith("these sections failed: peers\n")
    assert list(orjson.loads((tmp_path / "speed.json").read_bytes())["figures"]) == ["namespaces"]
    assert page.read_text() == before
