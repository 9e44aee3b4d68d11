"""The embedder: it embeds questions, and works off storage's backlog of texts.

Nothing waits for the model but the vectors themselves. Writes and word search go on without it.
"""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import chain
from math import ceil

from prometheus_client import Gauge

from loredb.internal.storage_pb2 import ClaimTextsRequest, PutVectorsRequest
from loredb.model.access import SYSTEM
from loredb.model.errors import Code, LoreError
from loredb.model.vectors import Floats
from loredb.rpc.interfaces import StorageService
from loredb.runtime.priority import foreground
from loredb.runtime.tasks import RETRY_S, in_background_thread
from loredb_query.config import NO_EMBEDDER, QueryConfig
from loredb_query.models.loader import Loader, in_background
from loredb_query.models.remote import EmbeddingError
from loredb_query.models.space import Embedding, Prober, Space

TEXTS_PER_CLAIM = 64
MAX_TEXT_CHARS = 65_536  # beyond this, a text is found by its words alone
MAX_QUESTION_CHARS = 1000  # half from its start and half from its end
CLAIM_WAIT_MS = 20_000
MAX_THREADS = 4  # for the backlog

log = logging.getLogger(__name__)


class Embedder:
    """The node's embedding model. Its `name` is empty if the server runs without one."""

    def __init__(self, config: QueryConfig, storage: StorageService) -> None:
        self.name = "" if config.embedder == NO_EMBEDDER else config.embedder
        self.loader = Loader("embedding model", self.name, Prober(config).attempt)
        self._storage = storage
        self._question_threads = ThreadPoolExecutor(2, "embed-question")
        _missing_gauge().set_function(lambda: bool(self.name) and not self.loader.model)

    async def embed_question(self, question: str, under_way: asyncio.Event) -> Embedding:
        """Embed a question, or raise an EmbeddingError that says why not.

        `under_way` is set once the model has no more need of the GIL. Work that is to go on beside
        the model must wait for that, or it would only put off the model's start.
        """
        space = await self.loader.soon()
        if space is None:
            raise EmbeddingError(self.loader.status)
        if len(question) > MAX_QUESTION_CHARS:
            half = MAX_QUESTION_CHARS // 2
            question = f"{question[:half]} {question[-half:]}"
        announce = partial(asyncio.get_running_loop().call_soon_threadsafe, under_way.set)
        embed = partial(space.model.embed_question, question, announce)
        if space.model.is_remote:
            vector = await in_background(embed)
        else:
            vector = await asyncio.wrap_future(self._question_threads.submit(embed))
        _check_width(space, vector)
        return Embedding(space, vector)

    async def work(self) -> None:
        """Load the model if need be, and embed one batch of the backlog."""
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
        """Claim texts from storage, waiting a while for some, and give it their vectors."""
        request = ClaimTextsRequest(
            model=space.id, limit=TEXTS_PER_CLAIM, wait_ms=CLAIM_WAIT_MS, max_chars=MAX_TEXT_CHARS
        )
        work = await self._storage.claim_texts(request, SYSTEM)
        if not work.HasField("claim"):
            return
        done = PutVectorsRequest(claim=work.claim, dimensions=space.dimensions)
        for vectors in await _embed_texts(space, work.texts[:]):
            _check_width(space, vectors)
            done.vectors.append(vectors.tobytes())
        await self._storage.put_vectors(done, SYSTEM)


async def _embed_texts(space: Space, texts: list[str]) -> list[Floats]:
    """Embed texts on the cores that requests can spare."""
    if not texts:
        return []
    if space.model.is_remote:
        return await in_background(partial(space.model.embed_texts, texts))
    share = ceil(len(texts) / foreground.spare_cores(MAX_THREADS))
    parts = (texts[start : start + share] for start in range(0, len(texts), share))
    jobs = [in_background_thread(_embed_between_requests, space, part) for part in parts]
    return list(chain.from_iterable(await asyncio.gather(*jobs)))


def _embed_between_requests(space: Space, texts: list[str]) -> list[Floats]:
    vectors = []
    for text in texts:
        foreground.give_way_in_thread()
        vectors += space.model.embed_texts([text])
    return vectors


@cache  # made on first use, so that other roles do not export it
def _missing_gauge() -> Gauge:
    return Gauge("loredb_model_missing", "1 while a configured model is not loaded.")


def _check_width(space: Space, vectors: Floats) -> None:
    if vectors.size and vectors.shape[-1] != space.dimensions:
        raise EmbeddingError("the embedding API's vectors have changed width: restart the server")
