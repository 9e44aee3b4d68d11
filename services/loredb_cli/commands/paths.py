"""Arguments that name a place on this machine."""

from pathlib import Path

import typer

from loredb.runtime.paths import local_path


def path_here(text: str) -> Path:
    """Parse such an argument. A Path would have lost what marks a URL."""
    try:
        return local_path(text)
    except ValueError as error:
        raise typer.BadParameter(f"{error}; copy to or from there with its own tool") from None
