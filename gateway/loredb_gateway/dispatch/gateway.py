"""The path that every request takes, whichever port it came by."""

from collections.abc import AsyncGenerator, Callable, Hashable, Mapping
from typing import Any

from google.protobuf.message import Message

from loredb import __version__
from loredb.model.access import SYSTEM, Caller
from loredb.model.errors import Code, LoreError, StartupError
from loredb.model.limits import MAX_NAME_BYTES, MAX_WATCHERS
from loredb.rpc import methods
from loredb.rpc.interfaces import MemoryService
from loredb.rpc.methods import Method
from loredb.rpc.priority import prioritised
from loredb.runtime.timeline import Stage, current_timeline
from loredb.runtime.worker import Worker
from loredb.v1.changes_pb2 import ChangesResponse
from loredb.v1.memory_pb2 import PingRequest, PingResponse
from loredb.v1.record_pb2 import SCOPE_RO
from loredb.v1.stats_pb2 import StatsResponse
from loredb_gateway.auth import policy, sites
from loredb_gateway.auth.keyring import Keyring
from loredb_gateway.auth.service import TokenService
from loredb_gateway.config import GatewayConfig
from loredb_gateway.dispatch.counters import Counters
from loredb_gateway.dispatch.fairness import (
    ByteBudget,
    OpenCount,
    RateLimiter,
    RoundRobin,
    slots_by_tenant,
)

FULL_PHASE = 4
# How many calls a tenant may have under way. A read may be building a reply of the largest size,
# and other tenants' writes queue behind a bulk one. Small writes need company, to share a sync.
READS = 8
WRITES = 32
BULK_WRITES = 2
SMALL_BATCH = 16  # an insert or a transaction of more is a bulk write
HEARTBEAT_MS = 15_000

_BULK = {
    name for name, method in methods.PUBLIC.items() if method.gateway.bulk or method.gateway.removal
}
_BATCH_FIELDS = {"insert": "records", "transact": "writes"}


class Gateway:
    """Admits the requests of every port, and passes them to the query node or the tokens."""

    def __init__(self, config: GatewayConfig, query: MemoryService) -> None:
        unscoped = [method.rpc for method in methods.PUBLIC.values() if not method.scope]
        if unscoped:
            raise StartupError(f"these RPCs declare no scope: {', '.join(unscoped)}")
        self.config = config
        self.keyring = Keyring(config, query)
        self.counters = Counters()
        self.round_robin = RoundRobin()
        self.worker = Worker()  # which reads the largest JSON requests
        self.budget = ByteBudget(max(config.max_buffered_bytes, 2 * config.max_request_bytes))
        self._query = query
        self._rates = RateLimiter(config.tenant_rate_qps) if config.tenant_rate_qps else None
        self._reads = slots_by_tenant(READS)
        self._writes = slots_by_tenant(WRITES)
        self._bulk_writes = slots_by_tenant(BULK_WRITES)
        self._watchers = OpenCount(MAX_WATCHERS, "watches")
        self._identity: PingResponse | None = None
        tokens = TokenService(self.keyring, query)
        self._handlers = {
            name: prioritised(method, getattr(query, name))
            for name, method in methods.MEMORY.items()
        }
        self._handlers |= {name: getattr(tokens, name) for name in methods.TOKENS}

    def check_site(self, headers: Mapping[str, str]) -> None:
        """Refuse an HTTP request from another web site, unless tokens guard against that."""
        if not self.keyring.required:
            sites.check_site(headers, self.config.http_hosts)

    async def ping(self) -> PingResponse:
        """Say what this server is. Once storage has answered, the gateway answers alone."""
        if self._identity is None:
            self._identity = await self._query.ping(PingRequest(), SYSTEM)
            self._identity.version = __version__
            self._identity.phase = self.config.phase
        return self._identity

    async def admit(self, method: Method, caller: Caller, namespace: str | None) -> Hashable:
        """Wait for a turn, make the checks that need no valid request, and give the tenant.

        The order of the checks is AegisDB's, which decides the error when several would fail.
        """
        if timeline := current_timeline.get():
            timeline.caller = caller
            timeline.namespace = caller.home or (namespace or "")[:MAX_NAME_BYTES]
        tenant = caller.user or ("namespace", namespace)
        await self.round_robin.wait_for_turn(tenant)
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
        token_wins: bool = False,
    ) -> Any:
        """Answer a request of an authenticated caller.

        `namespace` is the one that it names at the top. `build_request` gives its message, or
        raises what is wrong with that, and is called only once the request is admitted.
        `token_wins` is as in `policy.bind_namespace`.
        """
        tenant = await self.admit(method, caller, namespace)
        request: Any = build_request()
        caller = policy.bind_namespace(method, request, caller, token_wins)
        if method.name in ("changes", "copy") and request.wait_ms:  # it holds no slot as it waits
            with self._watchers.counting(tenant):
                handler = self._handlers[method.name]
                return await handler(request, policy.reading_as(request, caller))
        if self.config.phase < FULL_PHASE:
            policy.check_phase(method, request, self.config.phase)
        if self._rates and not caller.admin:
            for other in policy.further_namespaces(method, request) - {caller.home, namespace}:
                self._rates.spend(other)

        if method.scope == SCOPE_RO:
            slots = self._reads
        elif method.name in _BULK:
            slots = self._bulk_writes
        elif method.name in _BATCH_FIELDS:
            size = len(getattr(request, _BATCH_FIELDS[method.name]))
            slots = self._bulk_writes if size > SMALL_BATCH else self._writes
        else:
            slots = self._writes
        slot = slots(tenant)
        if slot.locked():
            with Stage("queue"):
                await slot.acquire()
        else:
            await slot.acquire()
        try:
            response = await self._handlers[method.name](
                request, policy.reading_as(request, caller)
            )
        finally:
            slot.release()
        self.counters.count_outcome(method.name, response)
        if method.name == "stats":
            self._complete_stats(response)
        return response

    async def watch(
        self,
        secret: str | None,
        namespace: str | None,
        build_request: Callable[[], Message],
        token_wins: bool = False,
    ) -> AsyncGenerator[ChangesResponse, None]:
        """Yield changes until the token ends. The other arguments are as in `call`.

        Nothing is read ahead: a slow watcher only falls behind in the log.
        """
        method = methods.PUBLIC["watch"]
        caller = await self.keyring.authenticate(secret)
        tenant = await self.admit(method, caller, namespace)
        request: Any = build_request()
        caller = policy.bind_namespace(method, request, caller, token_wins)
        request.wait_ms = 0  # the first response comes at once
        with self._watchers.counting(tenant):
            while True:
                response = await self._query.changes(request, policy.reading_as(request, caller))
                if await self.keyring.authenticate(secret) != caller:
                    raise LoreError(Code.UNAUTHORIZED, "the token has changed", "token")
                yield response
                request.after = response.position
                request.wait_ms = HEARTBEAT_MS
                if response.has_more:
                    await self.round_robin.wait_for_turn(tenant)

    def _complete_stats(self, stats: StatsResponse) -> None:
        """Add what only the gateway knows to the other roles' figures."""
        stats.version = __version__
        stats.phase = self.config.phase
        self.counters.report(stats)
        stats.tenant_limits.rate_qps = self.config.tenant_rate_qps
        if not stats.tenant_limits.ListFields():
            stats.ClearField("tenant_limits")
            stats.ClearField("tenants")
