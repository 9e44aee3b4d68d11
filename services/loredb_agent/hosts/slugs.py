"""Finding a project's folder from the name that Claude Code or Cursor gives it."""

import re
from contextlib import suppress
from pathlib import Path

from loredb_agent.hosts.claude import slug_of


def folders_with_slug(slug: str, parent: Path = Path("/")) -> list[Path]:
    """Find the folders under `parent` that a slug may stand for.

    A slug has a dash for each character that is no letter or digit, so only the disk can tell which
    path it was. Cursor's has no doubled or leading dash.
    """

    def as_written(path: Path) -> str:
        if slug.startswith("-"):
            return slug_of(path)
        return re.sub("-+", "-", slug_of(path)).strip("-")

    matches = []
    with suppress(OSError):
        for child in sorted(parent.iterdir()):
            if as_written(child) == slug and child.is_dir():
                matches.append(child)
            elif slug.startswith(f"{as_written(child)}-") and child.name.strip("._-"):
                matches += folders_with_slug(slug, child)
    return matches
