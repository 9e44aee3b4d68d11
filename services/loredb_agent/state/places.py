"""Where LoreDB keeps a user's files. platformdirs would agree, but takes too long to import."""

import os
import sys
from pathlib import Path

PRIVATE_MODE = 0o600  # of a file that only its user may read


def config_path() -> Path:
    """Give the user's settings file."""
    return Path(os.environ.get("LOREDB_CONFIG") or _folder("CONFIG", ".config") / "config.toml")


def data_folder() -> Path:
    """Give the data directory that a server has unless it is told another."""
    return _folder("DATA", ".local/share") / "data"


def state_folder() -> Path:
    """Give the folder for what the hook and the commands remember between runs."""
    return _folder("STATE", ".local/state") / "agent"


def xdg_folder(kind: str, usual: str) -> Path:
    """Give the folder that XDG_<kind>_HOME names, or else the `usual` one in the user's home."""
    return Path(os.environ.get(f"XDG_{kind}_HOME") or Path.home() / usual)


def _folder(kind: str, usual: str) -> Path:
    if sys.platform == "darwin":
        usual = "Library/Application Support"
    return xdg_folder(kind, usual) / "loredb"


def replace_file(path: Path, content: bytes, mode: int = PRIVATE_MODE) -> None:
    """Write a file so that a reader, or a crash, finds either the old content or the new."""
    folder_mode = 0o700 if mode == PRIVATE_MODE else 0o777
    path.parent.mkdir(folder_mode, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
    draft.replace(path)
