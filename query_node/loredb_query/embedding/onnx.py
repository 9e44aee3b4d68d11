"""A sentence model run locally by ONNX Runtime, fetched once from the Hugging Face hub."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer

from loredb.vectors import Floats

MODEL_FILE = "onnx/model_quantized.onnx"
TOKENIZER_FILE = "tokenizer.json"
SHA256 = {
    MODEL_FILE: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    TOKENIZER_FILE: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}

PASSAGE_TOKENS = 256
OVERLAP_TOKENS = 32
MAX_PASSAGES = 64


def fetch(repository: str, name: str, downloading: Callable[[], None]) -> Path:
    """The file from the local cache, or from the hub if it is missing or damaged."""
    cached = try_to_load_from_cache(repository, name)
    if isinstance(cached, str) and _is_intact(Path(cached), name):
        return Path(cached)
    downloading()
    path = Path(hf_hub_download(repository, name, force_download=isinstance(cached, str)))
    if not _is_intact(path, name):
        raise ValueError(f"{name} from {repository} does not match its pinned checksum")
    return path


def _is_intact(path: Path, name: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == SHA256[name]


class OnnxModel:
    def __init__(self, repository: str, downloading: Callable[[], None]) -> None:
        tokenizer = Tokenizer.from_file(fetch(repository, TOKENIZER_FILE, downloading))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        weights = fetch(repository, MODEL_FILE, downloading)
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str], max_passages: int = MAX_PASSAGES) -> list[Floats]:
        """For each text, one row for each of its passages."""
        return [np.stack(list(map(self._run, self._passages(t)[:max_passages]))) for t in texts]

    def _passages(self, text: str) -> list[list[int]]:
        opening, *tokens, closing = self._tokenizer.encode(text, encode_special_tokens=True).ids
        room = PASSAGE_TOKENS - 2
        starts = range(0, max(len(tokens) - OVERLAP_TOKENS, 1), room - OVERLAP_TOKENS)
        return [[opening, *tokens[start : start + room], closing] for start in starts]

    def _run(self, token_ids: list[int]) -> Floats:
        # One passage at a time: int8 scaling would make a vector depend on its batch.
        ids = np.array([token_ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        pooled: Floats = self._session.run(None, inputs)[0][0].mean(axis=0)
        return pooled
