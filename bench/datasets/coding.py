"""Stores of several sizes, made from the coding set, for measuring when `recall` stays silent."""

import re
import sysconfig
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bench.datasets.labelled import Store, read

CODING = Path(__file__).with_name("coding.jsonl")
SMALL = 20
_PROSE = re.compile(r'"""(.*?)"""|((?:^[ \t]*#[^\n]*\n)+)', re.DOTALL | re.MULTILINE)


def coding_store() -> Store:
    return read(CODING)[0]


def coding_words() -> list[str]:
    """For making any number of memories that share words with the coding set's questions."""
    texts = (each["data"] for each in coding_store().memories.values())
    return list(dict.fromkeys(" ".join(texts).split()))


def small_stores() -> list[Store]:
    """The coding set dealt into stores of 20. Each keeps the questions that it can answer."""
    whole = coding_store()
    labels, stores = list(whole.memories), []
    for first in range(count := len(labels) // SMALL):
        memories = {label: whole.memories[label] for label in labels[first::count]}
        fitting = [q for q in whole.questions if not q.relevant or q.relevant & memories.keys()]
        stores.append(Store(memories, fitting))
    return stores


def large_store(size: int) -> Store:
    """The coding set among sentences from the comments in Python's standard library."""
    store = coding_store()
    filler = islice(_library_sentences(), size - len(store.memories))
    store.memories |= {f"filler{n}": {"data": text} for n, text in enumerate(filler)}
    if len(store.memories) < size:
        raise SystemExit(f"this Python's library has too little prose for {size} memories")
    return store


def _library_sentences() -> Iterator[str]:
    seen: set[str] = set()
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py")):
        if {"site-packages", "test"}.isdisjoint(path.relative_to(library).parts):
            for docstring, comment in _PROSE.findall(path.read_text(errors="replace")):
                text = " ".join((docstring or comment.replace("#", " ")).split())
                for sentence in re.split(r"(?<=\.) (?=[A-Z])", text):
                    if 30 <= len(sentence) <= 300 and sentence not in seen:
                        seen.add(sentence)
                        yield sentence
