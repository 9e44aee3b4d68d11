"""Which curator has each namespace.

A lease is only in memory, as it only saves work: each of a curator's writes checks the versions
that it read.
"""

from time import monotonic

from loredb.model.errors import Code, refused

LEASE_S = 60.0


class Leases:
    """The holder of each namespace's lease, and when that runs out."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[str, float]] = {}

    def take(self, namespace: str, holder: str) -> None:
        """Take or renew a lease, and refuse while another has it."""
        held_by, until = self._held.get(namespace, (holder, 0))
        if held_by != holder and until > monotonic():
            raise refused(Code.CONFLICT, "namespace", "another cycle of curation is under way")
        self._held[namespace] = holder, monotonic() + LEASE_S

    def release(self, namespace: str) -> None:
        del self._held[namespace]
