"""Text to terms. One analysis serves stored text and queries, `search` and `recall`.

A word is kept whole, so that `net.py:88` and `retryBudget` are found by their exact spelling,
and also in parts. Scripts written without spaces become overlapping pairs of characters.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

import Stemmer

MAX_TERM_BYTES = 64

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # kana, Han
    "\uac00-\ud7a3"  # Hangul, which joins particles to its words
)
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^{_UNSPACED}\0- !\"$-*,;-@\[-^`{{-\x7f]+)")
_LANGUAGE = r"(?<![a-z0-9])[a-z](?:\+\+|#)"  # C++, C#, F#, g++
_ENDS_IN_LANGUAGE = re.compile(rf".*{_LANGUAGE}(?=[-.:/+#]*$)", re.IGNORECASE)
_PIECE = re.compile(rf"{_LANGUAGE}(?![a-z])|[^-.:/+#_]+", re.IGNORECASE)
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PASSAGE = re.compile(r".{1,1000}[!-~\w]{0,2000}", re.DOTALL)
_ACCENTS = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")

_stem = Stemmer.Stemmer("english", 0).stemWord


def passages(text: str) -> list[str]:
    """A text in pieces that each take about a millisecond, cut between words where possible."""
    return _PASSAGE.findall(text) if len(text) > 1000 else [text]


def terms_of(text: str) -> Iterator[str]:
    chunks = text.split()
    short = max(map(len, chunks), default=0) <= MAX_TERM_BYTES  # or they would fill the cache
    return chain.from_iterable(map(_cached if short else _analyse, chunks))


def query_terms(text: str) -> list[str]:
    """Each term once. Lone characters of an unspaced run would only add noise to its pairs."""
    terms = (
        _cached(c) if c.isascii() and len(c) <= MAX_TERM_BYTES else _analyse(c, False)
        for c in text.split()
    )
    return list(dict.fromkeys(chain.from_iterable(terms)))


def _analyse(chunk: str, lone_characters: bool = True) -> tuple[str, ...]:
    terms: list[str] = []
    for unspaced, word in _RUN.findall(chunk if chunk.isascii() else _fold(chunk)):
        if word:
            terms += _word_terms(word)
            continue
        terms += (unspaced[i : i + 2] for i in range(len(unspaced) - 1))
        if lone_characters or len(unspaced) == 1:
            terms += unspaced
    return tuple(terms)


_cached = lru_cache(maxsize=1 << 16)(_analyse)


def _fold(chunk: str) -> str:
    """Drop accents, turn other scripts' punctuation into spaces, and set symbols apart."""
    # In short pieces, as normalising takes quadratic time on a run of combining marks.
    pieces = (chunk[start : start + 256] for start in range(0, len(chunk), 256))
    plain = (_ACCENTS.sub("", unicodedata.normalize("NFKD", piece)) for piece in pieces)
    return "".join(map(_spaced, "".join(unicodedata.normalize("NFC", each) for each in plain)))


def _spaced(character: str) -> str:
    category = unicodedata.category(character)
    if character.isascii() or category[0] in "LMN":
        return character
    if category == "Cf":  # joiners and soft hyphens sit inside words
        return ""
    return f" {character} " if category == "So" else " "


def _word_terms(word: str) -> list[str]:
    word = word.lstrip("-.:/+#")
    language = _ENDS_IN_LANGUAGE.match(word) if "+" in word or "#" in word else None
    word = language[0] if language else word.rstrip("-.:/+#")
    if not word:
        return []
    parts = []
    for piece in _PIECE.findall(word):
        humps = _HUMP.split(piece)
        parts += [piece] if piece != word else []
        parts += humps if len(humps) > 1 else []
    return [_term(word), *(_term(part) for part in parts if len(part.encode()) > 1)]


def _term(word: str) -> str:
    term = word.casefold().encode()[:MAX_TERM_BYTES].decode(errors="ignore")
    return _stem(term) if term.isascii() and term.isalpha() else term
