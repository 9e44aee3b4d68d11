"""Which terms a text has."""

import pytest

from loredb_query.language.index_rules import ENGLISH
from loredb_storage.index.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("See Lib/net.py:88, --dry-run", "see lib/net.py:88 lib net py 88 dry-run dri run"),
        ("retryBudget HTTPServer URLs", "retrybudget retri budget httpserver http server url"),
        ("C++, C#; C/C++ counter++ #12", "c++ c# c/c++ c++ counter 12"),
        ("__init__ a_b", "__init__ init a_b"),
        ("Straße ＡＢＣ naïve don’t", "strass abc naiv don t"),
        ("東京タ", "東京 京タ 東 京 タ"),
        ("हिन्दी", "हिन्दी"),
        ("x" * 100 + " ... ", "x" * 64),
    ],
)
def test_terms(text, terms):
    tokenizer = Tokenizer(ENGLISH.stemmer)
    assert list(tokenizer.terms_of(text)) == terms.split()
    assert set(tokenizer.query_terms(text)) <= set(terms.split())
