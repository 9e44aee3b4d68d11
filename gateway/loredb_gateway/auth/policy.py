"""What a caller may do. Pure decisions, made for every request of every protocol."""

from dataclasses import replace
from typing import Any

from loredb.model.access import Caller, namespace_of
from loredb.model.errors import Code, LoreError, refused
from loredb.rpc.methods import Method
from loredb.v1 import record_pb2 as rec
from loredb.v1.options_pb2 import REMOVAL_ERASES
from loredb_gateway.config import GatewayConfig

_INSERT_PHASES = {rec.MEMORY_TYPE_EPISODIC: 1, rec.MEMORY_TYPE_WORKING: 4}


def check_write(method: Method, caller: Caller, config: GatewayConfig) -> None:
    if method.scope == rec.SCOPE_RW:
        if not (caller.admin or any(grant.writable for grant in caller.grants)):
            raise LoreError(Code.FORBIDDEN, f"{method.name} writes, and this token is read-only")
        if config.read_only:
            raise LoreError(Code.READ_ONLY, "this server runs with --read-only")


def check_admin(method: Method, caller: Caller, config: GatewayConfig) -> None:
    reserved = config.admin_only_bulk_delete and method.gateway.removal
    if (reserved or method.scope == rec.SCOPE_ADMIN) and not caller.admin:
        raise LoreError(Code.FORBIDDEN, f"{method.name} needs an admin token")


def bind_namespace(method: Method, request: Any, caller: Caller, pin: bool) -> Caller:
    """Settle where a tenant's request applies, and return the caller to pass inward.

    With `pin`, a token that has one namespace overrides the request's, as AegisDB's do. That
    never turns an erasure of one namespace into that of another.
    """
    pin = pin and method.gateway.removal != REMOVAL_ERASES
    if caller.admin or not (method.name == "insert" or hasattr(request, "namespace")):
        return caller
    home, writes = caller.home, method.scope == rec.SCOPE_RW
    inserting = method.name == "insert"
    for other in getattr(request, "namespaces", ()):
        if not caller.may_read(other):
            rule = f"no grant to read {other[:130]!r}; {_grants(caller)}"
            raise refused(Code.FORBIDDEN, "namespaces", rule)
    for target in request.records if inserting else [request]:
        named = (target.namespace or None) if inserting else namespace_of(target)
        if home is not None and (pin or named is None):
            target.namespace = home
        elif named is None and method.gateway.one_namespace and not caller.may_write(""):
            raise refused(Code.FORBIDDEN, "namespace", f"is required; {_grants(caller)}")
        elif named is not None and not (caller.may_write if writes else caller.may_read)(named):
            rule = f"no grant to {'write to' if writes else 'read'} {named[:130]!r}"
            raise refused(Code.FORBIDDEN, "namespace", f"{rule}; {_grants(caller)}")
    if method.gateway.removal:  # over many namespaces, they pass by the read-only ones
        return replace(caller, grants=tuple(grant for grant in caller.grants if grant.writable))
    return caller


def further_namespaces(method: Method, request: Any) -> set[str]:
    """Those that a request reaches besides the one that it names at the top."""
    if method.name == "insert":
        return {record.namespace for record in request.records}
    return set(getattr(request, "namespaces", ()))


def check_phase(method: Method, request: Any, phase: int) -> None:
    needed = method.gateway.phase
    if method.name == "insert":
        needed = max((_INSERT_PHASES.get(r.type, 2) for r in request.records if r.type), default=1)
    elif method.name == "search" and request.HasField("embedding"):
        needed = 3
    if needed > phase:
        raise LoreError(Code.NOT_READY, f"this needs --phase {needed}, and the server has {phase}")


def _grants(caller: Caller) -> str:
    listed = (f"{g.namespace} ({'rw' if g.writable else 'ro'})" for g in caller.grants[:8])
    return f"this token has {', '.join(listed)}{' and more' if caller.grants[8:] else ''}"
