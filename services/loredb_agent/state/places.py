"""Where this machine's state is kept, and how a file of it is replaced."""

import os
from pathlib import Path

from loredb.settings.places import own_folder

PRIVATE_MODE = 0o600  # of a file that only its user may read


def state_folder() -> Path:
    """Give the folder for what the hook and the commands remember between runs."""
    return own_folder("STATE", ".local/state") / "agent"


def replace_file(path: Path, content: bytes, mode: int = PRIVATE_MODE) -> None:
    """Write a file so that a reader, or a crash, finds either the old content or the new."""
    folder_mode = 0o700 if mode == PRIVATE_MODE else 0o777
    path.parent.mkdir(folder_mode, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
    draft.replace(path)
