"""The command that the hosts' files name."""

import shutil
import sys
from pathlib import Path

from loredb_agent.hosts.parts import NAME


def own_command() -> list[str]:
    """Give the words that start LoreDB.

    It is bare if the PATH would find it outside any environment, so that teammates can share it.
    """
    script = Path(sys.executable).with_name(NAME)
    found = shutil.which(NAME)
    if found and Path(found).parent != script.parent:
        return [NAME]
    return [str(script)] if script.exists() else [sys.executable, "-m", "loredb_cli"]
