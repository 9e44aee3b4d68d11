"""Embedding APIs: OpenAI's and those like it (Ollama among them), and Voyage."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import chain

import numpy as np
import orjson

from loredb.model.vectors import Floats
from loredb_query.config import QueryConfig
from loredb_query.models.http import OLLAMA, OPENAI, Api, ApiError, Provider, Retry, bearer

PROVIDERS = {
    "openai": OPENAI,
    "voyage": Provider("https://api.voyageai.com/v1", "VOYAGE_API_KEY"),
    "ollama": OLLAMA,
}

PASSAGE_CHARS = 1500
OVERLAP_CHARS = 150
# Even at three tokens a character, this keeps a request within every provider's limits.
CHARS_PER_REQUEST = 36_000
# Servers that imitate OpenAI take few at once. Voyage takes many, and may allow few requests.
PASSAGES_PER_REQUEST = {"openai": 24, "ollama": 24, "voyage": 128}
QUESTION_TIMEOUT_S = 10
TEXT_TIMEOUT_S = 90
_BAD_INPUT = {400, 413, 422}


class EmbeddingError(Exception):
    """No vector could be had. This says nothing of the text or the key, so it can be shown."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class RemoteEmbedder:
    """An embedding model behind an API. A long text gets a vector for each of its passages."""

    is_remote = True

    def __init__(self, config: QueryConfig) -> None:
        self._provider, _, self._model = config.embedder.partition(":")
        self._config = config
        self.fingerprint = config.embedder
        provider = PROVIDERS[self._provider]
        key = provider.key(config.embedder_key, config.embedder_url)
        try:
            self._api = Api(config.embedder_url or provider.url, "embeddings", bearer(key))
        except ApiError as error:
            raise EmbeddingError(f"the embedding API {error}") from None
        # What the last `embed_texts` had got when it failed, by each passage's digest. Without
        # it, a call that needs more requests than a rate limit allows at once could never finish.
        self._unfinished: dict[bytes, Floats | None] = {}

    def embed_question(self, question: str, on_start: Callable[[], object]) -> Floats:
        on_start()
        vector: Floats = self._post_questions([question], QUESTION_TIMEOUT_S, Retry.NEVER)[0]
        return vector

    def embed_questions(self, questions: Sequence[str]) -> Floats:
        return self._post_questions(questions, TEXT_TIMEOUT_S, Retry.IF_IT_MAY_PASS)

    def embed_texts(self, texts: Sequence[str]) -> list[Floats]:
        by_text = [self._passages(text) for text in texts]
        digests = {each: sha256(each.encode()).digest() for each in chain.from_iterable(by_text)}
        still_wanted = self._unfinished.keys() & digests.values()
        vectors = {digest: self._unfinished[digest] for digest in still_wanted}
        self._unfinished = vectors
        missing = [passage for passage, digest in digests.items() if digest not in vectors]
        for batch in self._batches(missing):
            for passage, vector in self._embed(batch):
                vectors[digests[passage]] = vector
        self._unfinished = {}

        results = []
        for passages in by_text:
            rows = [vectors[digests[passage]] for passage in passages]
            results.append(np.array([row for row in rows if row is not None], np.float32))
        return results

    def _passages(self, text: str) -> list[str]:
        starts = range(0, max(len(text) - OVERLAP_CHARS, 1), PASSAGE_CHARS - OVERLAP_CHARS)
        pieces = (text[start : start + PASSAGE_CHARS] for start in starts)
        return [self._config.embedder_text_prefix + piece for piece in pieces if piece.strip()]

    def _batches(self, passages: Sequence[str]) -> Iterator[list[str]]:
        """Group passages into requests that keep within the provider's limits."""
        batch: list[str] = []
        for passage in passages:
            is_full = len(batch) == PASSAGES_PER_REQUEST[self._provider]
            if is_full or (batch and sum(map(len, batch)) + len(passage) > CHARS_PER_REQUEST):
                yield batch
                batch = []
            batch.append(passage)
        if batch:
            yield batch

    def _embed(self, passages: list[str]) -> Iterator[tuple[str, Floats | None]]:
        """Give each passage's vector. One that the API refuses has None, and blocks no other."""
        try:
            yield from zip(passages, self._post_texts(passages), strict=True)
        except EmbeddingError as error:
            if error.status not in _BAD_INPUT:
                raise
            if len(passages) == 1:
                self._post_texts(["test"])  # this raises if everything is refused
                yield passages[0], None
            else:
                half = len(passages) // 2
                yield from self._embed(passages[:half])
                yield from self._embed(passages[half:])

    def _post_questions(self, questions: Sequence[str], within_s: float, retry: Retry) -> Floats:
        prefix = self._config.embedder_question_prefix
        inputs = [prefix + question[:PASSAGE_CHARS] for question in questions]
        return self._post(inputs, "query", within_s, retry)

    def _post_texts(self, passages: list[str]) -> Floats:
        return self._post(passages, "document", TEXT_TIMEOUT_S, Retry.IF_IT_MAY_PASS)

    def _post(self, inputs: list[str], role: str, within_s: float, retry: Retry) -> Floats:
        body = {"model": self._model, "input": inputs}
        if self._provider == "voyage":
            body["input_type"] = role
        try:
            return _vectors_in(self._api.post(body, within_s, retry), len(inputs))
        except ApiError as error:
            raise EmbeddingError(f"the embedding API {error}", error.status) from None


def _vectors_in(reply: bytes, expected: int) -> Floats:
    with suppress(ValueError, TypeError, KeyError):
        items = sorted(orjson.loads(reply)["data"], key=lambda item: item["index"])
        vectors = np.array([item["embedding"] for item in items], np.float32)
        has_shape = vectors.ndim == 2 and len(vectors) == expected and vectors.size > 0
        if has_shape and np.isfinite(vectors).all():
            return vectors
    raise EmbeddingError("the embedding API's answer does not hold one vector for each text")
