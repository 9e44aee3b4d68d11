"""Models run locally by ONNX Runtime, one thread to a call.

Each text runs alone: int8 scaling would make its result depend on the rest of a batch.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnxruntime
import orjson
from tokenizers import Tokenizer, Truncation

from loredb.model.vectors import Floats
from loredb.runtime.files import decode_text
from loredb.runtime.manifest import sha256_of
from loredb_query.config import QueryConfig
from loredb_query.models.files import TOKENIZER, ModelFiles, NoSuchFileError
from loredb_query.models.pooling import SETTINGS, Pooling

PASSAGE_TOKENS = 256
OVERLAP_TOKENS = 32
MAX_PASSAGES = 64
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")


class _Network:
    """A model's tokenizer and graph."""

    def __init__(self, files: ModelFiles) -> None:
        tokenizer = Tokenizer.from_file(files.find(TOKENIZER))
        tokenizer.padding = tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()
        self.weights = files.weights()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            self.weights[0], options, ["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        if unknown := [name for name in self._inputs if name not in _INPUTS]:
            raise ValueError(f"its graph wants {unknown[0]}, and is given {', '.join(_INPUTS)}")
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = ["sentence_embedding"] if "sentence_embedding" in outputs else outputs[:1]

    def run(self, token_ids: list[int], type_ids: list[int] | None = None) -> Any:
        """Run the graph on one sequence of tokens, and give its output."""
        ids = np.array([token_ids], np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.array([type_ids], np.int64) if type_ids else np.zeros_like(ids),
            "position_ids": np.arange(len(token_ids), dtype=np.int64)[np.newaxis],
        }
        return self._session.run(self._output, {name: given[name] for name in self._inputs})[0][0]


class OnnxEmbedder:
    """A local embedding model. A long text gets a vector for each of its overlapping passages."""

    is_remote = False

    def __init__(self, files: ModelFiles, config: QueryConfig) -> None:
        self._network = _Network(files)
        self._question_prefix = config.embedder_question_prefix
        self._text_prefix = config.embedder_text_prefix
        self._pooling = _pooling_of(files, bool(self._question_prefix or self._text_prefix))
        self._opening, self._closing = self._special_tokens()
        digests = " ".join(map(sha256_of, self._network.weights))
        self.fingerprint = f"{digests} {self._pooling.fingerprint}"

    def embed_question(self, question: str, on_start: Callable[[], object]) -> Floats:
        token_ids = self._question_tokens(question)
        on_start()
        return self._embed(token_ids)

    def embed_questions(self, questions: Sequence[str]) -> Floats:
        return np.stack([self._embed(self._question_tokens(question)) for question in questions])

    def embed_texts(self, texts: Sequence[str]) -> list[Floats]:
        by_text = (self._passages(self._text_prefix, text)[:MAX_PASSAGES] for text in texts)
        return [np.stack(list(map(self._embed, passages))) for passages in by_text]

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        """Find what the tokenizer puts before a text and after it. Either may be nothing."""
        encode = self._network.tokenizer.encode
        whole = encode("a").ids
        bare = encode("a", add_special_tokens=False).ids
        start = whole.index(bare[0])
        return whole[:start], whole[start + len(bare) :]

    def _question_tokens(self, question: str) -> list[int]:
        return self._passages(self._question_prefix, question)[0]

    def _passages(self, prefix: str, text: str) -> list[list[int]]:
        """Cut a text's tokens into passages, each with the prefix and the special tokens."""
        encode = self._network.tokenizer.encode
        opening = [*self._opening, *encode(prefix, add_special_tokens=False).ids]
        tokens = encode(text, add_special_tokens=False, encode_special_tokens=True).ids
        room = PASSAGE_TOKENS - len(opening) - len(self._closing)
        starts = range(0, max(len(tokens) - OVERLAP_TOKENS, 1), room - OVERLAP_TOKENS)
        passages = ([*opening, *tokens[start : start + room], *self._closing] for start in starts)
        return [passage or encode(".").ids for passage in passages]  # no graph takes nothing

    def _embed(self, token_ids: list[int]) -> Floats:
        output: Floats = self._network.run(token_ids).astype(np.float32, copy=False)
        return output if output.ndim == 1 else self._pooling(output)


def _pooling_of(files: ModelFiles, has_prefix: bool) -> Pooling:
    """Read a model's pooling. It is the mean only if the model is known to name none."""
    try:
        return Pooling(orjson.loads(decode_text(files.find(SETTINGS).read_bytes())), has_prefix)
    except NoSuchFileError:
        return Pooling({}, has_prefix)
    except ValueError as error:
        raise ValueError(f"{SETTINGS}: {error}") from None


class CrossEncoder:
    """A local model that reads a question and a text together."""

    def __init__(self, files: ModelFiles) -> None:
        self._network = _Network(files)

    def score(self, question: str, text: str) -> float:
        """Say how well the text answers. Higher is better, on the model's own scale."""
        pair = self._network.tokenizer.encode(
            (question, text), encode_special_tokens=True, truncation=Truncation(PASSAGE_TOKENS)
        )
        return float(np.ravel(self._network.run(pair.ids, pair.type_ids))[-1])
