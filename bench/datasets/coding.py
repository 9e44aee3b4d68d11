"""The project's model-labelled coding set, and stores of other sizes that are made from it."""

import re
import sysconfig
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bench.datasets.labelled import Store, read

CODING = Path(__file__).with_name("coding.jsonl")
SMALL_STORE_SIZE = 20
LARGE_STORE_SIZE = 20_000
# The weights of relevance are fitted to one half of the questions, and reported on the other.
FITTED = slice(0, None, 2)
HELD_OUT = slice(1, None, 2)
_DOCSTRING_OR_COMMENT = re.compile(r'"""(.*?)"""|((?:^[ \t]*#[^\n]*\n)+)', re.DOTALL | re.MULTILINE)


def coding_store() -> Store:
    """Read the coding set: 100 memories, and prompts with and without an answer among them."""
    (store,) = read(CODING)
    return store


def coding_questions() -> list[str]:
    """List the texts of the coding set's prompts."""
    return [question.text for question in coding_store().questions]


def coding_words() -> list[str]:
    """List the words of the set's memories, for making more that its questions will match."""
    text = " ".join(memory["data"] for memory in coding_store().memories.values())
    return list(dict.fromkeys(text.split()))


def small_stores() -> list[Store]:
    """Deal the coding set into stores of 20.

    Each keeps the questions that it can answer, and those that have no answer at all.
    """
    whole = coding_store()
    labels = list(whole.memories)
    count = len(labels) // SMALL_STORE_SIZE
    stores = []
    for first in range(count):
        memories = {label: whole.memories[label] for label in labels[first::count]}
        questions = [
            question
            for question in whole.questions
            if not question.relevant or question.relevant & memories.keys()
        ]
        stores.append(Store(memories, questions))
    return stores


def large_store(size: int = LARGE_STORE_SIZE) -> Store:
    """Put the coding set among sentences from the comments in Python's standard library."""
    store = coding_store()
    filler = islice(_library_sentences(), size - len(store.memories))
    store.memories |= {f"filler{number}": {"data": text} for number, text in enumerate(filler)}
    if len(store.memories) < size:
        raise SystemExit(f"this Python's library has too little prose for {size} memories")
    return store


def _library_sentences() -> Iterator[str]:
    """Give each sentence of moderate length once, in the same order every time."""
    seen: set[str] = set()
    for passage in _library_passages():
        for sentence in re.split(r"(?<=\.) (?=[A-Z])", passage):
            if 30 <= len(sentence) <= 300 and sentence not in seen:
                seen.add(sentence)
                yield sentence


def _library_passages() -> Iterator[str]:
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py")):
        if {"site-packages", "test"}.isdisjoint(path.relative_to(library).parts):
            source = path.read_text(errors="replace")
            for docstring, comment in _DOCSTRING_OR_COMMENT.findall(source):
                yield " ".join((docstring or comment.replace("#", " ")).split())
