"""Text to terms. One analysis serves stored text and queries, `search` and `recall`.

A word is kept whole, so that `net.py:88` and `retryBudget` are found by their exact spelling,
and also in parts. Scripts written without spaces become overlapping pairs of characters.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import chain

import orjson
import Stemmer

MAX_TERM_BYTES = 64
_MAX_JSON_LINES = 1000  # each is parsed without a pause

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # kana, Han
    "\uac00-\ud7a3"  # Hangul, which joins particles to its words
)
_JOINERS = "-.:/+#"  # the punctuation that may be inside a word
# A run of an unspaced script, or else a word: anything but other ASCII punctuation and spaces.
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^{_UNSPACED}\0- !\"$-*,;-@\[-^`{{-\x7f]+)")
_SIGNED_LETTER = r"(?<![a-z0-9])[a-z](?:\+\+|#)"  # C++, C#, F#, g++
_ENDS_IN_SIGNED_LETTER = re.compile(rf".*{_SIGNED_LETTER}(?=[{_JOINERS}]*$)", re.IGNORECASE)
_PIECE = re.compile(rf"{_SIGNED_LETTER}(?![a-z])|[^{_JOINERS}_]+", re.IGNORECASE)
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")  # in camelCase
_PASSAGE = re.compile(r".{1,1000}[!-~\w]{0,2000}", re.DOTALL)
_ACCENTS = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")


def without_json_escapes(text: str) -> str:
    """Decode the escapes in JSON, where a line break would otherwise join an n to the next word.

    The JSON may be the whole text or some of its lines. Other text, such as a Windows path, stays.
    """
    if "\\" not in text:
        return text
    if _is_json(text):
        return _decoded(text)
    lines = text.split("\n", _MAX_JSON_LINES)
    return "\n".join(_decoded(line) if _is_json(line) else line for line in lines)


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return False
    return True


def _decoded(json_text: str) -> str:
    """Read a JSON text as one string. Quotes and backslashes are in no word, so they may go."""
    for separator in ("\\\\", '\\"', '"', "\n", "\r", "\t"):
        json_text = json_text.replace(separator, " ")
    decoded: str = orjson.loads(f'"{json_text}"')
    return decoded


def passages(text: str) -> list[str]:
    """Cut a text into pieces that each take about a millisecond, between words where possible."""
    return _PASSAGE.findall(text) if len(text) > 1000 else [text]


class Tokenizer:
    """Finds a text's terms, stemming words with the named Snowball algorithm, if any."""

    def __init__(self, stemmer: str) -> None:
        self._stem: Callable[[str], str] = Stemmer.Stemmer(stemmer, 0).stemWord if stemmer else str
        self._cached = lru_cache(maxsize=1 << 16)(self._analyse)

    def terms_of(self, text: str) -> Iterator[str]:
        """Yield the terms of a stored text, each as often as it occurs."""
        chunks = text.split()
        are_short = max(map(len, chunks), default=0) <= MAX_TERM_BYTES  # or they fill the cache
        return chain.from_iterable(map(self._cached if are_short else self._analyse, chunks))

    def query_terms(self, text: str) -> list[str]:
        """List the terms of a query, each once.

        Lone characters of an unspaced run are left out, as they would only add noise to its pairs.
        """
        terms: list[str] = []
        for chunk in text.split():
            if chunk.isascii() and len(chunk) <= MAX_TERM_BYTES:
                terms += self._cached(chunk)
            else:
                terms += self._analyse(chunk, lone_characters=False)
        return list(dict.fromkeys(terms))

    def words_of(self, text: str) -> list[str]:
        """List a text's terms in order, without the parts of its words."""
        words: list[str] = []
        for unspaced, word in _RUN.findall(text if text.isascii() else _fold(text)):
            if word:
                words += map(self._term, _whole_and_parts(word)[:1])
            else:
                words += self._analyse(unspaced, lone_characters=False)
        return words

    def _analyse(self, chunk: str, lone_characters: bool = True) -> tuple[str, ...]:
        """Find the terms in a piece of text that has no spaces."""
        terms: list[str] = []
        for unspaced, word in _RUN.findall(chunk if chunk.isascii() else _fold(chunk)):
            if word:
                terms += map(self._term, _whole_and_parts(word))
                continue
            terms += (unspaced[start : start + 2] for start in range(len(unspaced) - 1))
            if lone_characters or len(unspaced) == 1:
                terms += unspaced
        return tuple(terms)

    def _term(self, word: str) -> str:
        term = word.casefold().encode()[:MAX_TERM_BYTES].decode(errors="ignore")
        return self._stem(term) if term.isascii() and term.isalpha() else term


@cache
def shared_tokenizer(stemmer: str) -> Tokenizer:
    """Return the one tokenizer whose cache of words serves every index and query."""
    return Tokenizer(stemmer)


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


def _whole_and_parts(word: str) -> list[str]:
    """List a word without the punctuation around it, and then its parts of over one byte."""
    word = word.lstrip(_JOINERS)
    signed = _ENDS_IN_SIGNED_LETTER.match(word) if "+" in word or "#" in word else None
    word = signed[0] if signed else word.rstrip(_JOINERS)
    if not word:
        return []
    parts = []
    for piece in _PIECE.findall(word):
        if piece != word:
            parts.append(piece)
        humps = _HUMP.split(piece)
        if len(humps) > 1:
            parts += humps
    return [word, *(part for part in parts if len(part.encode()) > 1)]
