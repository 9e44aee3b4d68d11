"""Logs and signals."""

import asyncio

import pytest

from loredb_client import AsyncClient, LoreError
from loredb_client.toolkit import signals, steps
from tests.support import eventually


def bodies(messages):
    return [message.body for message in messages]


def test_a_log_keeps_its_order_and_is_trimmed_from_the_front(client):
    said = ["hello", {"role": "user"}, None, "hello", 5]
    for body in said:
        client.append_message("chat", body)
    client.append_message("chat2", "apart")
    assert bodies(client.last_messages("chat")) == said
    assert bodies(client.last_messages("chat", 2)) == said[-2:]
    assert [client.trim_log("chat", keep) for keep in (9, 3, 3)] == [0, 2, 0]
    assert bodies(client.last_messages("chat")) == said[2:]
    assert (client.trim_log("chat", 0), client.last_messages("chat")) == (3, [])
    assert bodies(client.last_messages("chat2")) == ["apart"]
    with pytest.raises(LoreError, match=r"^limit: must be a whole number from 1 to 1000"):
        client.last_messages("chat", 1001)


def test_a_log_longer_than_a_page_is_trimmed(client):
    place = {"collection": "logs", "tags": ["long"], "indexed_text": ""}
    for start in (0, 700):
        client.remember_many({"data": str(n), **place} for n in range(start, start + 700))
    assert client.trim_log("long", 2) == 1398
    assert bodies(client.last_messages("long")) == [1398, 1399]


def test_a_signal_comes_again_until_it_is_acknowledged(client):
    first, second = (client.send_signal("builder", body) for body in ("build", "test"))
    client.send_signal("reviewer", "soon stale", ttl_ms=1)
    assert client.receive_signals("builder") == client.receive_signals("builder") == [first, second]
    assert [client.acknowledge_signal(first.id) for _ in range(2)] == [True, False]
    assert client.receive_signals("builder") == [second]
    eventually(lambda: not client.receive_signals("reviewer"))
    assert client.receive_signals("reviewer", wait_ms=20) == []


def test_a_signal_sent_just_before_the_wait_begins_ends_it(client):
    waits = []

    def perform(call):
        if waiting := call.fields.get("wait_ms"):
            client.send_signal("builder", "go")
        result = call.read(client.call(call.operation, **call.fields))
        waits.extend([len(result.changes)] if waiting else [])
        return result

    assert bodies(steps.run(signals.receive_signals("builder", wait_ms=60_000), perform)) == ["go"]
    assert waits == [1]


def test_async_agents_take_turns(server, namespace):
    async def player(name, other):
        async with AsyncClient(port=server.port, namespace=namespace) as client:
            for _ in range(3):
                (signal,) = await client.receive_signals(name, wait_ms=60_000)
                await client.append_message("game", [name, signal.body])
                await client.acknowledge_signal(signal.id)
                await client.send_signal(other, signal.body + 1)

    async def game():
        async with AsyncClient(port=server.port, namespace=namespace) as client:
            await asyncio.gather(player("a", "b"), player("b", "a"), client.send_signal("a", 0))
            return bodies(await client.last_messages("game"))

    assert asyncio.run(game()) == [["ab"[n % 2], n] for n in range(6)]
