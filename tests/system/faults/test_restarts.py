"""Killing, stopping and starting real processes."""

import random
import threading
import time

import pytest

from bench.harness.deployment import free_port
from loredb_query.config import DEFAULT_EMBEDDER
from tests.support import Wire, eventually, loredb


def vector_of(word):
    generator = random.Random(word)
    return [generator.gauss(0, 1) for _ in range(16)]


@pytest.mark.parametrize(("wiring", "victim"), [("flags", "flags"), ("apart", "storage")])
def test_every_acknowledged_write_survives_kill_9(launch, wiring, victim):
    server, acknowledged = launch(wiring=wiring, embedding_dim=16, checkpoint_sec=1), {}

    def write(name):
        wire = Wire(server.port)
        try:
            for n in range(100_000):
                word = f"{name}x{n}"
                acknowledged[wire.put(f"shared {word}", embedding=vector_of(word))] = word
        except (OSError, ValueError, AssertionError):
            return

    for crash in range(2):
        writers = [threading.Thread(target=write, args=(f"w{crash}x{n}",)) for n in range(8)]
        target = len(acknowledged) + 300
        for writer in writers:
            writer.start()
        eventually(lambda target=target: len(acknowledged) > target)
        server.kill(victim)
        for writer in writers:
            writer.join()
        server.start(victim)
        eventually(lambda: Wire(server.port).send("count")["ok"])

    wire = Wire(server.port)
    for memory_id, word in acknowledged.items():
        assert wire.get(memory_id)["data"] == f"shared {word}"
        assert wire.ids(query=word) == wire.ids(embedding=vector_of(word), top_k=1) == [memory_id]


def test_remember_crash_recall(launch, embedded):
    server = launch(wiring="serve", embedder=DEFAULT_EMBEDDER)
    wire = Wire(server.port)
    answer = wire.put("Orders live in Postgres, because refunds need transactions")
    last = wire.put("The team meets on Mondays")
    wire.ok("delete", id=wire.put("the highest id"))
    server.kill()
    server.start()
    embedded(server)
    wire = Wire(server.port)
    assert wire.ids("recall", query="which database holds purchases?")[0] == answer
    assert wire.put("after the crash") == last + 2


def test_killing_the_query_node_loses_nothing_and_needs_no_other_restart(launch, embedded):
    server = launch(wiring="apart", embedder=DEFAULT_EMBEDDER)
    wire = Wire(server.port)
    stored, note = wire.put("My dog is a beagle"), wire.put("n", type="working", session_id="s")
    server.kill("query")
    assert wire.code("count") == "UNAVAILABLE"
    server.start("query")
    embedded(server)
    assert wire.ids("recall", query="what pet do I have?") == [stored]
    assert wire.ids("list_working", session_id="s") == [note]
    assert server.stop() == [0, 0, 0]


def test_without_the_model_words_work_and_the_backlog_waits(launch, tmp_path, embedded):
    server = launch(wiring="serve")
    server.stop()
    online = server.environment | {"LOREDB_EMBEDDER": DEFAULT_EMBEDDER}
    server.environment = online | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    server.start()
    wire = Wire(server.port)
    stored = wire.put("My dog is a beagle")
    reply = wire.ok("recall", query="beagles")
    assert ([record["id"] for record in reply["records"]], reply["degraded"]) == ([stored], True)
    assert "words alone" in reply["degraded_reasons"][0]
    assert wire.ok("stats")["embedding_backlog"] == 1
    assert server.stop() == [0]

    server.environment = online
    server.start()
    embedded(server)
    assert Wire(server.port).ids("recall", query="what pet do I have?") == [stored]


def test_sigterm_exits_cleanly_and_keeps_usage_counts(launch):
    server = launch()
    wire = Wire(server.port)
    memory = wire.put("counted")
    wire.ok("search")
    assert server.stop() == [0]
    assert wire.is_closed()
    assert "Traceback" not in server.log.read_text()
    server.start()
    assert Wire(server.port).get(memory)["recall_count"] == 1


def test_a_server_that_cannot_start_says_why(launch, tmp_path):
    server = launch()

    def refusal(*flags, folder=server.data_dir, port=None):
        result = loredb("--data-dir", folder, "--port", port or free_port(), *flags)
        assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
        return result.stderr

    assert "in use by a server" in refusal()
    assert "change --port" in refusal(folder=tmp_path / "other", port=server.port)
    assert "cannot use" in refusal(folder=server.log)
    server.stop()
    assert "--embedding-dim 4, not 8" in refusal("--embedding-dim", 8)
    (server.data_dir / "loredb.format").write_text("99\n")
    assert "format '99'" in refusal("--embedding-dim", 4)


@pytest.mark.parametrize("delay_s", [0, 0.15, 0.4])
def test_sigterm_is_clean_while_the_model_loads(launch, delay_s):
    server = launch(wiring="serve", embedder=DEFAULT_EMBEDDER)
    time.sleep(delay_s)
    assert server.stop() == [0]
