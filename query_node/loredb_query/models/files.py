"""A model's files: from a folder, or fetched once from a Hugging Face repository."""

import mmap
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import RemoteEntryNotFoundError

from loredb.runtime.manifest import sha256_of
from loredb_query.config import DEFAULT_EMBEDDER

WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
PINNED_SHA256 = {
    DEFAULT_EMBEDDER: {
        WEIGHTS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    }
}
# How a graph names a file of tensors, in protobuf: the key "location", then its value's length.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")


class NoSuchFileError(FileNotFoundError):
    """The model is known to lack a file. Any other FileNotFoundError may pass."""


class ModelFiles:
    """Finds one model's files. `on_network` is called before anything is downloaded."""

    def __init__(self, source: str, on_network: Callable[[], None]) -> None:
        self._source = source
        self._on_network = on_network
        self._pinned = PINNED_SHA256.get(source)  # checksums, by file name
        self._folder = None
        folder = Path(source).expanduser()
        if folder.is_dir() and not self._pinned:
            self._folder = folder
        elif source.startswith(("/", "~", ".")):
            raise FileNotFoundError(f"{source} is not a folder")

    def find(self, *names: str) -> Path:
        """Give the first of these files that the model has, preferring one on this machine."""
        return self._find(names)[1]

    def weights(self) -> list[Path]:
        """Give the graph, and after it the files in which it keeps its tensors, if any."""
        name, graph = self._find(WEIGHTS)
        folder = PurePosixPath(name).parent
        return [graph, *(self.find(str(folder / each)) for each in _external_files(graph))]

    def _find(self, wanted: tuple[str, ...]) -> tuple[str, Path]:
        """Give the name and the path of the first of these files that can be had."""
        names = [name for name in wanted if not self._pinned or name in self._pinned]
        for name in names:
            path = self._local(name)
            if path and path.is_file() and self._is_intact(name, path):
                return name, path
        failure: FileNotFoundError | None = None
        for name in filter(self._may_be_on_the_hub, names):
            try:
                return name, self._download(name)
            except RemoteEntryNotFoundError:
                continue
            except Exception as error:  # the hub's client has no one base class
                failure = FileNotFoundError(f"cannot get {name} from {self._source}: {error}")
        if failure:
            raise failure
        where = " on this machine" if constants.HF_HUB_OFFLINE and not self._folder else ""
        raise NoSuchFileError(f"{self._source} has no {' or '.join(wanted)}{where}")

    def _local(self, name: str) -> Path | None:
        if self._folder:
            return self._folder / name
        cached = try_to_load_from_cache(self._source, name)
        return Path(cached) if isinstance(cached, str) else None

    def _may_be_on_the_hub(self, name: str) -> bool:
        if self._folder or constants.HF_HUB_OFFLINE:
            return False
        # The cache also remembers which files the hub has said that it lacks.
        return isinstance(try_to_load_from_cache(self._source, name), str | None)

    def _download(self, name: str) -> Path:
        self._on_network()
        token = False if self._pinned else None  # the hub need not learn who runs the default
        for is_retry in (False, True):
            path = Path(hf_hub_download(self._source, name, token=token, force_download=is_retry))
            if self._is_intact(name, path):
                return path
        raise ValueError("the download does not match its pinned checksum")

    def _is_intact(self, name: str, path: Path) -> bool:
        return not self._pinned or sha256_of(path) == self._pinned[name]


def _external_files(graph: Path) -> list[str]:
    """Give the names, relative to a graph's folder, of the files that it keeps its tensors in."""
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        spans = [(found.end(), ord(found[1])) for found in _LOCATION.finditer(content)]
        names = sorted({content[start : start + length].decode() for start, length in spans})
    for name in names:
        if name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise ValueError(f"{graph} keeps tensors outside its folder, in {name}")
    return names


if __name__ == "__main__":  # fetches the default model, for a machine that will have no network
    for name in PINNED_SHA256[DEFAULT_EMBEDDER]:
        print(ModelFiles(DEFAULT_EMBEDDER, lambda: None).find(name))
