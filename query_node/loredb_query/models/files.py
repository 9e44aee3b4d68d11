"""A model's files: from a folder, or fetched once from a Hugging Face repository."""

from collections.abc import Callable
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from loredb.manifest import sha256_of
from loredb_query.config import DEFAULT_EMBEDDER

WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
PINNED_SHA256 = {
    DEFAULT_EMBEDDER: {
        WEIGHTS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    }
}


class ModelFiles:
    def __init__(self, source: str, downloading: Callable[[], None]) -> None:
        self._source = source
        self._downloading = downloading
        self._pinned = PINNED_SHA256.get(source)
        folder = Path(source).expanduser()
        self._folder = folder if folder.is_dir() and not self._pinned else None

    def find(self, *names: str) -> Path:
        """The first of these files that the model has. One on this machine needs no network."""
        names = tuple(name for name in names if not self._pinned or name in self._pinned)
        for name in names:
            local = (
                self._folder / name if self._folder else try_to_load_from_cache(self._source, name)
            )
            if (
                isinstance(local, str | Path)
                and Path(local).is_file()
                and self._is_intact(name, Path(local))
            ):
                return Path(local)
        cause = "no such file"
        for name in () if self._folder else names:
            self._downloading()
            try:
                path = Path(hf_hub_download(self._source, name))
                if not self._is_intact(name, path):
                    path = Path(hf_hub_download(self._source, name, force_download=True))
            except Exception as error:  # the hub's client has no one base class
                cause = str(error)
                continue
            if self._is_intact(name, path):
                return path
            cause = "the download does not match its pinned checksum"
        raise FileNotFoundError(f"cannot get {' or '.join(names)} from {self._source}: {cause}")

    def _is_intact(self, name: str, path: Path) -> bool:
        return not self._pinned or sha256_of(path) == self._pinned[name]


if __name__ == "__main__":  # fetches the default model, for a machine that will have no network
    for name in PINNED_SHA256[DEFAULT_EMBEDDER]:
        print(ModelFiles(DEFAULT_EMBEDDER, lambda: None).find(name))
