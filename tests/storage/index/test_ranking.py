"""Every pruned or approximate path, against the exact answer."""

import math
from collections import Counter

import numpy as np
import pytest

from loredb.internal.storage_pb2 import WEIGHTING_SEARCH
from tests.storage.harness import Store

SIZE = 12_000
WIDTH = 24


class Corpus:
    def __init__(self, store):
        self.store = store
        self.random = np.random.default_rng(1)
        self.centres = self.random.normal(size=(60, WIDTH))
        self.vectors = self.near_a_centre(SIZE)
        self.texts = [self.words(self.random.integers(3, 30)) for _ in range(SIZE)]
        self.weights = self.random.choice([0.2, 0.25, 1.0], SIZE, p=[0.6, 0.39, 0.01])
        # "far" is one side of the space, so a filter on it leaves nothing near most questions.
        self.tags = {"most": np.arange(SIZE) % 10 > 0, "few": np.arange(SIZE) % 100 == 0}
        self.tags["far"] = self.vectors[:, 0] > 0
        self.ids = np.array(store.insert(*map(self.record, range(SIZE))))
        self.live = self.random.random(SIZE) > 0.05
        store.write(*({"delete": {"id": memory_id}} for memory_id in self.ids[~self.live].tolist()))
        store.until(lambda: store.stats().indexes.hnsw == SIZE)
        store.reopen()  # so that the tests also cover what a checkpoint holds

    def near_a_centre(self, count):
        vectors = self.random.permutation(np.resize(self.centres, (count, WIDTH)))
        vectors += 0.5 * self.random.normal(size=vectors.shape)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def words(self, count):
        return [f"w{number % 3000}" for number in self.random.zipf(1.3, count)]

    def record(self, n):
        return {
            "data": " ".join(self.texts[n]),
            "importance": self.weights[n],
            "tags": [tag for tag, held in self.tags.items() if held[n]],
            "embeddings": [{"values": self.vectors[n]}],
        }

    def best(self, scores, tag, weighted, limit=10):
        scores = np.where(self.live & self.tags.get(tag, True), scores, -np.inf)
        if weighted:
            scores *= self.weights
        order = np.lexsort((self.ids, -scores.round(9)))[:limit]
        return self.ids[order[scores[order] > -np.inf]].tolist()

    def ask(self, tag, weighted, **fields):
        weighting = WEIGHTING_SEARCH if weighted else 0
        where = {"tags": [tag] if tag else []}
        return self.store.candidates(filter=where, weighting=weighting, limit=10, **fields)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("corpus"), embedding_dim=WIDTH, ann_threshold=1000)
    yield Corpus(store)
    store.close()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("tag", [None, "most", "few", "far"])
def test_vector_search_finds_the_true_nearest(corpus, tag, weighted):
    found = 0
    for query in corpus.near_a_centre(100):
        ids = corpus.ask(tag, weighted, vector={"values": query}).ids
        assert len(ids) == 10
        found += len(set(ids) & set(corpus.best(corpus.vectors @ query, tag, weighted)))
    assert found >= (1000 if tag == "few" else 990)


def test_a_wide_search_uses_the_graph_and_a_narrow_one_does_not(corpus):
    for tag, plan in ((None, "hnsw"), ("few", "exact")):
        before = Counter(dict(corpus.store.stats().metrics.vector_plans))
        corpus.ask(tag, weighted=False, vector={"values": corpus.centres[0]})
        assert Counter(dict(corpus.store.stats().metrics.vector_plans)) - before == {plan: 1}
    assert corpus.store.stats().indexes.hnsw == SIZE


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("tag", [None, "few"])
def test_pruned_bm25_equals_scoring_everything(corpus, tag, weighted):
    counts = [Counter(text) for text in corpus.texts]
    lengths = np.array([len(text) for text in corpus.texts])
    norms = 1.2 * (0.25 + 0.75 * lengths / lengths[corpus.live].mean())
    for size in [1, 2, 3, 6, 6, 6, 12, 40] * 3:
        query = corpus.words(size)
        scores = np.zeros(SIZE)
        for word in set(query):
            tf = np.array([count.get(word, 0) for count in counts])
            df = np.count_nonzero(tf[corpus.live])
            documents = corpus.live.sum()
            scores += math.log(1 + (documents - df + 0.5) / (df + 0.5)) * 2.2 * tf / (tf + norms)
        found = corpus.ask(tag, weighted, text=" ".join(query))
        expected = corpus.best(np.where(scores > 0, scores, -np.inf), tag, weighted)
        assert set(found.ids) == set(expected)
        assert list(found.bm25) == pytest.approx([scores[i - corpus.ids[0]] for i in found.ids])


def test_the_graph_and_the_unlinked_tail_are_searched_together(open_store):
    store = open_store(embedding_dim=8, ann_threshold=100, ann_ef_search=10)
    vectors = np.random.default_rng(2).normal(size=(3000, 2, 8))
    records = [{"embeddings": [{"values": vector} for vector in pair]} for pair in vectors]
    ids = store.insert(*records[:-1])
    store.until(lambda: store.stats().indexes.hnsw == 5998)
    ids += store.insert(records[-1])
    for n in (2999, 0, 1500):
        found = store.candidates(vector={"values": vectors[n, 1]}, limit=5)
        assert (found.ids[0], len(set(found.ids))) == (ids[n], 5)
    assert dict(store.stats().metrics.vector_plans) == {"hnsw": 3}
