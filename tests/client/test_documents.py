import json

import pytest

from loredb_client import Client, Code, LoreError
from loredb_client.langgraph import LoreStore

SERVICES = {
    "billing": {"team": "pay", "replicas": 3, "does": "charges credit cards", "db": {"v": 16}},
    "mailer": {"team": "growth", "replicas": 1, "does": "sends newsletters", "db": None},
    "refunds": {"team": "pay", "replicas": 2, "does": "gives money back"},
}


def keys(found):
    return [document.key for document in found.documents]


def test_documents_are_put_filtered_searched_and_deleted(client, server, embedded):
    for key, value in SERVICES.items():
        client.put_document("services", key, value)
    client.put_document("teams", "billing", {"team": "pay"})
    assert client.get_document("services", "mailer").value == SERVICES["mailer"]
    for where, expected in (
        ({"team": "pay", "replicas": {"$lt": 3}}, ["refunds"]),
        ({"db.v": {"$in": [15, 16]}}, ["billing"]),
        ({"db": None}, ["mailer", "refunds"]),
    ):
        assert keys(client.list_documents("services", where=where)) == expected
    with pytest.raises(LoreError, match=r"^where: \$or stands"):
        client.list_documents("services", where={"$or": []})
    first = client.list_documents("services", limit=2)
    assert keys(first) + keys(client.list_documents("services", cursor=first.cursor)) == [*SERVICES]

    embedded(server)
    assert keys(client.search_documents("services", "email marketing"))[0] == "mailer"
    assert "mailer" not in keys(client.search_documents("services", "email", where={"team": "pay"}))
    assert client.recall("newsletters").records == []

    assert [client.delete_document("services", "billing") for _ in range(2)] == [True, False]
    assert client.get_document("services", "billing") is None
    assert client.get_document("teams", "billing")


@pytest.mark.filterwarnings("ignore:.*matched by words alone")
def test_json_is_found_by_its_strings_and_not_by_their_escapes(launch):
    # With no model, only the words can find them.
    with Client(port=launch().port, namespace="fish") as client:
        value = {
            "text": 'first line\nzebrafish\tguppy\x1bmolly "C:\\new"',
            "more": {"a": "\ntetra"},
        }
        client.put_document("notes", "a", value)
        store = LoreStore(client)
        store.put(("notes",), "whole", value)
        store.put(("notes",), "fields", value, index=["text", "more"])
        for word in ("zebrafish", "guppy", "molly", "new", "tetra"):
            assert keys(client.search_documents("notes", word)) == ["a"]
            assert {item.key for item in store.search(("notes",), query=word) if item.score} == {
                "whole",
                "fields",
            }
        assert keys(client.search_documents("notes", "nzebrafish")) == []

        escaped = client.remember(json.dumps({"fish": "золотая 🐟"}, indent=1))
        path = client.remember(r"[see C:\notes\tools]")
        for word, memory in (("золотая", escaped), ("tools", path)):
            assert [each.id for each in client.recall(word).records] == [memory.id]


def test_a_write_can_depend_on_the_version_that_was_read(client):
    read = client.put_document("plans", "q3", {"n": 1}, if_version=0)
    client.put_document("plans", "q3", {"n": 2}, if_version=read.version)
    for stale in (0, read.version):
        with pytest.raises(LoreError, match=r"^if_version: ") as refused:
            client.put_document("plans", "q3", {"n": 3}, if_version=stale)
        assert refused.value.code is Code.CONFLICT
    assert client.get_document("plans", "q3").value == {"n": 2}


def test_filters_reach_values_too_large_for_metadata(client):
    values = {end: {"text": "x" * 200_000 + end, "list": [end] * 50_000} for end in "ab"}
    for key, value in values.items():
        client.put_document("big", key, value, indexed_text="")
    assert client.get_document("big", "a").value == values["a"]
    for where, expected in (
        ({"text": values["a"]["text"]}, ["a"]),
        ({"list": {"$ne": values["a"]["list"]}}, ["b"]),
        ({"text": {"$gt": "xx", "$lt": "y"}}, ["a", "b"]),
    ):
        assert keys(client.list_documents("big", where=where)) == expected


def test_a_search_whose_matches_do_not_fit_says_so(launch):
    with Client(port=launch().port, namespace="big") as client:
        for n in range(5):
            client.put_document("big", str(n), {"n": f"{n}," * 200_000}, indexed_text="otter")
        assert len(keys(client.search_documents("big", "otter", limit=1))) == 1
        with pytest.raises(LoreError, match="ask for fewer"):
            client.search_documents("big", "otter")


@pytest.mark.parametrize(
    ("kind", "key", "value", "cause"),
    [
        ("", "k", {}, "^kind: must be 1 to 64 bytes"),
        ("a", "", {}, "^key: must not be empty"),
        ("a", "k" * 1025, {}, "^key: must be at most 1024 bytes"),
        ("a", "k", [], "^value: must be a JSON object"),
        ("a", "k", {"n": float("nan")}, "^value: is not JSON"),
        ("a", "k", {"text": "x" * 2**20}, "^value: is 1048587 bytes"),
        ("a", "k", dict.fromkeys(map(str, range(10_000)), 1), "^value .* the most is 65536"),
    ],
    ids=["kind", "no key", "long key", "list", "nan", "long text", "many fields"],
)
def test_what_cannot_be_stored_is_refused_with_its_cause(client, kind, key, value, cause):
    with pytest.raises(LoreError, match=cause):
        client.put_document(kind, key, value)


def test_no_client_reads_across_namespaces(client, server):
    client.put_document("notes", "mine", {})
    with Client(port=server.port, namespace="") as default:
        assert keys(default.list_documents("notes")) == []
    with pytest.raises(LoreError, match=r"^namespace: is required"):
        Client(port=server.port).list_documents("notes")
