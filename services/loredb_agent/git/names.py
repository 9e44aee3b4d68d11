"""The namespaces' names that folders and repositories suggest."""

from pathlib import Path

from loredb.model.limits import MAX_NAME_BYTES
from loredb_agent.git.directory import short_digest


def folder_name(place: Path) -> str:
    """Give what people call the folder, or the repository whose git directory this is."""
    name = place.parent.name if place.name == ".git" else place.name.removesuffix(".git")
    return name or "root"


def local_name(place: Path) -> str:
    """Name the namespace of a folder or a git directory that has no hosted remote."""
    return fitted(f"{folder_name(place)}-{short_digest(str(place))}")


def fitted(name: str) -> str:
    """Make a name one that a namespace can have, and that a token's grant can hold."""
    name = "".join(each if each.isprintable() and each not in " *" else "-" for each in name)
    encoded = name.encode()
    if len(encoded) <= MAX_NAME_BYTES:
        return name
    suffix = f"-{short_digest(name)}"
    return encoded[: MAX_NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix
