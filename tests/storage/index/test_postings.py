"""Counts from a term's list and from its column, against a table of them."""

import numpy as np

from loredb_storage.index.postings import Postings


def test_counts_stay_right_as_a_term_becomes_common_and_goes_on_growing():
    random = np.random.default_rng(5)
    postings = Postings()
    expected = []
    for most in (3, 3, 3, 300, 70_000, 1):  # the column must take ever larger counts
        for count in random.integers(0, most, 900).tolist():
            postings.add(len(expected), {"term": count} if count else {})
            expected.append(count)
        positions = random.permutation(len(expected))
        assert postings.counts("term", positions).tolist() == [expected[at] for at in positions]
