"""The width of a graph's search: that it follows the size and the data, and holds its recall."""

import numpy as np
import pytest

from loredb_storage.index.vectors import unit
from loredb_storage.index.width import KEPT_PROBES, WIDTHS, Probes, probed_slots

SIZE = 6000


def vectors_of_rank(rank, count):
    """Draw vectors that spread in so many directions. The more, the harder they are to search."""
    random = np.random.default_rng(3)
    return unit((random.normal(size=(count, rank)) @ random.normal(size=(rank, 48))).astype("f"))


@pytest.mark.parametrize(("rank", "is_widened"), [(4, False), (24, True)])
def test_the_default_holds_its_recall_on_easy_and_hard_data(open_store, rank, is_widened):
    store = open_store(embedding_dim=48, ann_threshold=100)
    stored, questions = np.split(vectors_of_rank(rank, SIZE + 200), [SIZE])
    ids = np.array(store.insert(*({"embeddings": [{"values": each}]} for each in stored.tolist())))
    store.until(lambda: store.stats().indexes.hnsw == SIZE)
    store.reopen()  # what the probes found is in the checkpoint

    found = 0
    for question in questions:
        nearest = ids[np.argsort(-stored @ question)[:10]]
        found += len(
            set(store.candidates(vector={"values": question}, limit=10).ids) & set(nearest)
        )
    assert found >= 0.99 * 10 * len(questions)
    assert dict(store.stats().metrics.vector_plans) == {"hnsw": len(questions)}
    (index,) = store.node._pool.loaded.values()
    assert (index.caller_vectors.graph.probes.width(SIZE) > WIDTHS[0]) == is_widened


def probes_that_miss(misses):
    probes = Probes()
    for _ in range(KEPT_PROBES):
        probes.add([misses] * len(WIDTHS))
    return probes


def test_the_width_grows_with_the_size_and_has_a_bound():
    sizes = (10_000, 100_000, 1_000_000, 10_000_000)
    assert [probes_that_miss(0).width(size) for size in sizes] == [32, 32, 64, 127]
    assert [Probes().width(size) for size in sizes] == [64, 64, 128, 254]
    assert [probes_that_miss(9).width(size) for size in sizes] == [128, 128, 256, 384]


def test_old_probes_are_forgotten():
    probes = probes_that_miss(9)
    for _ in range(KEPT_PROBES):
        probes.add([0] * len(WIDTHS))
    assert probes.width(SIZE) == WIDTHS[0]


@pytest.mark.parametrize("batch", [1, 7, 512])
def test_the_same_slots_probe_however_they_are_batched(batch):
    total = 50_176
    slots = [s for first in range(0, total, batch) for s in probed_slots(first, batch, total)]
    assert slots == list(probed_slots(0, total, total))
    assert KEPT_PROBES <= len(slots) < 2 * KEPT_PROBES
