"""The option --agent, of init and import."""

from loredb.model.errors import invalid
from loredb_agent.hosts import NAMES, host_named
from loredb_agent.hosts.host import Host

AGENTS = ", ".join((*NAMES, "all"))


def hosts_named(values: list[str] | None) -> list[Host]:
    """Give the hosts that the option names. It may be repeated, or list several with commas."""
    named = {name.strip().lower() for value in values or () for name in value.split(",")}
    if unknown := named - {*NAMES, "all"}:
        raise invalid("--agent", f"{min(unknown)!r} is none of {AGENTS}")
    return [host_named(name) for name in NAMES if named & {name, "all"}]
