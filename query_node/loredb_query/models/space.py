"""An embedding model's space: loading the model, and probing what its vectors are like."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from math import sqrt
from typing import NamedTuple, Protocol

import numpy as np

from loredb.model.vectors import Floats
from loredb_query.config import QueryConfig
from loredb_query.models.probes import QUESTIONS_AND_ANSWERS, STEERING, WORK
from loredb_query.models.remote import PROVIDERS, RemoteEmbedder


class Model(Protocol):
    """An embedding model, local or remote. Its calls block, so they are made in threads."""

    is_remote: bool
    fingerprint: str

    def embed_question(self, question: str, on_start: Callable[[], object]) -> Floats:
        """Give the vector of a question for which someone is waiting.

        It calls `on_start` just before the long step, which releases the GIL.
        """

    def embed_questions(self, questions: Sequence[str]) -> Floats:
        """Give a row for each of a few questions, for which nobody is waiting."""

    def embed_texts(self, texts: Sequence[str]) -> list[Floats]:
        """Give, for each text, a row for each of its passages."""


@dataclass(frozen=True)
class Space:
    """A loaded model, and what its vectors are like."""

    model: Model
    id: str  # changes whenever stored vectors would
    dimensions: int
    unrelated: float  # the usual cosine of a question with a text on another subject
    related: float  # and with one that answers it in other words
    steering: Floats  # the vectors of the prompts in probes.py
    work: Floats

    def likeness(self, question: Floats) -> list[float]:
        """Give a question's mean cosine with the nearest two prompts of steering, and of work."""
        length = sqrt(question.dot(question)) or 1.0
        products = (prompts.dot(question).tolist() for prompts in (self.steering, self.work))
        return [sum(sorted(each)[-2:]) / 2 / length for each in products]


class Embedding(NamedTuple):
    """A question's vector, and the space that it is in."""

    space: Space
    vector: Floats


class Prober:
    """Loads a model and probes it. An attempt that fails leaves what it had got for the next."""

    def __init__(self, config: QueryConfig) -> None:
        self._config = config
        self._model: Model | None = None
        self._questions: Floats | None = None

    def attempt(self, on_network: Callable[[], None]) -> Space:
        """Give the model's space, or raise whatever stood in the way."""
        if self._model is None or not self._model.is_remote:  # a folder may have been mended
            self._model = _load_model(self._config, on_network)
            self._questions = None
        if self._questions is None:
            self._questions = _unit(self._model.embed_questions(list(QUESTIONS_AND_ANSWERS)))
        return _space_of(self._model, self._questions, self._config)


def _load_model(config: QueryConfig, on_network: Callable[[], None]) -> Model:
    if config.embedder.partition(":")[0] in PROVIDERS:
        on_network()
        return RemoteEmbedder(config)
    # Imported here: a server without a model starts sooner and stays smaller.
    from loredb_query.models.files import ModelFiles
    from loredb_query.models.onnx import OnnxEmbedder

    return OnnxEmbedder(ModelFiles(config.embedder, on_network), config)


def _space_of(model: Model, questions: Floats, config: QueryConfig) -> Space:
    probes = [*QUESTIONS_AND_ANSWERS.values(), *STEERING, *WORK]
    vectors = _unit(np.concatenate(model.embed_texts(probes)))
    answers, steering, work = np.split(vectors, [len(questions), -len(WORK)])
    cosines = questions @ answers.T
    is_own_answer = np.eye(len(questions), dtype=bool)
    dimensions = vectors.shape[1]
    identity = f"{model.fingerprint} {dimensions} {config.embedder_text_prefix}"
    return Space(
        model,
        id=sha256(identity.encode()).hexdigest()[:16],
        dimensions=dimensions,
        unrelated=float(cosines[~is_own_answer].mean()),
        related=float(cosines[is_own_answer].mean()),
        steering=steering,
        work=work,
    )


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return scaled
