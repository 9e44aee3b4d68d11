"""A snapshot's manifest.json, which both the server and whoever downloads a backup go by."""

import json
import re
from dataclasses import asdict, dataclass, field, fields
from hashlib import file_digest
from pathlib import Path
from typing import Self

from loredb.model.errors import StartupError
from loredb.runtime.files import read_setting_file

NAME = "manifest.json"
FORMAT = 1
FILE_NAME = re.compile(
    r"loredb\.format|loredb\.db/\w[\w.-]*"
)  # so that none leads out of its folder


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@dataclass
class Manifest:
    version: str
    embedding_dim: int
    record_count: int
    next_id: int
    created_ms: int
    seq: int
    last_number: int  # of a namespace
    key_fingerprint: str = ""
    log_size: int = 0
    # Each one's `size` and `sha256`. Empty once a server has run on the snapshot, and changed them.
    files: dict[str, dict[str, int | str]] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, place: object) -> Self:
        try:
            found = json.loads(text)
            if found["format"] != FORMAT:
                raise ValueError(f"it is in format {found['format']}; use a later LoreDB")
            manifest = cls(**{f.name: found[f.name] for f in fields(cls) if f.name in found})
            if not all(
                FILE_NAME.fullmatch(n) and f.keys() == {"size", "sha256"}
                for n, f in manifest.files.items()
            ):
                raise ValueError("it lists a file that no snapshot has")
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise StartupError(f"{place} is not a LoreDB snapshot's manifest: {error}") from None
        return manifest

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (path := folder / NAME).is_file():
            raise StartupError(f"{folder} is not a snapshot: it has no {NAME}")
        return cls.parse(read_setting_file(path, "the manifest"), path)

    def text(self) -> str:
        listed = {"format": FORMAT, "encrypted": bool(self.key_fingerprint)} | asdict(self)
        for name in () if self.key_fingerprint else ("encrypted", "key_fingerprint"):
            del listed[name]
        return json.dumps(listed, indent=2) + "\n"

    def faults(self, folder: Path) -> list[str]:
        return [
            f"{name} {'does not match its checksum' if (folder / name).is_file() else 'is missing'}"
            for name, listed in self.files.items()
            if not (folder / name).is_file() or sha256_of(folder / name) != listed["sha256"]
        ]
