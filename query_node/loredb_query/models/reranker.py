"""The optional cross-encoder, which reads a question and a memory together."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import monotonic
from typing import Protocol

from loredb_query.models.loader import Loader

MAX_CHARS = 2000


class Scorer(Protocol):
    """A cross-encoder, as far as it can be named without importing ONNX Runtime."""

    def score(self, question: str, text: str) -> float: ...


def _load(name: str, on_network: Callable[[], None]) -> Scorer:
    # Imported here: a server without a model starts sooner and stays smaller.
    from loredb_query.models.files import ModelFiles
    from loredb_query.models.onnx import CrossEncoder

    model = CrossEncoder(ModelFiles(name, on_network))
    model.score("a test", "of the model")  # so that one that cannot run counts as not loaded
    return model


class Reranker:
    """The node's cross-encoder, with the threads that it runs in."""

    def __init__(self, name: str) -> None:
        self.loader = Loader("reranker", name, partial(_load, name))
        self._threads = ThreadPoolExecutor(2, "rerank")

    async def work(self) -> None:
        """Load the model."""
        await self.loader.ready()
        await asyncio.Event().wait()  # there is nothing more to do

    async def scores(self, question: str, texts: Sequence[str], until: float) -> list[float]:
        """Score as many of the texts, in order, as there is a model and time for.

        `until` is by the monotonic clock.
        """
        model = self.loader.model
        if model is None:
            return []
        scores: list[float] = []

        def score_all() -> None:
            for text in texts:
                if monotonic() >= until:
                    return
                scores.append(model.score(question[:MAX_CHARS], text[:MAX_CHARS]))

        job = asyncio.wrap_future(self._threads.submit(score_all))
        await asyncio.wait([job], timeout=until - monotonic())
        return scores.copy()  # the thread may still add one
