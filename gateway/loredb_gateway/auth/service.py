"""The RPCs about tokens, which the gateway answers itself."""

import asyncio
import secrets

from loredb.model import limits
from loredb.model.access import Caller, Grant
from loredb.model.errors import Code, invalid, refused
from loredb.rpc.interfaces import MemoryService
from loredb.v1 import token_pb2 as api
from loredb.v1.record_pb2 import SCOPE_ADMIN, SCOPE_RO, SCOPE_RW, Scope
from loredb.v1.safety_pb2 import AdoptRequest
from loredb_gateway.auth.keyring import Keyring
from loredb_gateway.auth.tokens import Token, digest_of


def new_token(request: api.TokenAddRequest) -> tuple[Token, str]:
    """Make the token that a request describes, and give it with its secret."""
    secret = request.new_token if request.HasField("new_token") else secrets.token_hex(32)
    if not 0 < len(secret.encode()) <= limits.MAX_SECRET_BYTES:
        raise invalid("new_token", f"must be 1 to {limits.MAX_SECRET_BYTES} bytes")
    asked = [(grant.namespace, grant.scope) for grant in request.grants]
    if request.HasField("namespace"):
        asked.insert(0, (request.namespace, request.scope))
    if request.scope == SCOPE_ADMIN:
        if asked:
            raise invalid("scope", "admin covers every namespace, so it cannot go with one")
    elif request.scope and not asked:
        raise invalid("namespace", "is required unless the scope is admin")
    grants = []
    for namespace, own_scope in asked:
        scope = own_scope or request.scope or SCOPE_RW
        if scope not in (SCOPE_RO, SCOPE_RW):
            raise invalid("scope", "must be ro or rw for a namespace")
        grants.append(Grant(namespace, writable=scope == SCOPE_RW))
    return Token(digest_of(secret), tuple(grants), request.name, request.expires_at), secret


class TokenService:
    """TokenService of token.proto, which describes each method."""

    def __init__(self, keyring: Keyring, query: MemoryService) -> None:
        self._keyring = keyring
        self._query = query
        self._revoking = asyncio.Lock()  # so that two admins cannot revoke each other at once

    async def whoami(self, request: api.WhoamiRequest, caller: Caller) -> api.WhoamiResponse:
        return api.WhoamiResponse(
            user=caller.user, admin=caller.admin, grants=map(_grant, caller.grants)
        )

    async def token_list(
        self, request: api.TokenListRequest, caller: Caller
    ) -> api.TokenListResponse:
        await self._keyring.refresh()
        return api.TokenListResponse(tokens=map(_describe, self._keyring.in_force.values()))

    async def token_add(self, request: api.TokenAddRequest, caller: Caller) -> api.TokenAddResponse:
        token, secret = new_token(request)
        await self._keyring.refresh()
        if token.id in self._keyring.in_force:
            raise invalid("new_token", "is in use already: revoke that token first")
        unowned = None
        if not self._keyring.required:  # first, as nothing may fail once the secret is in force
            trial = await self._query.adopt(AdoptRequest(dry_run=True), caller)
            unowned = trial.adopted
        persisted = await self._keyring.add(token, caller)
        return api.TokenAddResponse(
            id=token.id,
            unowned=unowned,
            persisted=persisted,
            token=None if request.HasField("new_token") else secret,
        )

    async def token_revoke(
        self, request: api.TokenRevokeRequest, caller: Caller
    ) -> api.TokenRevokeResponse:
        if not request.id:
            raise invalid("id", "is required, as text")
        async with self._revoking:
            await self._keyring.refresh()
            token = self._keyring.in_force.get(request.id)
            if token is None:
                raise refused(Code.NOT_FOUND, "id", "no such token")
            admins = [each.id for each in self._keyring.in_force.values() if _is_live_admin(each)]
            if admins == [token.id] and not request.force:
                rule = "is the last admin token: add another first, or force it and be locked out"
                raise refused(Code.CONFLICT, "id", rule)
            persisted = await self._keyring.revoke(token, caller)
        return api.TokenRevokeResponse(revoked=True, persisted=persisted)

    async def own_token_list(
        self, request: api.OwnTokenListRequest, caller: Caller
    ) -> api.OwnTokenListResponse:
        own = self._tokens_of(caller)
        return api.OwnTokenListResponse(
            tokens=map(_describe, own),
            current=next((token.id for token in own if token.caller is caller), ""),
            revocable=[token.id for token in own if _allows_no_more(token, caller)],
        )

    async def own_token_revoke(
        self, request: api.OwnTokenRevokeRequest, caller: Caller
    ) -> api.OwnTokenRevokeResponse:
        await self._keyring.refresh()
        token = next((each for each in self._tokens_of(caller) if each.id == request.id), None)
        if token is None:
            raise refused(Code.NOT_FOUND, "id", "you have no such token")
        if not _allows_no_more(token, caller):
            rule = "allows more than the token that you are using: use that one, or ask an admin"
            raise refused(Code.FORBIDDEN, "id", rule)
        await self.token_revoke(api.TokenRevokeRequest(id=token.id), caller)
        return api.OwnTokenRevokeResponse()

    def _tokens_of(self, caller: Caller) -> list[Token]:
        in_force = self._keyring.in_force.values()
        return [token for token in in_force if token.caller.user == caller.user]


def _allows_no_more(token: Token, caller: Caller) -> bool:
    """Say whether the caller may do all that a token may, so that a weak one ends no stronger."""
    if caller.admin:
        return True
    return bool(token.grants) and all(
        any(_includes(held, grant) for held in caller.grants) for grant in token.grants
    )


def _includes(held: Grant, grant: Grant) -> bool:
    reaches_as_far = held.covers(grant.namespace) and (held.is_prefix or not grant.is_prefix)
    return reaches_as_far and (held.writable or not grant.writable)


def _is_live_admin(token: Token) -> bool:
    return not token.grants and not token.has_expired


def _describe(token: Token) -> api.Token:
    """Describe a token as its line does: its first grant, and then the further ones."""
    return api.Token(
        id=token.id,
        scope=_scope(token.grants[0]) if token.grants else SCOPE_ADMIN,
        namespace=token.grants[0].namespace if token.grants else None,
        name=token.name or None,
        expires_at=token.expires_at or None,
        grants=map(_grant, token.grants[1:]),
    )


def _grant(grant: Grant) -> api.Grant:
    return api.Grant(namespace=grant.namespace, scope=_scope(grant))


def _scope(grant: Grant) -> Scope:
    return SCOPE_RW if grant.writable else SCOPE_RO
