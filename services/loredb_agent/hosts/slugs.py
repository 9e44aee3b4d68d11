"""The names that Claude Code and Cursor give to a project's folder among their own files."""

import re
from contextlib import suppress
from pathlib import Path


def slug_of(path: Path | str) -> str:
    """Give Claude Code's name for the project at this path."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def folders_with_slug(slug: str, parent: Path = Path("/")) -> list[Path]:
    """Find the folders that a slug may stand for. Cursor's has no doubled or leading dash."""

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
