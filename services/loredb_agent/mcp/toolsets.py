"""Which tools are served beside the memory ones. Choosing them does not load the SDK."""

from loredb.model.errors import invalid

NAMES = ("project", "activity", "documents", "logs", "leases", "signals")
Toolsets = tuple[str, ...]


def toolsets_in(text: str) -> Toolsets:
    """Read a list such as "logs,leases", and give it in one order however it is written."""
    chosen = {name.strip() for name in text.split(",")} - {""}
    if unknown := chosen.difference(NAMES):
        raise invalid("tools", f"{min(unknown)[:40]!r} is not one of {', '.join(NAMES)}")
    return tuple(name for name in NAMES if name in chosen)
