"""Who is asking. The gateway decides it; storage applies it on every call."""

from dataclasses import dataclass, replace
from typing import Any

# Holds the server's own data. No request can name it: it has a control character.
SYSTEM_NAMESPACE = "\x00system"


@dataclass(frozen=True, slots=True)
class Grant:
    """A token's right to read, and perhaps to write, one namespace or all with a prefix."""

    namespace: str  # a name, or a prefix followed by "*"
    writable: bool

    @property
    def is_prefix(self) -> bool:
        return self.namespace.endswith("*")

    def covers(self, namespace: str) -> bool:
        if self.is_prefix:
            return namespace.startswith(self.namespace[:-1])
        return namespace == self.namespace


@dataclass(frozen=True, slots=True)
class Caller:
    """Who a request is from, and what their token allows."""

    user: str = ""  # empty when tokens are off
    admin: bool = False
    grants: tuple[Grant, ...] = ()
    system: bool = False  # the server acting for itself
    fresh: bool = False  # a replica that is behind must refuse, not answer
    background: bool = False  # nobody waits for the call, so it gives way to requests

    def may_read(self, namespace: str) -> bool:
        if namespace == SYSTEM_NAMESPACE:
            return self.system
        return self.admin or any(grant.covers(namespace) for grant in self.grants)

    def may_write(self, namespace: str) -> bool:
        if namespace == SYSTEM_NAMESPACE:
            return self.system
        return self.admin or any(
            grant.writable and grant.covers(namespace) for grant in self.grants
        )

    def controls(self, author: str) -> bool:
        """Say whether the caller may hide, share or destroy for good what this author owns."""
        return self.admin or self.user == author

    def as_a_person(self) -> "Caller":
        """Give the same caller without an admin's sight of other people's private memories."""
        if not self.admin:
            return self
        return replace(self, admin=False, grants=(Grant("*", writable=True),))

    @property
    def home(self) -> str | None:
        """The caller's only namespace, or None unless there is exactly one."""
        if len(self.grants) == 1 and not self.grants[0].is_prefix:
            return self.grants[0].namespace
        return None


ANYONE = Caller(admin=True)  # every caller, while tokens are off
SYSTEM = Caller(admin=True, system=True)


def is_internal(collection: str) -> bool:
    """Say whether only the server may write to this collection."""
    return collection.startswith("_")


def namespace_of(request: Any) -> str | None:
    """Give the namespace that a request names. None is every one that the caller may read."""
    return request.namespace if request.HasField("namespace") else None
