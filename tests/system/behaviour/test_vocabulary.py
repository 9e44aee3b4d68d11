"""A namespace's vocabulary, as `search` and `recall` use it, through both wirings."""

import json

import pytest

from loredb.model.limits import MAX_VOCABULARY
from loredb.model.vocabulary import TAG
from loredb_client import Client
from tests.support import Wire, loredb


def define(wire, term, *synonyms):
    return wire.ok("vocabulary_set", term=term, synonyms=synonyms)["entry"]


def scores(wire, operation, query):
    without = {"without": ["meaning", "duplicates"]} if operation == "recall" else {}
    records = wire.ok(operation, query=query, explain=True, **without)["records"]
    return {record["id"]: record["explain"]["bm25"] for record in records}


@pytest.mark.parametrize("operation", ["search", "recall"])
@pytest.mark.parametrize(
    ("term", "synonym", "near_miss"),
    [
        ("k8s", "Kubernetes", "k3s"),
        ("the billing box", "pay-prod-3", "pay-prod-4"),
        ("POS", "point of sale", "sale"),
        ("blue ring", "early adopters", "adopters"),
        ("数据库", "Postgres", "MySQL"),
    ],
)
def test_either_phrase_finds_the_other(wire, operation, term, synonym, near_miss):
    with_term = wire.put(f"Restart {term} nightly")
    with_synonym = wire.put(f"Patch {synonym} weekly")
    other = wire.put(f"Sell {near_miss} soon")
    assert with_synonym not in scores(wire, operation, term)
    define(wire, term, synonym)
    assert set(scores(wire, operation, f"what about {term}?")) == {with_term, with_synonym}
    assert with_term in scores(wire, operation, synonym.upper())
    assert with_term not in scores(wire, operation, near_miss)
    assert other in scores(wire, operation, near_miss)


@pytest.mark.parametrize("operation", ["search", "recall"])
def test_one_idea_counts_once(wire, operation):
    texts = ("k8s node pool", "kubernetes disk quota", "kubernetes k8s kube")
    ids = [wire.put(text) for text in texts]
    wire.put("something else entirely")
    define(wire, "k8s", "kubernetes", "kube")
    found = scores(wire, operation, "k8s")
    assert found == pytest.approx(dict.fromkeys(ids, found[ids[0]]))
    assert scores(wire, operation, "kube") == pytest.approx(found)
    assert scores(wire, operation, "kubernetes k8s") == pytest.approx(found)


def test_a_phrase_is_found_inside_an_identifier_but_not_in_scattered_words(wire):
    host = wire.put("ledger7 runs out of disk")
    define(wire, "billing box", "ledger7")
    assert wire.ids(query="restart billingBox") == wire.ids(query="billing boxes") == [host]
    assert wire.ids(query="billing address box") == []


def test_an_entry_is_a_memory_with_a_history_and_stays_in_its_namespace(wire, server, namespace):
    elsewhere = Wire(server.port, agent_id=f"{namespace}-b")
    elsewhere.put("Kubernetes is elsewhere")
    cluster = wire.put("Kubernetes is upgraded in May")
    first = define(wire, "k8s", "kubernetes")
    assert elsewhere.ids(query="k8s") == []
    both = wire.ids("recall", query="k8s", namespaces=[f"{namespace}-b"], without=["meaning"])
    assert both == wire.ids(notes=True) == [cluster]

    assert define(wire, "K8S", "k3s")["id"] == first["id"]
    assert wire.ids(query="k8s") == []
    assert wire.ids(query="k8s", as_of=first["updated"]) == [cluster]
    wire.ok("update", id=first["id"], data="k8s = kubernetes")
    wire.ok("vocabulary_remove", term="k8s")
    assert wire.ids(query="k8s") == wire.ok("vocabulary_list")["entries"] == []
    wire.ok("undo", id=first["id"])
    assert wire.ids(query="k8s") == [cluster]
    wire.ok("forget", type="semantic", min_retention=1)
    assert len(wire.ok("vocabulary_list")["entries"]) == 1
    wire.ok("erase", id=first["id"])
    assert wire.ok("vocabulary_list")["entries"] == []


@pytest.mark.parametrize(
    ("term", "synonyms"),
    [
        ("", ["a1"]),
        ("k8s", []),
        ("k8s", ["K8s"]),
        ("IT", ["information technology"]),
        ("k8s", ["?!"]),
        ("a=b", ["c1"]),
        ("k8s", ["x" * 65]),
        ("k8s", ["bell\a"]),
        ("k8s", [f"name{n}" for n in range(9)]),
    ],
)
def test_a_bad_entry_is_refused(wire, term, synonyms):
    refusals = ("INVALID_REQUEST", "PAYLOAD_TOO_LARGE")
    assert wire.code("vocabulary_set", term=term, synonyms=synonyms) in refusals


def test_a_full_vocabulary_takes_changes_but_no_new_term(wire):
    define(wire, "k8s", "kubernetes")
    entry = {"tags": [TAG], "indexed_text": ""}
    wire.put_many([entry | {"data": f"a{n} = b{n}"} for n in range(MAX_VOCABULARY - 1)])
    wire.put("=" * 5000, **entry)
    assert wire.code("vocabulary_set", term="pg", synonyms=["postgres"]) == "QUOTA_EXCEEDED"
    assert define(wire, "k8s", "kube")["synonyms"] == ["kube"]
    found = wire.put("b7 is here")
    assert wire.ids(query=" ".join(f"a{n}" for n in range(MAX_VOCABULARY))) == [found]


def test_the_client_and_the_command(server, namespace):
    def run(*arguments):
        return loredb("vocabulary", *arguments, "--port", str(server.port), "-n", namespace)

    with Client(port=server.port, namespace=namespace) as client:
        entry = client.set_term("pg", ["Postgres"])
        assert "billing box = ledger7" in run("set", "billing box", "ledger7").stdout
        assert [each.term for each in client.vocabulary()] == ["billing box", "pg"]
        assert "Postgres" in run("list").stdout
        assert client.remove_term("PG") == [entry]
    assert run("set", "login", "password=Tulip-4242").returncode == 1
    assert run("remove", "the billing box").returncode == 0
    assert json.loads(run("list", "--json").stdout)["entries"] == []


def test_it_holds_after_a_restart(launch):
    server = launch(embedder="none")
    wire = Wire(server.port)
    cluster = wire.put("Kubernetes is upgraded in May")
    define(wire, "k8s", "kubernetes")
    assert wire.ids(query="k8s") == [cluster]
    server.stop()
    server.start()
    assert Wire(server.port).ids(query="k8s") == [cluster]
