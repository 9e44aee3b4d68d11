"""The embedder: it embeds questions, and works off storage's backlog of texts.

Nothing waits for the model but the vectors themselves. Writes and word search go on without it.
"""

import asyncio
import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from itertools import chain
from time import monotonic
from typing import NamedTuple, Protocol

import numpy as np
from prometheus_client import Gauge

from loredb.model.access import SYSTEM
from loredb.model.errors import Code, LoreError
from loredb.model.vectors import Floats
from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import RETRY_S
from loredb.v1.storage_pb2 import ClaimTextsRequest, PutVectorsRequest
from loredb_query.config import NO_EMBEDDER, QueryConfig
from loredb_query.models.loader import Loader, in_background
from loredb_query.models.probes import QUESTIONS_AND_ANSWERS, STEERING, WORK
from loredb_query.models.remote import PROVIDERS, EmbeddingError, RemoteEmbedder

TEXTS_PER_CLAIM = 64
MAX_TEXT_CHARS = 65_536  # beyond this, a text is found by its words alone
MAX_QUESTION_CHARS = 1000  # half from its start and half from its end
CLAIM_WAIT_MS = 20_000
QUIET_S = 2.0

log = logging.getLogger(__name__)


class Model(Protocol):
    is_remote: bool
    fingerprint: str

    def embed_question(self, question: str) -> Floats: ...

    def embed_questions(self, questions: Sequence[str]) -> Floats:
        """Give a row for each of a few questions, for which nobody is waiting."""

    def embed_texts(self, texts: Sequence[str]) -> list[Floats]:
        """For each text, a row for each of its passages."""


@dataclass(frozen=True)
class Space:
    """A loaded model, and what its vectors are like."""

    model: Model
    id: str  # changes whenever stored vectors would
    dimensions: int
    unrelated: float  # the usual cosine of a question with a text on another subject
    related: float  # and with one that answers it in other words
    steering: Floats
    work: Floats

    def likeness(self, question: Floats) -> Floats:
        """To steering, and to work: the mean cosine with the nearest two prompts of each."""
        question = _unit(question)
        return np.array(
            [np.sort(each @ question)[-2:].mean() for each in (self.steering, self.work)]
        )


class Embedding(NamedTuple):
    """A question's vector, and the space that it is in."""

    space: Space
    vector: Floats


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return scaled


class _Opening:
    """Loading a model and probing it. An attempt that fails leaves what it had got for the next."""

    def __init__(self, config: QueryConfig) -> None:
        self._config = config
        self._model: Model | None = None
        self._questions: Floats | None = None

    def attempt(self, fetching: Callable[[], None]) -> Space:
        if self._model is None or not self._model.is_remote:  # a folder may have been mended
            self._model = _load_model(self._config, fetching)
            self._questions = None
        if self._questions is None:
            self._questions = _unit(self._model.embed_questions(list(QUESTIONS_AND_ANSWERS)))
        return _space_of(self._model, self._questions, self._config)


def _load_model(config: QueryConfig, fetching: Callable[[], None]) -> Model:
    if config.embedder.partition(":")[0] in PROVIDERS:
        fetching()
        return RemoteEmbedder(config)
    # Imported here: a server without a model starts sooner and stays smaller.
    from loredb_query.models.files import ModelFiles
    from loredb_query.models.onnx import OnnxEmbedder

    return OnnxEmbedder(ModelFiles(config.embedder, fetching), config)


def _space_of(model: Model, questions: Floats, config: QueryConfig) -> Space:
    texts = _unit(
        np.concatenate(model.embed_texts([*QUESTIONS_AND_ANSWERS.values(), *STEERING, *WORK]))
    )
    answers, steering, work = np.split(texts, [len(questions), -len(WORK)])
    cosines, paired = questions @ answers.T, np.eye(len(questions), dtype=bool)
    identity = f"{model.fingerprint} {texts.shape[1]} {config.embedder_text_prefix}"
    return Space(
        model,
        id=sha256(identity.encode()).hexdigest()[:16],
        dimensions=texts.shape[1],
        unrelated=float(cosines[~paired].mean()),
        related=float(cosines[paired].mean()),
        steering=steering,
        work=work,
    )


class Embedder:
    def __init__(self, config: QueryConfig, storage: StorageService) -> None:
        self.name = "" if config.embedder == NO_EMBEDDER else config.embedder
        self.loader = Loader("embedding model", self.name, _Opening(config).attempt)
        self._storage = storage
        self._questions = ThreadPoolExecutor(2, "embed-question")
        self._asked_at = 0.0
        _missing_gauge().set_function(lambda: bool(self.name) and not self.loader.model)

    async def embed_question(self, question: str) -> Embedding:
        """Raises EmbeddingError, saying why not."""
        if (space := await self.loader.soon()) is None:
            raise EmbeddingError(self.loader.status)
        self._asked_at, half = monotonic(), MAX_QUESTION_CHARS // 2
        if len(question) > MAX_QUESTION_CHARS:
            question = f"{question[:half]} {question[-half:]}"
        embed = partial(space.model.embed_question, question)
        if space.model.is_remote:
            vector = await in_background(embed)
        else:
            vector = await asyncio.wrap_future(self._questions.submit(embed))
        _check_width(space, vector)
        return Embedding(space, vector)

    async def work(self) -> None:
        """One step of background work."""
        try:
            await self._embed_claim(await self.loader.ready())
        except EmbeddingError as error:
            log.warning("the backlog waits: %s", error)
            await asyncio.sleep(10 * RETRY_S)
        except LoreError as error:
            if error.code not in (Code.UNAVAILABLE, Code.READ_ONLY):
                raise
            await asyncio.sleep(RETRY_S)

    async def _embed_claim(self, space: Space) -> None:
        ask = ClaimTextsRequest(
            model=space.id, limit=TEXTS_PER_CLAIM, wait_ms=CLAIM_WAIT_MS, max_chars=MAX_TEXT_CHARS
        )
        work = await self._storage.claim_texts(ask, SYSTEM)
        if not work.HasField("claim"):
            return
        # While questions come, they get a core to themselves.
        cores = min(os.cpu_count() or 1, 4) - (monotonic() - self._asked_at < QUIET_S)
        texts = work.texts[:]
        share = -(-len(texts) // (1 if space.model.is_remote else max(cores, 1))) or 1
        parts = (texts[start : start + share] for start in range(0, len(texts), share))
        jobs = [in_background(partial(space.model.embed_texts, part)) for part in parts]
        done = PutVectorsRequest(claim=work.claim, dimensions=space.dimensions)
        for vectors in chain.from_iterable(await asyncio.gather(*jobs)):
            _check_width(space, vectors)
            done.vectors.append(vectors.tobytes())
        await self._storage.put_vectors(done, SYSTEM)


@cache  # made on first use, so that other roles do not export it
def _missing_gauge() -> Gauge:
    return Gauge("loredb_model_missing", "1 while a configured model is not loaded.")


def _check_width(space: Space, vectors: Floats) -> None:
    if vectors.size and vectors.shape[-1] != space.dimensions:
        raise EmbeddingError("the embedding API's vectors have changed width: restart the server")
