import asyncio
import random
import subprocess
import sys

import pytest
from langgraph.store.base import GetOp, PutOp
from langgraph.store.memory import InMemoryStore

from loredb_client import AsyncClient, LoreError
from loredb_client.langgraph import LoreStore
from tests.support import eventually

LABELS, KEYS = ["a", "ab", "é/ %"], ["k", "", ".k", "a..b"]
FIELDS = ["red", "blue", None, 2, 2.5, [1, 2], [], {"deep": 1}, {"deep": 2}, "long " * 99]


def plain(items):
    return [item and (item.namespace, item.key, item.value) for item in items]


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_langgraphs_own_store(client, seed):
    chance, ours, model = random.Random(seed), LoreStore(client), InMemoryStore()
    pick = chance.choice

    def labels(least, among=LABELS):
        return tuple(chance.choices(among, k=chance.randint(least, 3)))

    def put():
        value = {"n": chance.randrange(5)} | {name: pick(FIELDS) for name in pick(["", "x", "xy"])}
        return PutOp(labels(1), pick(KEYS), pick([value, value, value, None]), index=False)

    def where():
        ordered = {"n": {pick(["$gt", "$gte", "$lt", "$lte"]): chance.randrange(5)}}
        equal = {"x": pick([field := pick(FIELDS), {"$eq": field}, {"$ne": field}])}
        return pick([None, ordered, equal, ordered | equal])

    for _ in range(80):
        ops = [pick([put(), GetOp(labels(1), pick(KEYS))]) for _ in range(chance.randint(1, 4))]
        ops += [GetOp(*ops[0][:2])]
        results = asyncio.run(ours.abatch(ops)) if chance.random() < 0.5 else ours.batch(ops)
        assert plain(results) == plain(model.batch(ops))

        prefix, filter = labels(0)[: pick([0, 1, 3])], where()
        found = plain(ours.search(prefix, filter=filter, limit=999))
        expected = plain(model.search(prefix, filter=filter, limit=999))
        assert sorted(found) == sorted(expected), filter  # LangGraph promises no order
        assert plain(ours.search(prefix, filter=filter, offset=1, limit=2)) == found[1:3]

        # InMemoryStore also lists a namespace that was only read, or has been emptied.
        occupied = InMemoryStore()
        occupied.batch(PutOp(*item) for item in plain(model.search((), limit=999)))
        asked = {end: labels(0, [*LABELS, "*"])[: pick([0, 1, 2])] for end in ("prefix", "suffix")}
        asked |= {"max_depth": pick([None, 1, 2]), "offset": pick([0, 1]), "limit": pick([2, 99])}
        assert ours.list_namespaces(**asked) == occupied.list_namespaces(**asked)


def test_a_query_finds_by_meaning_in_the_indexed_fields_alone(client, server, embedded):
    store = LoreStore(client, index=["text"])
    store.put(("u", "1"), "food", {"text": "I love pizza and pasta", "n": 1})
    store.put(("u", "1"), "job", {"text": "I repair bicycles", "aside": "dinner meal eat", "n": 2})
    store.put(("u", "1"), "pet", {"pets": [{"is": "a spaniel"}], "n": 3}, index=["pets[*].is"])
    store.put(("u", "1"), "hidden", {"text": "dinner meal eat"}, index=False)
    store.put(("u", "2"), "other", {"text": "dinner meal eat"})
    embedded(server)

    def found(query, **more):
        return [item.key for item in store.search(("u", "1"), query=query, **more)]

    ranked = found("which meal to eat for dinner?")
    assert (ranked[0], set(ranked)) == ("food", {"food", "job", "pet"})
    assert found("which meal to eat for dinner?", offset=1, limit=1) == ranked[1:2]
    assert found("dog", limit=1) == ["pet"]
    assert found("dog", limit=1, filter={"n": 2}) == ["job"]
    best, next_best = asyncio.run(store.asearch(("u",), query="bicycles", limit=2))
    assert best.score > next_best.score


def test_reads_refresh_a_time_to_live_unless_told_not_to(client):
    store = LoreStore(client, ttl={"default_ttl": 10})

    def expiry():
        return client.get_document("langgraph", "a..k").expires_at

    store.put(("a",), "k", {"text": "otter"}, index=False)
    item, first = store.get(("a",), "k", refresh_ttl=False), expiry()
    assert first == round(item.updated_at.timestamp() * 1000) + 600_000
    store.search(("a",), refresh_ttl=False)
    assert expiry() == first
    second = eventually(lambda: store.get(("a",), "k") and expiry() > first and expiry())
    eventually(lambda: store.search(("a",)) and expiry() > second)
    assert store.get(("a",), "k") == item
    assert client.search_documents("langgraph", "otter").documents == []

    store.put(("a",), "k", {}, ttl=None)
    assert expiry() is None
    store.put(("a",), "k", {}, ttl=0.0001)
    eventually(lambda: store.get(("a",), "k", refresh_ttl=False) is None)
    assert store.list_namespaces() == []


def test_limits_and_mistakes_are_named(client):
    store = LoreStore(client, index=False)
    store.put(("a",), "big", big := {"text": "x" * 1_000_000, "n": 1})
    assert store.search(("a",), filter={"n": 1})[0].value == big
    for cause, mistake in {
        "value: is 2000011 bytes": lambda: store.put(("a",), "k", {"text": "x" * 2_000_000}),
        "value: is not JSON": lambda: store.put(("a",), "k", {"set": {1}}, index=["$"]),
        "key: must be at most 1024": lambda: store.put(("a",), "k" * 1024, {}),
        "ttl: ": lambda: store.put(("a",), "k", {}, ttl=0),
        "at most 1000": lambda: store.search(("a",), query="x", offset=995),
    }.items():
        with pytest.raises(LoreError, match=cause):
            mistake()
    with pytest.raises(TypeError, match="takes a Client"):
        LoreStore(AsyncClient(port=client.port, namespace="a"))


def test_only_the_adapters_need_langgraph():
    script = "import sys; sys.modules['langgraph'] = None; import loredb_client; print('client')"
    command = [sys.executable, "-c", f"{script}; import loredb_client.langgraph"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "client\n"
    assert done.stderr.endswith("install loredb[langgraph]\n")
