"""A collection's synonyms, and its words as a query sees them through those.

A query gains no terms. Instead, a text that has a synonym of one of the query's phrases is taken
to hold that phrase's terms. So an idea has one weight, however many names it has, and a text scores
as if it had been written in the query's words.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from loredb.model.language import Language
from loredb.model.vocabulary import is_learned, phrases_of
from loredb.v1.record_pb2 import Memory
from loredb_storage.index.arrays import Mask, view
from loredb_storage.index.postings import COUNT_BITS, COUNT_MASK, Postings
from loredb_storage.index.text import TextIndex
from loredb_storage.index.tokenizer import shared_tokenizer

MAX_PHRASES_OF_QUERY = 32  # the first so many are looked up
MAX_ENTRIES_OF_PHRASE = 4  # the latest so many are used

Phrase = tuple[str, ...]  # its whole words, stemmed, without stop words
PostingList = NDArray[np.int64]


class Wording(NamedTuple):
    """The terms that a query looks for in one index, and the lists in which it finds them."""

    text: TextIndex
    terms: list[str]


class _Entry(NamedTuple):
    phrases: dict[Phrase, list[str]]  # each with its terms: its words, and their parts
    is_learned: bool


class Vocabulary:
    """Every version of a collection's entries, by position. A mask says which of them hold."""

    def __init__(self, language: Language) -> None:
        self._tokenizer = shared_tokenizer(language.stemmer)
        self._stop_words = language.stop_words
        self._entries: dict[int, _Entry] = {}
        self._positions: dict[Phrase, array[int]] = {}  # of the entries that have each phrase
        self._lengths: dict[str, set[int]] = {}  # of the phrases that start with each word

    def add(self, position: int, entry: Memory) -> None:
        """Take in one version of an entry."""
        phrases: dict[Phrase, list[str]] = {}
        for text in map(self._without_stop_words, phrases_of(entry)):
            phrase = tuple(self._tokenizer.words_of(text))
            if phrase and phrase not in phrases:
                phrases[phrase] = self._tokenizer.query_terms(text)
                self._positions.setdefault(phrase, array("q")).append(position)
                self._lengths.setdefault(phrase[0], set()).add(len(phrase))
        self._entries[position] = _Entry(phrases, is_learned(entry))

    def may_bear_on(self, terms: list[str]) -> bool:
        """Say, at almost no cost, whether a query with these terms could hold any phrase."""
        return bool(self._lengths) and not self._lengths.keys().isdisjoint(terms)

    def applied(self, query: str, plain: Wording, current: Mask) -> Wording:
        """Give a query's wording under the entries at the `current` positions."""
        found = {}
        for phrase in self._phrases_in(query):
            if entries := self._standing_with(phrase, current):
                found[phrase] = entries
            if len(found) == MAX_PHRASES_OF_QUERY:
                break
        if not found:
            return plain

        postings = plain.text.postings
        further: dict[str, list[PostingList]] = defaultdict(list)
        covered: set[Phrase] = set()
        repeated: set[str] = set()
        # Of two names for one idea in the query, the longer stays, as its words also match apart.
        for phrase in sorted(found, key=len, reverse=True):
            own_terms = {term for entry in found[phrase] for term in entry.phrases[phrase]}
            if phrase in covered:
                repeated |= own_terms
                continue
            synonyms = {other for entry in found[phrase] for other in entry.phrases} - {phrase}
            covered |= synonyms
            holders = [_holders(postings, synonym) for synonym in synonyms]
            for term in own_terms:
                further[term] += holders
        terms = [term for term in plain.terms if term in further or term not in repeated]

        text = TextIndex()
        text.lengths = plain.text.lengths
        text.postings = _Widened(postings, terms, further)
        return Wording(text, terms)

    def _without_stop_words(self, text: str) -> str:
        """Leave out the stop words, but not one in capitals, which is a name such as US."""
        words = text.split()
        return " ".join(w for w in words if w.isupper() or w.lower() not in self._stop_words)

    def _phrases_in(self, query: str) -> Iterator[Phrase]:
        """Yield once each known phrase among a query's words, or among the parts of one."""
        text = self._without_stop_words(query)
        readings = [self._tokenizer.words_of(text), list(self._tokenizer.terms_of(text))]
        if (in_lower_case := self._without_stop_words(text.lower())) != text.lower():
            readings.append(self._tokenizer.words_of(in_lower_case))  # the capitals may be emphasis
        seen = set()
        for words in readings:
            for start, word in enumerate(words):
                for length in sorted(self._lengths.get(word, ())):
                    phrase = tuple(words[start : start + length])
                    if phrase in self._positions and phrase not in seen:
                        seen.add(phrase)
                        yield phrase

    def _standing_with(self, phrase: Phrase, current: Mask) -> list[_Entry]:
        entries = self._entries_with(phrase, current)
        return [entry for entry in entries if not self._is_overruled(entry, current)]

    def _entries_with(self, phrase: Phrase, current: Mask) -> list[_Entry]:
        positions = view(self._positions[phrase])
        latest = positions[current[positions]][-MAX_ENTRIES_OF_PHRASE:]
        return [self._entries[position] for position in latest.tolist()]

    def _is_overruled(self, entry: _Entry, current: Mask) -> bool:
        """Say whether an entry was learned, and shares a phrase with one that a person set."""
        return entry.is_learned and any(
            not other.is_learned
            for phrase in entry.phrases
            for other in self._entries_with(phrase, current)
        )


class _Widened(Postings):
    """The lists of one query's terms, some of them with further holders."""

    def __init__(
        self, plain: Postings, terms: list[str], further: dict[str, list[PostingList]]
    ) -> None:
        super().__init__()
        self._plain = plain
        self._further = further
        for term in terms:
            if term in further:
                self.lists[term] = _united([_holders(plain, (term,)), *further[term]])
            elif term in plain.lists:
                self.lists[term] = plain.lists[term]

    def counts(self, term: str, positions: NDArray[np.int64]) -> NDArray[np.integer]:
        if term in self._further:
            return super().counts(term, positions)
        return self._plain.counts(term, positions)  # which keeps columns for the common terms


def _holders(postings: Postings, phrase: Phrase) -> PostingList:
    """List the texts that have every word of a phrase, each with the count of its scarcest."""
    if not all(postings.lists.get(word) for word in phrase):
        return np.zeros(0, np.int64)
    rarest, *others = sorted(phrase, key=lambda word: len(postings.lists[word]))
    listed = view(postings.lists[rarest])
    positions = listed >> COUNT_BITS
    counts = listed & COUNT_MASK
    for word in others:
        counts = np.minimum(counts, postings.counts(word, positions))
    holders: PostingList = (positions << COUNT_BITS | counts)[counts > 0]
    return holders


def _united(lists: Sequence[PostingList]) -> "array[int]":
    """Merge lists of postings. A position that is in several keeps its highest count."""
    merged = np.sort(np.concatenate(lists), kind="stable")
    positions = merged >> COUNT_BITS
    is_last = np.ones(len(merged), np.bool_)
    is_last[:-1] = positions[:-1] != positions[1:]
    return array("q", merged[is_last].tobytes())
