"""Embedding APIs: OpenAI's and those like it (Ollama among them), and Voyage."""

import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from http.client import HTTPException
from itertools import islice

import numpy as np
import orjson

from loredb.vectors import Floats
from loredb_query.config import QueryConfig
from loredb_query.models.http import OLLAMA, OPENAI, Provider, opener

PROVIDERS = {
    "openai": OPENAI,
    "voyage": Provider("https://api.voyageai.com/v1", "VOYAGE_API_KEY"),
    "ollama": OLLAMA,
}

# Even at three tokens a character, these keep a request within every provider's limits.
PASSAGE_CHARS = 1500
OVERLAP_CHARS = 150
PASSAGES_PER_REQUEST = 24
QUESTION_TIMEOUT_S = 10
TEXT_TIMEOUT_S = 60
ATTEMPTS = 4
MAX_RETRY_WAIT_S = 30
_PASSING = {408, 409, 429, 500, 502, 503, 504}
_BAD_INPUT = {400, 413, 422}


class EmbeddingError(Exception):
    """Says nothing of the text or the key, so it can be logged and shown."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class RemoteEmbedder:
    is_remote = True

    def __init__(self, config: QueryConfig) -> None:
        self._provider, _, self._model = config.embedder.partition(":")
        provider = PROVIDERS[self._provider]
        self._config = config
        self._url = f"{(config.embedder_url or provider.url).rstrip('/')}/embeddings"
        self._headers = {"Content-Type": "application/json"}
        if key := provider.key(config.embedder_key, config.embedder_url):
            self._headers["Authorization"] = f"Bearer {key}"
        self._open = opener().open
        self.fingerprint = config.embedder

    def embed_question(self, question: str) -> Floats:
        text = self._config.embedder_question_prefix + question[:PASSAGE_CHARS]
        vector: Floats = self._post([text], "query", QUESTION_TIMEOUT_S, attempts=1)[0]
        return vector

    def embed_texts(self, texts: Sequence[str]) -> list[Floats]:
        by_text = [self._passages(text) for text in texts]
        passages = [passage for each in by_text for passage in each]
        vectors: list[Floats | None] = []
        for start in range(0, len(passages), PASSAGES_PER_REQUEST):
            vectors += self._embed(passages[start : start + PASSAGES_PER_REQUEST])
        remaining = iter(vectors)
        return [
            np.array([v for v in islice(remaining, len(each)) if v is not None], np.float32)
            for each in by_text
        ]

    def _passages(self, text: str) -> list[str]:
        starts = range(0, max(len(text) - OVERLAP_CHARS, 1), PASSAGE_CHARS - OVERLAP_CHARS)
        pieces = (text[start : start + PASSAGE_CHARS] for start in starts)
        return [self._config.embedder_text_prefix + piece for piece in pieces if piece.strip()]

    def _embed(self, passages: list[str]) -> list[Floats | None]:
        """None for a passage that the API refuses, so that it cannot block the rest for ever."""
        try:
            return list(self._post(passages, "document", TEXT_TIMEOUT_S, ATTEMPTS))
        except EmbeddingError as error:
            if error.status not in _BAD_INPUT:
                raise
        if len(passages) == 1:
            self._post(["test"], "document", TEXT_TIMEOUT_S, ATTEMPTS)  # raises if all are refused
            return [None]
        half = len(passages) // 2
        return self._embed(passages[:half]) + self._embed(passages[half:])

    def _post(self, inputs: list[str], role: str, timeout_s: float, attempts: int) -> Floats:
        body = {"model": self._model, "input": inputs}
        body |= {"input_type": role} if self._provider == "voyage" else {}
        request = urllib.request.Request(self._url, orjson.dumps(body), self._headers)
        for attempt in range(1, attempts + 1):
            wait_s = 0.25 * 2**attempt
            try:
                with self._open(request, timeout=timeout_s) as response:
                    return _vectors_in(response.read(), len(inputs))
            except urllib.error.HTTPError as error:
                failure = EmbeddingError(f"the embedding API answered {error.code}", error.code)
                if error.code not in _PASSING:
                    break
                if (asked := error.headers.get("Retry-After", "")).isdecimal():
                    wait_s = min(int(asked), MAX_RETRY_WAIT_S)
            except (OSError, HTTPException) as error:
                failure = EmbeddingError(f"the embedding API did not answer: {error}")
            if attempt < attempts:
                time.sleep(wait_s)
        raise failure


def _vectors_in(reply: bytes, expected: int) -> Floats:
    try:
        items = sorted(orjson.loads(reply)["data"], key=lambda item: item["index"])
        vectors = np.array([item["embedding"] for item in items], np.float32)
        if (
            vectors.ndim == 2
            and len(vectors) == expected
            and vectors.size
            and np.isfinite(vectors).all()
        ):
            return vectors
    except (ValueError, TypeError, KeyError):
        pass
    raise EmbeddingError("the embedding API's answer does not hold one vector for each text")
