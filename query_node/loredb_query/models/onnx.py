"""Models run locally by ONNX Runtime, one thread to a call.

Each text runs alone: int8 scaling would make its result depend on the rest of a batch.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import onnxruntime
import orjson
from tokenizers import Tokenizer, Truncation

from loredb.manifest import sha256_of
from loredb.vectors import Floats
from loredb_query.config import QueryConfig
from loredb_query.models.files import TOKENIZER, WEIGHTS, ModelFiles

PASSAGE_TOKENS = 256
OVERLAP_TOKENS = 32
MAX_PASSAGES = 64


class _Network:
    def __init__(self, files: ModelFiles) -> None:
        tokenizer = Tokenizer.from_file(files.find(TOKENIZER))
        tokenizer.padding = tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()
        self.weights = files.find(*WEIGHTS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            self.weights, options, ["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = ["sentence_embedding"] if "sentence_embedding" in outputs else outputs[:1]

    def run(self, token_ids: list[int], type_ids: list[int] | None = None) -> Any:
        ids = np.array([token_ids], np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.array([type_ids], np.int64) if type_ids else np.zeros_like(ids),
        }
        return self._session.run(self._output, {name: given[name] for name in self._inputs})[0][0]


class OnnxEmbedder:
    is_remote = False

    def __init__(self, files: ModelFiles, config: QueryConfig) -> None:
        self._network = _Network(files)
        self._question_prefix = config.embedder_question_prefix
        self._text_prefix = config.embedder_text_prefix
        self._first_token_pools = False
        with suppress(FileNotFoundError):
            pooling = orjson.loads(files.find("1_Pooling/config.json").read_bytes())
            self._first_token_pools = bool(pooling.get("pooling_mode_cls_token"))
        self.fingerprint = f"{sha256_of(self._network.weights)} {self._first_token_pools}"

    def embed_question(self, question: str) -> Floats:
        return self._embed(self._passages(self._question_prefix, question)[0])

    def embed_texts(self, texts: Sequence[str]) -> list[Floats]:
        by_text = (self._passages(self._text_prefix, text)[:MAX_PASSAGES] for text in texts)
        return [np.stack(list(map(self._embed, passages))) for passages in by_text]

    def _passages(self, prefix: str, text: str) -> list[list[int]]:
        encode = self._network.tokenizer.encode
        *opening, closing = encode(prefix).ids
        tokens = encode(text, add_special_tokens=False, encode_special_tokens=True).ids
        room = PASSAGE_TOKENS - len(opening) - 1
        starts = range(0, max(len(tokens) - OVERLAP_TOKENS, 1), room - OVERLAP_TOKENS)
        return [[*opening, *tokens[start : start + room], closing] for start in starts]

    def _embed(self, token_ids: list[int]) -> Floats:
        output: Floats = self._network.run(token_ids).astype(np.float32, copy=False)
        if output.ndim == 1:
            return output
        pooled: Floats = output[0] if self._first_token_pools else output.mean(axis=0)
        return pooled


class CrossEncoder:
    def __init__(self, files: ModelFiles) -> None:
        self._network = _Network(files)

    def score(self, question: str, text: str) -> float:
        """Higher is better, on the model's own scale."""
        pair = self._network.tokenizer.encode(
            (question, text), encode_special_tokens=True, truncation=Truncation(PASSAGE_TOKENS)
        )
        return float(np.ravel(self._network.run(pair.ids, pair.type_ids))[-1])
