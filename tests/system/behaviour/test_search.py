"""`search` and `count`, through both wirings."""

import pytest

from tests.support import Wire


def explained(wire, **fields):
    return {r["id"]: r["explain"] for r in wire.ok("search", explain=True, **fields)["records"]}


def test_bm25_gives_the_documented_scores_whatever_other_tenants_write(wire, server, namespace):
    ids = [wire.put(text) for text in ("red fox", "red red hen coop", "blue-jay")]
    Wire(server.port, agent_id=f"{namespace}-b").put_many([{"data": "red jay"}] * 50)
    wire.ok("delete", id=wire.put("red red red jay"))
    hits = explained(wire, query="red jay red")
    assert list(hits) == ids[::-1]
    assert [hits[i]["bm25"] for i in ids] == pytest.approx([0.5442, 0.5909, 0.9808], abs=1e-4)
    assert "similarity" not in hits[ids[0]]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("数据库", "我们决定使用数据库"),
        ("東京", "東京タワー"),
        ("데이터베이스", "데이터베이스를"),
        ("привет", "Привет"),
        ("cafe", "Café"),
        ("deploy", "deploy🚀"),
        ("quoted", "“quoted”"),
        ("C++", "written in C++."),
        ("c#", "ported to C#"),
        ("net.py:88", "See Lib/net.py:88,"),
        ("--dry-run", "pass --dry-run"),
        ("budget", "raise retryBudget"),
        (" ".join(f"filler{n}" for n in range(500)) + " zebra", "a zebra"),
    ],
    ids=lambda value: value[:12],
)
def test_words_are_found_in_any_script_and_spelling(wire, query, text):
    wire.put("plain c text")
    memory = wire.put(text)
    assert wire.ids(query=query) == [memory]


def test_vectors_rank_by_weighted_cosine(wire):
    near = wire.put_many([{"embedding": [1, 0, 0, 0], "importance": 0.1}] * 100)
    heavy = wire.put("heavy", embedding=[1, 0.2, 0, 0], importance=1)
    assert wire.ids(embedding=[2, 0, 0, 0], top_k=5) == [heavy, *near[:4]]
    assert wire.ids(embedding=[2, 0, 0, 0], top_k=2, min_score=0.999) == near[:2]


def test_the_best_of_several_vectors_counts_and_every_vector_is_a_hit(wire):
    opposite = wire.put("opposite", embedding=[-1, 0, 0, 0])
    zero = wire.put("zero", embedding=[0, 0, 0, 0])
    several = wire.put("several", embeddings=[[0, 1, 0, 0], [3e38, 0, 0, 0]], embedding=[9] * 4)
    wire.put("none", embedding=[])
    hits = explained(wire, embedding=[1, 0, 0, 0])
    assert {i: hit["similarity"] for i, hit in hits.items()} == {several: 1, zero: 0, opposite: -1}
    assert list(hits) == [several, zero, opposite]
    assert len(wire.get(several)["embeddings"]) == 2
    assert wire.code("search", embedding=[1, 0]) == "INVALID_REQUEST"


def test_words_and_a_vector_fuse_by_reciprocal_rank(wire):
    words = wire.put("kafka kafka", importance=1)
    both = wire.put("kafka and more", embedding=[1, 1, 0, 0], importance=0.1)
    vector = wire.put("queue", embedding=[1, 0, 0, 0])
    hits = explained(wire, query="kafka", embedding=[1, 0, 0, 0])
    assert list(hits) == [both, words, vector]
    assert hits[both]["rrf"] == hits[both]["score"] == pytest.approx(2 / 62)
    assert (hits[both]["weight"], hits[both]["recency_factor"]) == (1, 1)
    assert (hits[words]["lexical_rank"], hits[words]["semantic_rank"]) == (1, 0)


def test_recency_scales_the_score(wire):
    memory = wire.put("aging", importance=0.5)
    wire.ok("search", query="aging")
    hit = explained(wire, query="aging", half_life_ms=1)[memory]
    assert 0 < hit["recency_factor"] <= 1
    assert hit["score"] == pytest.approx(0.5 * hit["bm25"] * hit["recency_factor"])


def test_filters_combine(wire):
    a = wire.put("a", tags=["x", "y"], importance=0.7, type="episodic", session_id="s")
    b = wire.put("b", tags=["y"], importance=0.8, occurred_at=1000, ended_at=2000)
    created = wire.get(a)["created"]
    for filters, expected in [
        ({"tags": ["x", "y", "y"]}, [a]),
        ({"tags": ["x", "y"], "match": "any"}, [a, b]),
        ({"tags": ["x", "y"], "match": "whatever"}, [a]),
        ({"tags": ["missing"]}, []),
        ({"type": "semantic", "tags": ["y"]}, [b]),
        ({"max_importance": 0.7}, [a]),
        ({"session_id": "s"}, [a]),
        ({"start_time": created}, [a, b]),
        ({"end_time": created - 1}, []),
        ({"valid_at": 1500}, [b]),
        ({"type": 5, "tags": "x", "start_time": -1, "top_k": "2"}, [a, b]),
    ]:
        assert wire.ids(**filters) == expected, filters
        assert wire.ok("count", **filters)["count"] == len(expected)
    assert wire.code("search", type="nope") == "INVALID_REQUEST"
    assert wire.code("search", query="q" * 70_000) == "PAYLOAD_TOO_LARGE"


@pytest.mark.parametrize("ranking", [{}, {"query": "text"}, {"order": "newest"}])
def test_pages_over_equal_records_never_overlap(wire, ranking):
    ids = wire.put_many([{}] * 300)
    paged = [i for offset in range(0, 300, 10) for i in wire.ids(offset=offset, **ranking)]
    assert paged == (ids[::-1] if "order" in ranking else ids)


def test_only_search_and_recall_count_as_use(wire):
    memory = wire.put("used")
    assert wire.ok("search", track_usage=False)["records"][0]["recall_count"] == 0
    (record,) = wire.ok("search")["records"]
    assert (record["recall_count"], record["last_recalled"] >= record["created"]) == (1, True)
    assert wire.get(memory)["recall_count"] == wire.get(memory)["recall_count"] == 1
    assert "recall_count" not in wire.ok("export")["records"][0]


def test_without_a_namespace_every_one_is_searched(wire, namespace):
    word = namespace.replace("-", "")
    ids = [wire.put(word), wire.put(word, agent_id=f"{namespace}-b"), wire.put(word, agent_id=None)]
    assert sorted(wire.ids(query=word, agent_id=None)) == ids
    assert wire.ids(query=word, agent_id="") == ids[2:]
