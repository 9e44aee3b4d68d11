"""`local`: a folder of memories that several processes share, with no server to start."""

import asyncio
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from loredb_client import AsyncClient, LoreError, local
from tests.support import eventually, kill_and_wait, loredb, on_demand_servers

# Stores a memory for each line that it is sent, and answers with the count.
WRITER = """
import sys, loredb_client
memory = loredb_client.local(sys.argv[1], embedder="none")
for line in sys.stdin:
    memory.remember(line)
    print(memory.count(), flush=True)
"""
FORKER = """
import multiprocessing, sys, loredb_client
memory = loredb_client.local(sys.argv[1], embedder="none")
memory.ping()
def echo(number):
    return all(memory.remember(f"{number} {n}").data == f"{number} {n}" for n in range(30))
with multiprocessing.get_context("fork").Pool(3) as pool:
    assert all(pool.map(echo, range(3)))
memory.close()
"""


@pytest.fixture
def folder(tmp_path):
    """A path that is too long to be a socket's address, and after which no server is left."""
    path = tmp_path / ("a long name, é " * 8) / "memory"
    yield path
    eventually(lambda: not on_demand_servers(path))


@pytest.fixture
def writer(folder):
    with ExitStack() as running:

        def start():
            command = [sys.executable, "-c", WRITER, folder]
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
            )
            running.enter_context(process)
            running.callback(process.kill)
            return process

        yield start


def write(process, text):
    print(text, file=process.stdin)
    return int(process.stdout.readline())


def test_processes_that_start_together_share_one_server_that_outlives_any_of_them(folder, writer):
    processes = [writer() for _ in range(4)]
    assert [write(each, f"from {each.pid}") for each in processes] == [1, 2, 3, 4]
    [server] = on_demand_servers(folder)
    *others, last = processes
    others[0].stdin.close()
    for each in others[1:]:
        each.kill()
    for each in others:
        each.wait()
    assert write(last, "still here") == 5
    assert on_demand_servers(folder) == [server]

    last.kill()
    eventually(lambda: not on_demand_servers(folder))


def test_a_killed_server_is_started_again_and_closing_leaves_the_folder_at_rest(folder, tmp_path):
    with local(folder, embedder="none", namespace="shop") as memory:
        kept = memory.remember("Orders live in Postgres")
        [server] = on_demand_servers(folder)
        kill_and_wait(server)
        assert not on_demand_servers(folder)
        assert memory.get(kept.id).data == "Orders live in Postgres"
    assert not on_demand_servers(folder)
    shutil.copytree(folder, tmp_path / "copy")
    assert "Sound: 1 memories" in loredb("verify", tmp_path / "copy").stdout


def test_opening_while_the_last_client_closes_loses_nothing(folder):
    def visit(number):
        for turn in range(2):
            with local(folder, embedder="none") as memory:
                memory.remember(f"{number} {turn}")

    with ThreadPoolExecutor() as threads:
        list(threads.map(visit, range(3)))
    with local(folder, embedder="none") as memory:
        assert memory.count() == 6


def test_both_clients_work_inside_a_running_event_loop(folder):
    async def cell():
        with local(folder, embedder="none") as blocking:
            blocking.remember("We ship on Tuesdays")
            awaited = await AsyncClient.local(folder)
        async with awaited:
            return await awaited.recall("when do we ship?")

    assert "Tuesdays" in asyncio.run(cell()).context


def test_forked_children_get_their_own_replies(folder):
    subprocess.run([sys.executable, "-c", FORKER, folder], check=True, timeout=60)


def test_it_has_no_port_and_no_file_that_another_user_could_open(folder, monkeypatch):
    monkeypatch.setenv("LOREDB_METRICS_PORT", "9480")  # which is meant for some other server
    folder.mkdir(parents=True)
    folder.chmod(0o755)
    with local(folder, embedder="none") as memory:
        memory.remember("a secret")
        [server] = on_demand_servers(folder)
        assert server.net_connections("inet") == []
        assert server not in psutil.Process().children()
        assert [path for path in (folder, *folder.iterdir()) if path.stat().st_mode & 0o077] == []

        refused = loredb("serve", "--data-dir", folder)
        assert "in use by a server" in refused.stderr
        assert memory.count() == 1


def test_what_cannot_be_opened_is_refused_with_the_reason(folder, tmp_path, launch):
    tmp_path.chmod(0o755)
    (tmp_path / "thesis.tex").touch()
    refusals = {
        tmp_path: "holds other files",
        tmp_path / "thesis.tex": "cannot make the folder",
        "s3://bucket/memory": "must be a path on this machine",
        launch().data_dir: "in use by a server",
    }
    for path, reason in refusals.items():
        with pytest.raises(LoreError, match=reason):
            local(path, embedder="none")
    assert tmp_path.stat().st_mode & 0o777 == 0o755
    with pytest.raises(LoreError, match="unrecognized arguments: --embeder"):
        local(folder, embeder="none")
