"""What the last server that a person started had, beyond what the settings file says.

A server that is started on demand goes by that file alone. In the other's place it could serve
old data, or trim history that was meant to be kept, so it is not started until the file agrees.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from loredb.settings.client import own_server_section
from loredb.settings.places import config_path, own_folder
from loredb.settings.sources import flag_of


def record_path() -> Path:
    """Give the file that holds the record. There is none until a server is started by hand."""
    return own_folder("STATE", ".local/state") / "served-by-hand.json"


def record_overrides(names: Iterable[str], config: Mapping[str, Any]) -> None:
    """Record which settings a flag or a variable overrode, each with what the file said of it."""
    section = own_server_section(config)
    path = record_path()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    path.write_text(json.dumps({name: section.get(name) for name in names}))


def unsaved_overrides(config: Mapping[str, Any]) -> str:
    """Name the overrides that the file has not taken up since, and the remedy. Empty if none."""
    try:
        recorded = json.loads(record_path().read_bytes())
    except (OSError, ValueError):
        return ""
    section = own_server_section(config)
    flags = [flag_of(name) for name, then in recorded.items() if section.get(name) == then]
    if not flags:
        return ""
    return (
        f"the last `loredb serve` had {', '.join(flags)}: put that under [server] in "
        f"{config_path()}, or run `loredb serve` once without it"
    )
