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
# The only names that a manifest may list, so that none leads out of its folder.
FILE_NAME = re.compile(r"loredb\.format|loredb\.db/\w[\w.-]*")


def sha256_of(path: Path) -> str:
    """Give a file's checksum, in hex."""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@dataclass
class Manifest:
    """What a snapshot holds, and the checksums of its files."""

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
        """Read a manifest's text. An error names `place` as where it came from."""
        try:
            found = json.loads(text)
            if found["format"] != FORMAT:
                raise ValueError(f"it is in format {found['format']}; use a later LoreDB")
            known = {each.name for each in fields(cls)}
            manifest = cls(**{name: found[name] for name in known if name in found})
            for name, listed in manifest.files.items():
                if not FILE_NAME.fullmatch(name) or listed.keys() != {"size", "sha256"}:
                    raise ValueError("it lists a file that no snapshot has")
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise StartupError(f"{place} is not a LoreDB snapshot's manifest: {error}") from None
        return manifest

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the manifest of the snapshot in a folder."""
        path = folder / NAME
        if not path.is_file():
            raise StartupError(f"{folder} is not a snapshot: it has no {NAME}")
        return cls.parse(read_setting_file(path, "the manifest"), path)

    def text(self) -> str:
        """Write the manifest as JSON."""
        listed = {"format": FORMAT, "encrypted": True} | asdict(self)
        if not self.key_fingerprint:
            del listed["encrypted"]
            del listed["key_fingerprint"]
        return json.dumps(listed, indent=2) + "\n"

    def faults(self, folder: Path) -> list[str]:
        """Describe each listed file that is missing from a folder, or damaged."""
        faults = []
        for name, listed in self.files.items():
            if not (folder / name).is_file():
                faults.append(f"{name} is missing")
            elif sha256_of(folder / name) != listed["sha256"]:
                faults.append(f"{name} does not match its checksum")
        return faults
