"""The optional cross-encoder, which reads a question and a memory together."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import Protocol

from loredb_query.models.loader import Loader

MAX_CHARS = 2000


class Scorer(Protocol):
    def score(self, question: str, text: str) -> float: ...


class Reranker:
    def __init__(self, name: str) -> None:
        def load(fetching: Callable[[], None]) -> Scorer:
            from loredb_query.models.files import ModelFiles
            from loredb_query.models.onnx import CrossEncoder

            (model := CrossEncoder(ModelFiles(name, fetching))).score("a test", "of the model")
            return model

        self.loader = Loader("reranker", name, load)
        self._threads = ThreadPoolExecutor(2, "rerank")

    async def work(self) -> None:
        await self.loader.ready()
        await asyncio.Event().wait()  # there is nothing more to do

    async def scores(self, question: str, texts: Sequence[str], until: float) -> list[float]:
        """For as many of the texts, in order, as there is a model and time for."""
        if (model := self.loader.model) is None:
            return []
        scores: list[float] = []

        def score_all() -> None:
            for text in texts:
                if monotonic() >= until:
                    return
                scores.append(model.score(question[:MAX_CHARS], text[:MAX_CHARS]))

        job = asyncio.wrap_future(self._threads.submit(score_all))
        await asyncio.wait([job], timeout=until - monotonic())
        return scores.copy()
