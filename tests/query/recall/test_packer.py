"""The cost of a text, and the budget."""

import pytest
from hypothesis import given
from hypothesis import strategies as some

from loredb.v1.record_pb2 import Memory
from loredb_query.language.tokens import estimate_tokens
from loredb_query.recall.packer import Packer


@pytest.mark.parametrize(
    ("text", "at_least"),
    [("plain words here", 4), ("x[i]=f(y);", 9), ("我们决定使用数据库", 18), ("3f9a0c7be1", 8)],
)
def test_the_estimate_is_higher_for_code_and_cjk(text, at_least):
    assert estimate_tokens(text) >= at_least


@given(some.lists(some.text(min_size=1, max_size=80), max_size=10), some.integers(0, 200))
def test_packing_never_exceeds_the_budget(texts, budget):
    packer = Packer(budget)
    for text in texts:
        packer.add(Memory(data=text))
    assert sum(map(estimate_tokens, packer.lines)) == packer.tokens <= budget
