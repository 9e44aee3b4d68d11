"""The path that every request takes, whichever port it came by."""

import logging
from collections.abc import AsyncGenerator, Callable, Hashable, Mapping
from typing import Any

from google.protobuf.message import Message

from loredb import __version__
from loredb.model.access import ANYONE, SYSTEM, Caller
from loredb.model.errors import Code, LoreError, StartupError
from loredb.model.limits import MAX_WATCHERS
from loredb.rpc import methods
from loredb.rpc.interfaces import MemoryService
from loredb.rpc.methods import Method
from loredb.runtime.network import is_loopback
from loredb.runtime.worker import Worker
from loredb.v1.changes_pb2 import ChangesResponse
from loredb.v1.memory_pb2 import PingRequest, PingResponse
from loredb.v1.record_pb2 import SCOPE_RO
from loredb.v1.safety_pb2 import AdoptRequest
from loredb.v1.stats_pb2 import StatsResponse
from loredb_gateway.auth import policy, sites
from loredb_gateway.auth.keyring import Keyring
from loredb_gateway.auth.service import TokenService
from loredb_gateway.config import GatewayConfig
from loredb_gateway.dispatch.counters import Counters
from loredb_gateway.dispatch.fairness import (
    ByteBudget,
    Headcount,
    RateLimiter,
    Turns,
    slots_by_tenant,
)

FULL_PHASE = 4
# How many calls a tenant may have under way. A read may be building a reply of the largest size,
# and other tenants' writes queue behind a bulk one. Small writes need company, to share a sync.
READS, WRITES, BULK_WRITES = 8, 32, 2
SMALL_BATCH = 16
HEARTBEAT_MS = 15_000

log = logging.getLogger(__name__)


class Gateway:
    def __init__(self, config: GatewayConfig, query: MemoryService) -> None:
        if unscoped := [method.rpc for method in methods.PUBLIC.values() if not method.scope]:
            raise StartupError(f"these RPCs declare no scope: {', '.join(unscoped)}")
        self.config = config
        self.keyring = Keyring(config, query)
        self.counters = Counters()
        self.turns = Turns()
        self.worker = Worker()  # which reads the largest JSON requests
        self.budget = ByteBudget(max(config.max_buffered_bytes, 2 * config.max_request_bytes))
        self._query = query
        self._rates = RateLimiter(config.tenant_rate_qps) if config.tenant_rate_qps else None
        self._reads, self._writes, self._bulk_writes = map(
            slots_by_tenant, (READS, WRITES, BULK_WRITES)
        )
        self._watchers = Headcount(MAX_WATCHERS, "watches")
        self._identity: PingResponse | None = None
        tokens = TokenService(self.keyring, query)
        self._handlers = {name: getattr(query, name) for name in methods.MEMORY}
        self._handlers |= {name: getattr(tokens, name) for name in methods.TOKENS}

    async def prepare(self) -> None:
        """Call before listening."""
        config = self.config
        exposed = not (is_loopback(config.bind) or config.insecure or self.keyring.required)
        if config.alone or exposed:
            await self.keyring.refresh()
        if config.replicated and config.alone and not config.read_only:
            await self.keyring.tell_replicas()
        if exposed and not self.keyring.required:
            raise StartupError(
                f"anyone who reaches {config.bind} could read and erase every memory: "
                "pass --auth-token-file (see `loredb gen-token`), or --insecure to accept that"
            )

    async def warn_of_unowned(self) -> None:
        """Log how many private memories only admins can see, as they are from before tokens."""
        try:
            unowned = (await self._query.adopt(AdoptRequest(dry_run=True), ANYONE)).adopted
        except LoreError:  # as on a replica, whose primary says so
            return
        if unowned:
            log.warning(
                "%d private memories were written while tokens were off, so only admins see them: "
                "give them to their user with `loredb adopt USER`",
                unowned,
            )

    def check_site(self, headers: Mapping[str, str]) -> None:
        """Refuse an HTTP request from another web site, unless tokens guard against that."""
        if not self.keyring.required:
            sites.check_site(headers, self.config.http_hosts)

    async def ping(self) -> PingResponse:
        """Once storage has answered, the gateway answers alone."""
        if self._identity is None:
            self._identity = await self._query.ping(PingRequest(), SYSTEM)
            self._identity.version, self._identity.phase = __version__, self.config.phase
        return self._identity

    async def admit(self, method: Method, caller: Caller, namespace: str | None) -> Hashable:
        """The checks that need no valid request, in NDJSON's order. Returns the tenant."""
        tenant = caller.user or ("namespace", namespace)
        await self.turns.take(tenant)
        policy.check_write(method, caller, self.config)
        if self._rates and not caller.admin:
            # Naming someone else's namespace must not spend that one's budget.
            granted = namespace if namespace is not None and caller.may_read(namespace) else None
            self._rates.spend(caller.home or granted or ("user", caller.user))
        policy.check_admin(method, caller, self.config)
        return tenant

    async def call(
        self,
        method: Method,
        caller: Caller,
        namespace: str | None,
        build_request: Callable[[], Message],
        pin: bool = False,
    ) -> Any:
        tenant = await self.admit(method, caller, namespace)
        request: Any = build_request()
        caller = policy.bind_namespace(method, request, caller, pin)
        if method.name == "changes" and request.wait_ms:  # it must not hold a slot as it waits
            with self._watchers.one_more(tenant):
                return await self._query.changes(request, caller)
        if self.config.phase < FULL_PHASE:
            policy.check_phase(method, request, self.config.phase)
        if self._rates and not caller.admin:
            for other in policy.further_namespaces(method, request) - {caller.home, namespace}:
                self._rates.spend(other)
        slots = self._reads if method.scope == SCOPE_RO else self._writes
        if method.name in ("insert", "transact"):
            size = len(request.records if method.name == "insert" else request.writes)
            slots = self._bulk_writes if size > SMALL_BATCH else slots
        elif method.gateway.bulk or method.gateway.removal:
            slots = self._bulk_writes
        async with slots(tenant):
            response = await self._handlers[method.name](request, caller)
        self.counters.count_outcome(method.name, response)
        if method.name == "stats":
            self._complete(response)
        return response

    async def watch(
        self,
        secret: str | None,
        namespace: str | None,
        build_request: Callable[[], Message],
        pin: bool = False,
    ) -> AsyncGenerator[ChangesResponse, None]:
        """Nothing is read ahead: a slow watcher only falls behind in the log."""
        method, caller = methods.PUBLIC["watch"], await self.keyring.authenticate(secret)
        tenant = await self.admit(method, caller, namespace)
        request: Any = build_request()
        caller, request.wait_ms = policy.bind_namespace(method, request, caller, pin), 0
        with self._watchers.one_more(tenant):
            while True:
                response = await self._query.changes(request, caller)
                if await self.keyring.authenticate(secret) != caller:
                    raise LoreError(Code.UNAUTHORIZED, "the token has changed", "token")
                yield response
                request.after, request.wait_ms = response.position, HEARTBEAT_MS
                if response.has_more:
                    await self.turns.take(tenant)

    def _complete(self, stats: StatsResponse) -> None:
        stats.version, stats.phase = __version__, self.config.phase
        self.counters.report(stats)
        stats.tenant_limits.rate_qps = self.config.tenant_rate_qps
        if not stats.tenant_limits.ListFields():
            stats.ClearField("tenant_limits")
            stats.ClearField("tenants")
