"""Choosing the texts that most resemble another, so that the judge need read only a few."""

import math
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np

from loredb.model.vectors import Floats
from loredb_query.config import DEFAULT_EMBEDDER, QueryConfig
from loredb_query.models.files import ModelFiles
from loredb_query.models.onnx import OnnxEmbedder

PASSAGE_CHARS = 450
STEM_CHARS = 6
_GAP = " […] "


class Similarity:
    """Ranks by MiniLM's cosine plus the overlap of words. Vectors are kept in a file."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(path, timeout=60, isolation_level=None)
        self._database.execute("pragma synchronous = off")
        self._database.execute("create table if not exists vectors (digest primary key, vector)")
        self._vectors: dict[str, Floats] = {}

    def nearest(
        self, query: str, texts: Iterable[str], count: int, shortlist: int | None = None
    ) -> list[str]:
        """Give the most similar texts. A `shortlist` embeds only so many, chosen by their words."""
        distinct = list(dict.fromkeys(texts))
        if len(distinct) <= count:
            return distinct
        overlaps = _overlaps(query, distinct)
        considered = sorted(distinct, key=lambda text: -overlaps[text])[:shortlist]
        wanted = self._vector(query)
        scores = {text: overlaps[text] + float(self._vector(text) @ wanted) for text in considered}
        return sorted(considered, key=lambda text: -scores[text])[:count]

    def excerpt(self, query: str, text: str, max_chars: int) -> str:
        """Give a text whole if it fits, and otherwise its passages that are most like the query."""
        if len(text) <= max_chars:
            return text
        parts = passages(text)
        count = max_chars // (PASSAGE_CHARS + len(_GAP))
        chosen = self.nearest(query, parts, count, shortlist=4 * count)
        return _GAP.join(sorted(chosen, key=parts.index))

    @cached_property
    def _model(self) -> OnnxEmbedder:
        return OnnxEmbedder(ModelFiles(DEFAULT_EMBEDDER, lambda: None), QueryConfig())

    def _vector(self, text: str) -> Floats:
        if text not in self._vectors:
            self._vectors[text] = np.frombuffer(self._vector_bytes(text), np.float32)
        return self._vectors[text]

    def _vector_bytes(self, text: str) -> bytes:
        digest = sha256(text.encode(errors="replace")).digest()
        rows = self._database.execute("select vector from vectors where digest = ?", [digest])
        if row := rows.fetchone():
            return bytes(row[0])
        vector = self._model.embed_questions([text])[0]
        unit: bytes = (vector / np.linalg.norm(vector)).astype(np.float32).tobytes()
        self._database.execute("insert or ignore into vectors values (?, ?)", [digest, unit])
        return unit


def passages(text: str) -> list[str]:
    """Split a text into passages of PASSAGE_CHARS at most, at sentences' ends where it can."""
    parts = []
    rest = " ".join(text.split())
    while len(rest) > PASSAGE_CHARS:
        sentence_end = rest.rfind(". ", PASSAGE_CHARS // 2, PASSAGE_CHARS) + 1  # 0 if there is none
        word_end = rest.rfind(" ", 0, PASSAGE_CHARS) + 1
        end = sentence_end or word_end or PASSAGE_CHARS
        parts.append(rest[:end].strip())
        rest = rest[end:].strip()
    return [*parts, rest]


def _overlaps(query: str, texts: list[str]) -> dict[str, float]:
    """Give the share of the query's words that each text has. A rare word counts for more."""
    wanted = _words(query)
    shared = {text: wanted & _words(text) for text in texts}
    holders = Counter(word for words in shared.values() for word in words)
    weights = {word: math.log(1 + len(texts) / (1 + holders[word])) for word in wanted}
    # fsum does not depend on the order of a set, so the same texts are chosen every time.
    total = math.fsum(weights.values()) or 1.0
    return {text: math.fsum(weights[word] for word in shared[text]) / total for text in texts}


@cache
def _words(text: str) -> frozenset[str]:
    return frozenset(word[:STEM_CHARS] for word in re.findall(r"[^\W_]+", text.lower()))
