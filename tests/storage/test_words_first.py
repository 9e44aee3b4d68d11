"""Ranking by words ahead of a recall's search, and handing that ranking back."""

from loredb.model.access import Caller, Grant

ANN = Caller("ann", grants=(Grant("*", writable=True),))
BOB = Caller("bob", grants=(Grant("*", writable=True),))


def search(store, **context):
    context |= {"namespaces": ["a", "b"], "index_wait_ms": 60_000}
    return store.candidates(BOB, text="red fox", limit=3, context=context)


def test_the_answer_is_the_same_as_from_one_call(open_store):
    store = open_store()
    texts = ("red", "red fox", "a fox at dusk", "hen", "red red fox", "red hen")
    ids = store.insert(*({"data": text, "namespace": name} for text in texts for name in "ab"))
    store.write({"relate": {"from_id": ids[2], "to_id": ids[0]}})  # its latest row has no content
    early = search(store, words_only=True)
    assert (len(early.best_by_words.locators), len(early.ids)) == (6, 0)
    in_two = search(store, best_by_words=early.best_by_words)
    assert str(in_two) == str(search(store))


def test_what_has_gone_or_been_hidden_meanwhile_is_left_out(open_store):
    store = open_store()
    insert = {"insert": {"type": 3, "data": "red fox", "namespace": "a"}}
    kept, deleted, hidden = (each.id for each in store.write(*[insert] * 3, caller=ANN).records)
    early = search(store, words_only=True)
    store.write(
        {"delete": {"id": deleted}}, {"update": {"id": hidden, "visibility": 2}}, caller=ANN
    )
    assert search(store, best_by_words=early.best_by_words).ids == [kept]
