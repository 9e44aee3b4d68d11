"""What a caller may do. Pure decisions, made for every request of every protocol."""

from dataclasses import replace
from typing import Any

from loredb.model.access import Caller, namespace_of
from loredb.model.errors import Code, LoreError, refused
from loredb.rpc.methods import Method
from loredb.v1.options_pb2 import REMOVAL_ERASES
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, MEMORY_TYPE_WORKING, SCOPE_ADMIN, SCOPE_RW
from loredb_gateway.auth.tokens import scope_name
from loredb_gateway.config import GatewayConfig

# How much of a namespace's name, and how many of a token's grants, an error quotes.
_QUOTED_CHARACTERS = 130
_QUOTED_GRANTS = 8
# The phases that depend on what a request holds. The others are options of the RPCs.
_INSERT_PHASES = {MEMORY_TYPE_EPISODIC: 1, MEMORY_TYPE_WORKING: 4}
_OTHER_INSERT_PHASE = 2
_VECTOR_SEARCH_PHASE = 3


def check_write(method: Method, caller: Caller, config: GatewayConfig) -> None:
    """Refuse a write from a token that may write nowhere, or to a read-only server."""
    if method.scope != SCOPE_RW:
        return
    if not (caller.admin or any(grant.writable for grant in caller.grants)):
        raise LoreError(Code.FORBIDDEN, f"{method.name} writes, and this token is read-only")
    if config.read_only:
        raise LoreError(Code.READ_ONLY, "this server runs with --read-only")


def check_admin(method: Method, caller: Caller, config: GatewayConfig) -> None:
    """Refuse a call that is for admins, unless the caller is one."""
    reserved = config.admin_only_bulk_delete and method.gateway.removal
    if (reserved or method.scope == SCOPE_ADMIN) and not caller.admin:
        raise LoreError(Code.FORBIDDEN, f"{method.name} needs an admin token")


def bind_namespace(method: Method, request: Any, caller: Caller, token_wins: bool) -> Caller:
    """Settle where a tenant's request applies, and return the caller to pass inward.

    With `token_wins`, a token that has one namespace overrides the request's, as AegisDB's do. That
    never turns an erasure of one namespace into that of another.
    """
    inserting = method.name == "insert"  # then each record names its own
    if caller.admin or not (inserting or hasattr(request, "namespace")):
        return caller
    for other in getattr(request, "namespaces", ()):
        if not caller.may_read(other):
            raise _not_granted(caller, "namespaces", "read", other)

    home = caller.home
    removal = method.gateway.removal
    token_wins = token_wins and removal != REMOVAL_ERASES
    writes = method.scope == SCOPE_RW
    is_granted = caller.may_write if writes else caller.may_read
    for target in request.records if inserting else [request]:
        named = (target.namespace or None) if inserting else namespace_of(target)
        if home is not None and (token_wins or named is None):
            target.namespace = home
        elif named is None:
            if method.gateway.one_namespace and not caller.may_write(""):
                raise refused(Code.FORBIDDEN, "namespace", f"is required; {_list_grants(caller)}")
        elif not is_granted(named):
            raise _not_granted(caller, "namespace", "write to" if writes else "read", named)

    if removal:  # over many namespaces, it passes by the read-only ones
        return replace(caller, grants=tuple(grant for grant in caller.grants if grant.writable))
    return caller


def reading_as(request: Any, caller: Caller) -> Caller:
    """Give the caller for whom a request is answered. An admin may ask to see only as users do."""
    return caller.as_a_person() if getattr(request, "as_person", False) else caller


def further_namespaces(method: Method, request: Any) -> set[str]:
    """Give the namespaces that a request reaches besides the one that it names at the top."""
    if method.name == "insert":
        return {record.namespace for record in request.records}
    return set(getattr(request, "namespaces", ()))


def check_phase(method: Method, request: Any, phase: int) -> None:
    """Refuse a request that needs more than the server's --phase."""
    needed = method.gateway.phase
    if method.name == "insert":
        types = {record.type for record in request.records if record.type}
        needed = max((_INSERT_PHASES.get(each, _OTHER_INSERT_PHASE) for each in types), default=1)
    elif method.name == "search" and request.HasField("embedding"):
        needed = _VECTOR_SEARCH_PHASE
    if needed > phase:
        raise LoreError(Code.NOT_READY, f"this needs --phase {needed}, and the server has {phase}")


def _not_granted(caller: Caller, field: str, verb: str, namespace: str) -> LoreError:
    rule = f"no grant to {verb} {namespace[:_QUOTED_CHARACTERS]!r}; {_list_grants(caller)}"
    return refused(Code.FORBIDDEN, field, rule)


def _list_grants(caller: Caller) -> str:
    quoted = caller.grants[:_QUOTED_GRANTS]
    listed = ", ".join(f"{grant.namespace} ({scope_name(grant)})" for grant in quoted)
    if len(caller.grants) > len(quoted):
        listed += " and more"
    return f"this token has {listed}"
