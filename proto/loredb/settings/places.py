"""Where LoreDB keeps a user's files. platformdirs would agree, but takes too long to import."""

import os
import sys
from pathlib import Path


def config_path() -> Path:
    """Give the user's settings file."""
    named = os.environ.get("LOREDB_CONFIG")
    return Path(named or own_folder("CONFIG", ".config") / "config.toml")


def data_folder() -> Path:
    """Give the data directory that a server has unless it is told another."""
    return own_folder("DATA", ".local/share") / "data"


def xdg_folder(kind: str, usual: str) -> Path:
    """Give the folder that XDG_<kind>_HOME names, or else the `usual` one in the user's home."""
    return Path(os.environ.get(f"XDG_{kind}_HOME") or Path.home() / usual)


def own_folder(kind: str, usual: str) -> Path:
    """Give LoreDB's own part of an `xdg_folder`. On macOS, all kinds are usually in one place."""
    if sys.platform == "darwin":
        usual = "Library/Application Support"
    return xdg_folder(kind, usual) / "loredb"
