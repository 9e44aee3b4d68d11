"""The tokens in force: those configured, plus those added at run time, less those revoked.

Run-time changes are memories in the system namespace, so every gateway sees them. A gateway
trusts its copy for under a second; after that a request waits for a fresh one, or fails.
"""

import asyncio
import logging
from contextlib import suppress
from contextvars import Context
from dataclasses import replace
from hmac import compare_digest
from time import monotonic

from loredb.model.access import ANYONE, SYSTEM, SYSTEM_NAMESPACE, Caller
from loredb.model.collections import TOKENS
from loredb.model.errors import Code, LoreError, StartupError
from loredb.model.limits import MAX_BATCH
from loredb.rpc.interfaces import MemoryService
from loredb.runtime.timeline import Stage
from loredb.v1 import memory_pb2 as api
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Memory
from loredb.v1.safety_pb2 import AuditAction
from loredb_gateway.auth import tokens
from loredb_gateway.auth.tokens import Token
from loredb_gateway.config import GatewayConfig

REFRESH_AFTER_S = 0.4
TRUSTED_FOR_S = 0.9

# In the collection of tokens, a key is a digest, and its text is the token's line or REVOKED.
REVOKED = "revoked"
REVISION = "revision"  # the key of a memory that is rewritten with every change
ALSO_IN_FILE = "token file"  # the source of an entry whose token was written there too
UNGUARDED = "tokens need --cluster-secret-file or --cluster-tls-ca on every role"
_NO_CHANGE_YET = 0, 0

log = logging.getLogger(__name__)


class Keyring:
    """This gateway's copy of the tokens, by which it tells who a secret belongs to."""

    def __init__(self, config: GatewayConfig, query: MemoryService) -> None:
        self._config = config
        self._query = query
        try:
            from_flags = [Token(tokens.parse_secret(secret)) for secret in config.auth_token]
        except LoreError as error:
            raise StartupError(f"--auth-token: {error}") from None
        self._from_flags = {token.id: token for token in from_flags}
        path = config.auth_token_file
        self._from_file = tokens.read_token_file(path) if path else {}
        self.in_force: dict[str, Token] = {}
        self.required = bool(from_flags or path)  # never goes back to false
        if self.required and not config.backend_guarded:
            raise StartupError(UNGUARDED)
        self._revision: tuple[int, int] | None = None  # of the stored tokens, as last loaded
        self._checked_at = -float("inf")
        self._lock = asyncio.Lock()
        self._refreshing: asyncio.Task[None] | None = None

    async def authenticate(self, secret: str | None, provisional: bool = False) -> Caller:
        """Give a token's caller. A provisional one may be out of date, and gets no data."""
        if provisional:
            with suppress(LoreError):
                return self._caller_of(secret)
        if not self._config.alone:
            await self._keep_fresh()
        return self._caller_of(secret)

    def _caller_of(self, secret: str | None) -> Caller:
        if not self.required:
            return ANYONE
        if not self._config.backend_guarded:
            raise LoreError(Code.UNAVAILABLE, UNGUARDED)
        if not secret:
            raise LoreError(
                Code.UNAUTHORIZED,
                "this server needs a token (over HTTP and gRPC, as a Bearer)",
                "token",
            )
        digest = tokens.digest_of(secret)
        token = self.in_force.get(digest[: tokens.ID_DIGITS])
        if token is None or not compare_digest(token.digest, digest):
            raise LoreError(Code.UNAUTHORIZED, "the token is unknown or revoked", "token")
        if token.has_expired:
            raise LoreError(Code.UNAUTHORIZED, "the token has expired", "token")
        return token.caller

    async def add(self, token: Token, by: Caller) -> bool:
        """Put a token in force, and say whether the token file was rewritten.

        The change is completed even if the caller leaves.
        """
        if not self._config.backend_guarded:
            raise LoreError(Code.NOT_READY, UNGUARDED)
        return await asyncio.shield(self._change(token, token.line(), by))

    async def revoke(self, token: Token, by: Caller) -> bool:
        """End a token, in the same way as `add` begins one."""
        return await asyncio.shield(self._change(token, REVOKED, by))

    async def tell_replicas(self) -> None:
        """Store what replicas cannot see: that tokens are on, and which have left the file."""
        if self.required and self._revision == _NO_CHANGE_YET:
            marker = api.InsertRequest(records=[_entry(REVISION, REVISION)])
            await self._query.insert(marker, SYSTEM)
        for entry in await self._entries():
            was_in_file = entry.source == ALSO_IN_FILE and entry.data != REVOKED
            if was_in_file and entry.key[: tokens.ID_DIGITS] not in self.in_force:
                await self.revoke(tokens.parse_line(entry.data), SYSTEM)

    async def refresh(self, older_than_s: float = 0) -> None:
        """Bring the copy up to date, unless it is younger than this."""
        async with self._lock:
            started = monotonic()
            if started - self._checked_at >= older_than_s:
                await self._load()
                self._checked_at = started

    async def _keep_fresh(self) -> None:
        """Refresh an ageing copy in the background, and wait if it is too old to trust."""
        arrived = monotonic()
        if arrived - self._checked_at > REFRESH_AFTER_S:
            self._shared_refresh()
        while arrived - self._checked_at > TRUSTED_FOR_S:
            with Stage("tokens"):
                await asyncio.shield(self._shared_refresh())

    def _shared_refresh(self) -> asyncio.Task[None]:
        """Give the refresh under way, or start one. Requests wait for it together, not in turn."""
        if self._refreshing is None or self._refreshing.done():
            # In a context of its own, as its time is not that of the request which starts it.
            refresh = self.refresh(REFRESH_AFTER_S)
            self._refreshing = asyncio.create_task(refresh, context=Context())
            # If nobody waits for it, its failure shows on the first request that must.
            self._refreshing.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._refreshing

    async def _change(self, token: Token, text: str, by: Caller) -> bool:
        """Store a token's new text, and say whether the token file was rewritten too.

        The database comes first, so that a change which it refuses leaves the file as it was.
        """
        is_added = text != REVOKED
        action = "token_add" if is_added else "token_revoke"
        audit = AuditAction(action=action, subject=token.id, subject_user=token.name)
        entry = _entry(token.digest, text)
        if is_added and self._config.auth_token_file:
            entry.source = ALSO_IN_FILE
        async with self._lock:
            await self._store(entry, by, audit)
            in_file = self._rewrite_file(token, keep=is_added)
            if entry.source and not in_file:  # or it would pass for a line that was deleted
                await self._store(_entry(token.digest, text), by)
            await self._load()
        return in_file

    async def _store(self, entry: Memory, by: Caller, audit: AuditAction | None = None) -> None:
        """Write an entry, along with the marker that makes every gateway read it."""
        request = api.InsertRequest(records=[entry, _entry(REVISION, REVISION)], audit=audit)
        await self._query.insert(request, replace(SYSTEM, user=by.user))

    def _rewrite_file(self, token: Token, keep: bool) -> bool:
        """Put a token into the token file or take it out, and say whether that could be done."""
        path = self._config.auth_token_file
        if path is None:
            return False
        try:
            listed = tokens.read_token_file(path)  # again, so that edits since the start survive
            listed.pop(token.id, None)
            if keep:
                listed[token.id] = token
            tokens.write_token_file(path, listed.values())
        except (OSError, StartupError) as error:
            log.warning("the token file was not rewritten: %s", error)
            return False
        self._from_file = listed
        return True

    async def _load(self) -> None:
        """Read the stored tokens, if they have changed."""
        revision = await self._stored_revision()
        if revision == self._revision:
            return
        entries = [] if revision == _NO_CHANGE_YET else await self._entries()
        self.in_force = self._in_force_with(entries)
        if revision != _NO_CHANGE_YET:
            self.required = True
        # The entries may be from another shard's copy than the marker was. Then it reads again.
        listed = (_revision_of(entry) for entry in entries if entry.key == REVISION)
        self._revision = revision if next(listed, _NO_CHANGE_YET) == revision else None

    async def _stored_revision(self) -> tuple[int, int]:
        request = api.GetRequest(namespace=SYSTEM_NAMESPACE, collection=TOKENS, key=REVISION)
        try:
            response = await self._query.get(request, SYSTEM)
        except LoreError as error:
            if error.code is not Code.NOT_FOUND:
                raise
            return _NO_CHANGE_YET
        return _revision_of(response.record)

    def _in_force_with(self, entries: list[Memory]) -> dict[str, Token]:
        """Give the configured tokens by id, with the stored changes applied."""
        in_force = self._from_flags | self._from_file
        # For a lone gateway the file has the last word, so deleting a line ends its token.
        file_rules = self._config.alone and self._config.auth_token_file
        for entry in entries:
            if entry.data == REVOKED:
                in_force.pop(entry.key[: tokens.ID_DIGITS], None)
            elif entry.key != REVISION and not (file_rules and entry.source == ALSO_IN_FILE):
                token = tokens.parse_line(entry.data)
                in_force[token.id] = token
        return in_force

    async def _entries(self) -> list[Memory]:
        entries: list[Memory] = []
        request = api.ExportRequest(namespace=SYSTEM_NAMESPACE, collection=TOKENS, limit=MAX_BATCH)
        while True:
            page = await self._query.export(request, SYSTEM)
            entries += page.records
            request.after_id = page.cursor
            if not page.has_more:
                return entries


def _revision_of(marker: Memory) -> tuple[int, int]:
    """Give a marker's id and version, as each shard's copy counts its own versions."""
    return marker.id, marker.version


def _entry(key: str, text: str) -> Memory:
    return Memory(
        namespace=SYSTEM_NAMESPACE,
        collection=TOKENS,
        type=MEMORY_TYPE_SEMANTIC,
        key=key,
        data=text,
    )
