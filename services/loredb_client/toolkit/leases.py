"""A name that one holder has at a time: a key with an expiry, by the server's clock.

The memory holds a ticket that is new with each acquisition. A renewal or a release commits only
against the version in which it saw its own ticket, so it can never touch a successor's lease.
"""

from dataclasses import dataclass, replace
from uuid import uuid4

from loredb.model.errors import Code, LoreError
from loredb.model.limits import DAY_MS, MAX_KEY_BYTES
from loredb_client import calls
from loredb_client.results import Commit, Json
from loredb_client.toolkit.checks import check_name, check_range
from loredb_client.toolkit.steps import Steps, unless, until

COLLECTION = "leases"
DEFAULT_TTL_MS = 30_000
MAX_TTL_MS = 30 * DAY_MS


@dataclass(frozen=True, slots=True)
class Lease:
    """One acquisition of a name, as its holder knows it."""

    name: str
    ticket: str  # with the name, enough to renew or release it from another process
    fence: int = 0  # greater than every earlier holder's, and unchanged by renewal
    ttl_ms: int = DEFAULT_TTL_MS
    expires_at: int = 0


def acquire_lease(name: str, *, ttl_ms: int = DEFAULT_TTL_MS, wait_ms: int = 0) -> Steps[Lease]:
    """Take a lease, waiting up to `wait_ms` for it. A CONFLICT if another still holds it."""
    lease = Lease(name, uuid4().hex, ttl_ms=ttl_ms)
    write = _insert(lease)
    place = _place(name)
    is_free = place | {"version": 0}

    def take() -> Steps[Commit | None]:
        return unless(Code.CONFLICT, calls.transact([write], [is_free]))

    commit = yield from until(take, wait_ms, **place)
    if commit is None:
        raise LoreError(Code.CONFLICT, f"the lease {name!r} is held by another")
    return replace(lease, fence=commit.seq, expires_at=commit.records[0].expires_at or 0)


def renew_lease(lease: Lease) -> Steps[Lease]:
    """Hold a lease for its `ttl_ms` from now. A CONFLICT if it has expired or been released."""
    commit = yield from _as_holder(lease, _insert(lease))
    return replace(lease, expires_at=commit.records[0].expires_at or 0)


def release_lease(lease: Lease) -> Steps[None]:
    """Give a lease up. A CONFLICT if it has expired or been released."""
    yield from _as_holder(lease, {"delete": _place(lease.name)})


def _as_holder(lease: Lease, write: Json) -> Steps[Commit]:
    """Commit a write only while the lease still has this holder's ticket."""
    while True:  # a conflict may be only the holder's own renewal, from another thread
        held = yield from unless(Code.NOT_FOUND, calls.get(**_place(lease.name)))
        if held is None or held.data != lease.ticket:
            message = f"the lease {lease.name!r} is no longer held: it expired or was released"
            raise LoreError(Code.CONFLICT, message)
        unchanged = {"collection": COLLECTION, "id": held.id, "version": held.version}
        commit = yield from unless(Code.CONFLICT, calls.transact([write], [unchanged]))
        if commit:
            return commit


def _place(name: str) -> Json:
    check_name("name", name, MAX_KEY_BYTES)
    return {"collection": COLLECTION, "key": name}


def _insert(lease: Lease) -> Json:
    check_range("ttl_ms", lease.ttl_ms, 1, MAX_TTL_MS)
    content = {"type": "semantic", "data": lease.ticket, "indexed_text": "", "ttl_ms": lease.ttl_ms}
    return {"insert": _place(lease.name) | content | {"trim_history": True}}
