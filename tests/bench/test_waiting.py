"""The harness's waits, against a real server."""

import pytest

from bench.harness.deployment import free_port
from bench.harness.waiting import wait_until, wait_until_indexed
from loredb_client import Client, Code, LoreError


def test_a_store_too_small_for_a_graph_is_not_waited_for(launch):
    with Client(port=launch().port) as client:
        client.remember("The only memory", embedding=[1, 0, 0, 0])
        wait_until_indexed(client, 1)
        assert client.stats()["indexes"]["hnsw"] == 0


def test_a_refusal_ends_a_wait(launch):
    with Client(port=launch().port) as client, pytest.raises(LoreError) as raised:
        wait_until(lambda: client.get(1), "it exists")
    assert raised.value.code is Code.NOT_FOUND


def test_an_absent_server_is_asked_until_the_time_is_up():
    with pytest.raises(RuntimeError, match="gave up waiting until it answers"):
        wait_until(Client(port=free_port()).ping, "it answers", timeout_s=0.2)
