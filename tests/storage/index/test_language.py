"""Storage reads text only by the rules that it is given."""

import re
from dataclasses import replace

import pytest

from loredb.internal import storage_pb2 as st
from loredb.model.language import Language
from loredb_query.language.index_rules import ENGLISH

TURN = st.TRAIT_TURN
SPANISH = Language(
    version=2,
    stemmer="spanish",
    speaker_label=re.compile(r"<(\w{1,30})> "),
    name=re.compile(r"\w+"),
    asks=re.compile("¿"),
    tells_time=re.compile(r"\bayer\b"),
)


def converse(store, *texts):
    turns = ({"type": "MEMORY_TYPE_EPISODIC", "session_id": "s", "data": text} for text in texts)
    return store.insert(*turns)


def traits(store, text, speakers=""):
    context = {"speakers": speakers, "index_wait_ms": 10_000}
    found = store.candidates(text=text, limit=10, context=context)
    return [trait for _, trait in sorted(zip(found.ids, found.traits, strict=True))]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (ENGLISH, [TURN + st.TRAIT_ASKS, TURN + st.TRAIT_TELLS_TIME, TURN, TURN]),
        (SPANISH, [TURN, TURN, TURN + st.TRAIT_ASKS, TURN + st.TRAIT_TELLS_TIME]),
        (Language(), [TURN] * 4),
    ],
)
def test_a_turn_has_the_traits_that_the_language_finds(open_store, language, expected):
    store = open_store(language=language)
    converse(store, "taxi?", "taxi yesterday", "¿taxi", "taxi ayer")
    assert traits(store, "taxi") == expected


@pytest.mark.parametrize(("language", "others"), [(ENGLISH, {3, 4, 5}), (SPANISH, {0, 1, 2})])
def test_speakers_are_known_by_the_languages_label(open_store, language, others):
    store = open_store(language=language)
    converse(store, *["Ana: taxi"] * 3, *["<Ana> taxi"] * 3)
    found = traits(store, "taxi", speakers="What did Ana take?")
    assert {place for place, each in enumerate(found) if each & st.TRAIT_OTHER_SPEAKER} == others


@pytest.mark.parametrize(("version", "is_rebuilt"), [(ENGLISH.version, False), (2, True)])
def test_a_checkpoint_serves_only_its_version_of_the_language(open_store, version, is_rebuilt):
    store = open_store(checkpoint_min_rows=1)
    ids = store.insert({"data": "running"})
    assert store.candidates(text="runs", limit=1).ids == ids

    store.config = replace(store.config, language=Language(version=version))  # which stems nothing
    store.reopen()
    assert store.candidates(text="running", limit=1).ids == (ids if is_rebuilt else [])
    assert store.candidates(text="run", limit=1).ids == ([] if is_rebuilt else ids)
