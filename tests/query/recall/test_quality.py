"""The model-labelled coding set as a gate. The floors sit just under what docs/recall.md shows."""

import json

import pytest

from bench.datasets import labelled
from bench.datasets.coding import coding_store
from bench.quality.measure import RECIPES, firing, load, ranking
from loredb_client import Client
from loredb_query.config import DEFAULT_EMBEDDER


def test_recall_does_not_regress(launch, embedded):
    embedded(server := launch(embedder=DEFAULT_EMBEDDER))
    (coding,) = load(Client(port=server.port), [coding_store()])
    ours = ranking([coding])
    assert (ours["R@10"] >= 0.91, ours["MRR"] >= 0.67) == (True, True), ours
    assert ours["MRR"] > ranking([coding], **RECIPES["BM25 alone"])["MRR"]
    fired = firing(coding, coding.store.questions)
    assert min(fired["question"], fired["task"]) >= 0.75, fired
    assert (fired["everyday"] <= 0.04, fired["off_topic"] <= 0.2) == (True, True), fired


def test_longmemeval_is_read(tmp_path):
    turns = [{"role": "user", "content": "I adopted a cat", "has_answer": True}]
    sample = {"question_id": "q", "question": "My pet?", "question_date": "2023/05/30 (Tue) 23:40"}
    sample |= {"haystack_session_ids": ["s"], "haystack_dates": ["2023/05/20 (Sat) 02:21"]}
    (path := tmp_path / "set.json").write_text(
        json.dumps([sample | {"haystack_sessions": [turns]}])
    )
    (store,) = labelled.read(path)
    assert store.questions == [labelled.Question("My pet?", {"s:0"}, asked_at=1685490000000)]
    assert store.memories["s:0"]["data"] == "user: I adopted a cat"


def test_a_bad_line_of_a_labelled_set_is_named(tmp_path):
    (path := tmp_path / "set.jsonl").write_text('{"id":1,"data":"x"}\n\n{"query":"q"}')
    with pytest.raises(ValueError, match="line 3 has no 'relevant'"):
        labelled.read(path)
