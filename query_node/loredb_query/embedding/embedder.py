"""The model's life: loading it in the background, embedding questions, working off the backlog.

Nothing waits for the model but the vectors themselves. Writes and word search go on without it.
"""

import asyncio
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from loredb.access import SYSTEM
from loredb.errors import Code, LoreError
from loredb.interfaces import StorageService
from loredb.tasks import RETRY_S
from loredb.v1.storage_pb2 import ClaimTextsRequest, PutVectorsRequest
from loredb.vectors import Floats
from loredb_query.config import NO_EMBEDDER

TEXTS_PER_CLAIM = 32
MAX_TEXT_CHARS = 65_536  # beyond this, a text is found by its words alone
MAX_QUESTION_CHARS = 2048
CLAIM_WAIT_MS = 20_000
MAX_LOAD_RETRY_S = 300

READY = "ready"
LOADING = "the embedding model is loading"
DOWNLOADING = "the embedding model is being downloaded"

log = logging.getLogger(__name__)


class Model(Protocol):
    def embed(self, texts: Sequence[str], max_passages: int = ...) -> list[Floats]: ...


class Embedder:
    def __init__(self, name: str, storage: StorageService) -> None:
        self.name = "" if name == NO_EMBEDDER else name
        self.status = LOADING if self.name else "this server runs without an embedding model"
        self._storage = storage
        self._model: Model | None = None
        self._dimensions = 0
        self._retry_s = 5
        # Apart, so that a question never queues behind the backlog.
        self._questions = ThreadPoolExecutor(2, "embed-question")
        self._backlog = ThreadPoolExecutor(1, "embed-backlog")

    async def embed_question(self, question: str) -> Floats | None:
        """None while there is no model; `status` says why."""
        while self.status == LOADING:  # from disk, which takes a moment and no more
            await asyncio.sleep(0.01)
        if self._model is None:
            return None
        job = self._questions.submit(self._model.embed, [question[:MAX_QUESTION_CHARS]], 1)
        vector: Floats = (await asyncio.wrap_future(job))[0][0]
        return vector

    async def work(self) -> None:
        """One step of background work."""
        if self._model is None:
            await self._load()
            return
        try:
            await self._embed_claim(self._model)
        except LoreError as error:
            if error.code not in (Code.UNAVAILABLE, Code.READ_ONLY):
                raise
            await asyncio.sleep(RETRY_S)

    async def _embed_claim(self, model: Model) -> None:
        ask = ClaimTextsRequest(
            model=self.name, limit=TEXTS_PER_CLAIM, wait_ms=CLAIM_WAIT_MS, max_chars=MAX_TEXT_CHARS
        )
        work = await self._storage.claim_texts(ask, SYSTEM)
        if work.HasField("claim"):
            vectors = await asyncio.wrap_future(self._backlog.submit(model.embed, work.texts))
            done = PutVectorsRequest(claim=work.claim, vectors=[v.tobytes() for v in vectors])
            done.dimensions = self._dimensions
            await self._storage.put_vectors(done, SYSTEM)

    async def _load(self) -> None:
        loaded: Future[Model] = Future()

        def downloading() -> None:
            self.status = DOWNLOADING

        def load() -> None:
            try:
                # Imported here: a server without a model starts sooner and stays smaller.
                from loredb_query.embedding.onnx import OnnxModel

                model = OnnxModel(self.name, downloading)
                self._dimensions = model.embed(["width"])[0].shape[1]
                loaded.set_result(model)
            except Exception as error:
                loaded.set_exception(error)

        loaded.set_running_or_notify_cancel()
        # A daemon, so that a hanging download cannot hold up shutdown.
        threading.Thread(target=load, name="load-model", daemon=True).start()
        try:
            self._model, self.status = await asyncio.wrap_future(loaded), READY
            log.info("the embedding model %s is ready", self.name)
        except Exception as error:
            self.status = "the embedding model could not be loaded; the server's log says why"
            log.warning("recall works by words until %s loads: %s", self.name, error)
            await asyncio.sleep(self._retry_s)
            self._retry_s = min(2 * self._retry_s, MAX_LOAD_RETRY_S)
