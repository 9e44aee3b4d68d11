"""Where a user's own files are. platformdirs would agree, but takes too long to import."""

import os
import sys
from pathlib import Path


def config_path() -> Path:
    return Path(os.environ.get("LOREDB_CONFIG") or _folder("CONFIG", ".config") / "config.toml")


def data_folder() -> Path:
    return _folder("DATA", ".local/share") / "data"


def state_folder() -> Path:
    return _folder("STATE", ".local/state") / "agent"


def _folder(kind: str, usual: str) -> Path:
    usual = "Library/Application Support" if sys.platform == "darwin" else usual
    return Path(os.environ.get(f"XDG_{kind}_HOME") or Path.home() / usual, "loredb")


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """A reader, or a crash, finds the old content or the new."""
    path.parent.mkdir(0o700 if mode == 0o600 else 0o777, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
    draft.replace(path)
