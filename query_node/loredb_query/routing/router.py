"""StorageService over shards: each call goes where its namespace or ids are, or else everywhere.

Most RPCs need nothing here, as their options in storage.proto say how they are routed. Those with
a method of their own are split between shards, or choose theirs in some other way.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from copy import copy
from functools import partial
from typing import Any

from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import Topology
from loredb.internal import storage_pb2 as st
from loredb.internal.routing_pb2 import ROUTING_BY_BACKUP, ROUTING_PLACING
from loredb.model import ids
from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError, invalid, refused
from loredb.rpc.interfaces import Dial
from loredb.rpc.messages import altered
from loredb.rpc.methods import STORAGE
from loredb.runtime.tasks import repeating
from loredb.v1.changes_pb2 import ChangesRequest
from loredb.v1.copy_pb2 import CopyRequest
from loredb.v1.memory_pb2 import NamespaceRenameRequest, PingRequest
from loredb.v1.safety_pb2 import AuditRequest, BackupStartRequest
from loredb_query.routing.addresses import Addresses
from loredb_query.routing.admin import ClusterAdmin, no_such_shard
from loredb_query.routing.answers import merged, merged_reads, merged_writes
from loredb_query.routing.leaders import Leaders
from loredb_query.routing.placement import Placement
from loredb_query.routing.token_copies import TokenCopies, is_about_tokens

MAX_CLAIM_WAIT_MS = 2000  # brief, as another shard may come up meanwhile


@asynccontextmanager
async def open_router(etcd: Etcd, dial: Dial) -> AsyncIterator["Router"]:
    """Give a router that follows the cluster in etcd while the block lasts."""
    topology = Topology(etcd)
    leaders = Leaders(topology, dial)
    placement = Placement(etcd, topology, leaders)
    tokens = TokenCopies(etcd, topology, leaders)
    async with repeating(topology.follow, placement.follow, placement.roll.keep, tokens.keep):
        yield Router(topology, leaders, placement, tokens, dial)


class Router:
    """Stands in for one storage node, in front of the leaders of all the shards."""

    def __init__(
        self,
        topology: Topology,
        leaders: Leaders,
        placement: Placement,
        tokens: TokenCopies,
        dial: Dial,
    ) -> None:
        self._topology = topology
        self._leaders = leaders
        self._placement = placement
        self._tokens = tokens
        self._addresses = Addresses(topology, leaders, placement)
        self._claims = 0  # so far; the shards take turns to be asked first for texts
        admin = ClusterAdmin(topology, leaders, placement, dial)
        self.cluster_status = admin.cluster_status
        self.switchover = admin.switchover

    def __getattr__(self, name: str) -> Callable[[Any, Caller], Awaitable[Any]]:
        return partial(self._route, name)

    async def _route(self, name: str, request: Any, caller: Caller) -> Any:
        """Make a call as its options say."""
        routing = STORAGE[name].storage.routing
        if routing == ROUTING_BY_BACKUP:
            prefix, _, request.backup = request.backup.partition("-")  # as `backup_start` made it
            by_prefix = {str(number): number for number in self._topology.founded}
            return await self._leaders.call(by_prefix.get(prefix, 0), name, request, caller)
        if routing == ROUTING_PLACING:
            adds = not getattr(request, "dry_run", False)
            home = await self._addresses.of_namespace(request.namespace, caller, adds=adds)
            return await self._leaders.call(home, name, request, caller)
        shards = await self._addresses.of_request(request)
        return await self._gather(name, dict.fromkeys(shards, request), caller)

    async def _gather(self, name: str, requests: Mapping[int, Any], caller: Caller) -> Any:
        """Send each shard its request, and make one answer of theirs."""
        number, request = next(iter(requests.items()))
        if len(requests) == 1:
            return await self._leaders.call(number, name, request, caller)
        is_recall = name == "candidates" and request.HasField("context")
        may_skip = name == "read" and request.skip_unavailable
        tolerant = STORAGE[name].storage.partial or is_recall or may_skip
        answers = await self._leaders.call_each(name, requests, caller, tolerant=tolerant)
        whole = merged(name, request, list(answers.values()))
        if hasattr(whole, "missing_shards"):
            whole.missing_shards.extend(sorted(requests.keys() - answers.keys()))
        return whole

    async def ping(self, request: PingRequest, caller: Caller) -> Any:
        """Ask until one shard answers, as gateways are ready only while this does."""
        for number in self._leaders.led():
            answer = await self._leaders.call_briefly(number, "ping", request, caller)
            if answer is not None:
                return answer
        return await self._leaders.call(self._leaders.any_shard(), "ping", request, caller)

    async def write(self, request: st.WriteRequest, caller: Caller) -> Any:
        """Write, and if that changed the tokens, make the change hold on every shard."""
        done = await self._write(request, caller)
        inserts = (mutation.insert for mutation in request.mutations)
        if caller.system and any(is_about_tokens(new.namespace, new.collection) for new in inserts):
            await self._tokens.announce()
        return done

    async def _write(self, request: st.WriteRequest, caller: Caller) -> Any:
        """Write to one shard. Only a write whose mutations each stand alone may span several."""
        mutations = request.mutations
        if request.HasField("namespace"):
            adds = not request.dry_run and any(each.HasField("insert") for each in mutations)
            home = await self._addresses.of_namespace(request.namespace, caller, adds=adds)
            return await self._leaders.call(home, "write", request, caller)

        positions = defaultdict[int, list[int]](list)  # of each shard's mutations
        for position, mutation in enumerate(mutations):
            number = await self._addresses.of_mutation(mutation, caller, dry_run=request.dry_run)
            positions[number].append(position)
        if len(positions) <= 1:
            only = min(positions, default=self._leaders.any_shard())
            return await self._leaders.call(only, "write", request, caller)
        if not all(mutation.if_absent or mutation.best_effort for mutation in mutations):
            raise invalid("records", "are for several shards, and one write is atomic only on one")
        requests = {
            number: altered(request, mutations=[mutations[position] for position in own])
            for number, own in positions.items()
        }
        return merged_writes(positions, await self._leaders.call_each("write", requests, caller))

    async def read(self, request: st.ReadRequest, caller: Caller) -> Any:
        """Read each record from its own shard, and give them in the order asked for."""
        if request.locators:
            field = "locators"
            groups = self._addresses.grouped(request.locators[:], ids.shard_of_locator)
        elif request.ids:
            field = "ids"
            groups = self._addresses.grouped(request.ids[:], ids.shard_of)
        else:
            return await self._read_by_key(request, caller)
        if len(groups) == 1:
            return await self._leaders.call(min(groups), "read", request, caller)
        requests = {number: altered(request, **{field: own}) for number, own in groups.items()}
        return merged_reads(request, await self._leaders.call_each("read", requests, caller))

    async def _read_by_key(self, request: st.ReadRequest, caller: Caller) -> Any:
        if not (request.key or request.exporting):  # such as the hits of a search that had none
            return st.ReadResponse()
        if is_about_tokens(request.namespace, request.collection) and caller.system:
            return await self._tokens.read("read", request, caller)
        found = await self._route("read", request, caller)
        if len(found.records) > 1:
            raise invalid("namespace", "is needed, as several namespaces have this key")
        return found

    async def scan(self, request: st.ScanRequest, caller: Caller) -> Any:
        """Scan as any call is routed, except that tokens may be listed from a copy."""
        if is_about_tokens(request.namespace, request.filter.collection) and caller.system:
            return await self._tokens.scan(request, caller)
        return await self._route("scan", request, caller)

    async def candidates(self, request: st.CandidatesRequest, caller: Caller) -> Any:
        """Search on each shard those of a recall's namespaces that it holds."""
        if not request.context.namespaces:
            return await self._route("candidates", request, caller)
        namespaces = defaultdict[int, list[str]](list)
        for namespace in request.context.namespaces:
            namespaces[await self._placement.shard_to_ask(namespace)].append(namespace)
        requests = {}
        for number, own in namespaces.items():
            requests[number] = copy(request)
            requests[number].context.namespaces[:] = own
        return await self._gather("candidates", requests, caller)

    async def note_usage(self, request: st.NoteUsageRequest, caller: Caller) -> Any:
        """Count each memory's use on its own shard, and the tally on the namespace's."""
        home = await self._placement.shard_to_ask(request.namespace)
        groups = self._addresses.grouped(request.locators, ids.shard_of_locator)
        requests = {number: st.NoteUsageRequest(locators=own) for number, own in groups.items()}
        requests[home] = altered(request, locators=groups.get(home, ()))
        return (await self._leaders.call_each("note_usage", requests, caller))[home]

    async def changes(self, request: ChangesRequest, caller: Caller) -> Any:
        return await self._follow("changes", request, caller)

    async def copy(self, request: CopyRequest, caller: Caller) -> Any:
        return await self._follow("copy", request, caller)

    async def _follow(
        self, name: str, request: ChangesRequest | CopyRequest, caller: Caller
    ) -> Any:
        """Give what any shard has now, or else wait for the first that has something."""
        home = None
        if request.HasField("namespace"):
            home = await self._placement.find(request.namespace)
        # A namespace that is not placed yet could turn up anywhere.
        shards = self._topology.founded if home is None else [home]
        first_wait_ms = request.wait_ms if len(shards) == 1 else 0
        requests = dict.fromkeys(shards, altered(request, wait_ms=first_wait_ms))
        answers = await self._leaders.call_each(name, requests, caller)
        whole = merged(name, request, list(answers.values()))
        if request.wait_ms > first_wait_ms and not (whole.changes or whole.has_more):
            requests = {
                number: altered(request, after=answer.position)
                for number, answer in answers.items()
            }
            number, whole = await self._leaders.call_for_first(name, requests, caller)
            answers[number] = whole
        whole.position = ",".join(answer.position for answer in answers.values())
        return whole

    async def claim_texts(self, request: st.ClaimTextsRequest, caller: Caller) -> Any:
        """Claim from the next shard that has texts to embed, or else wait for the first to."""
        led = sorted(self._leaders.led())
        self._claims += 1
        start = self._claims % max(len(led), 1)
        at_once = altered(request, wait_ms=0)
        idle = []
        for number in led[start:] + led[:start]:
            try:
                work = await self._leaders.call(number, "claim_texts", at_once, caller)
            except LoreError as error:
                if error.code is not Code.UNAVAILABLE:
                    raise
                continue
            if work.HasField("claim"):
                work.claim.shard = number
                return work
            idle.append(number)

        waiting = altered(request, wait_ms=min(request.wait_ms, MAX_CLAIM_WAIT_MS))
        requests = dict.fromkeys(idle or [0], waiting)
        number, work = await self._leaders.call_for_first("claim_texts", requests, caller)
        if work.HasField("claim"):
            work.claim.shard = number
        return work

    async def put_vectors(self, request: st.PutVectorsRequest, caller: Caller) -> Any:
        """Give the vectors to the shard that their texts were claimed from."""
        return await self._leaders.call(request.claim.shard, "put_vectors", request, caller)

    async def namespace_rename(self, request: NamespaceRenameRequest, caller: Caller) -> Any:
        """Place the new name on the old one's shard, as no data moves between shards."""
        home = await self._placement.shard_to_ask(request.old_name)
        if await self._placement.place(request.new_name, home) != home:
            raise refused(Code.CONFLICT, "new_name", "is or was a namespace on another shard")
        return await self._leaders.call(home, "namespace_rename", request, caller)

    async def audit(self, request: AuditRequest, caller: Caller) -> Any:
        """List the audit trail. Across several shards, the cursor is a time."""
        shards = await self._addresses.of_request(request)
        if len(shards) > 1 and request.cursor:
            request = altered(request, cursor=0, end_time=request.cursor)
        return await self._gather("audit", dict.fromkeys(shards, request), caller)

    async def backup_start(self, request: BackupStartRequest, caller: Caller) -> Any:
        """Start a backup of one shard, and put that shard's number in the backup's name."""
        shards = self._topology.founded
        is_ambiguous = len(shards) > 1 and not request.HasField("shard")
        if request.shard not in shards or is_ambiguous:
            raise no_such_shard(shards)
        started = await self._leaders.call(request.shard, "backup_start", request, caller)
        started.backup = f"{request.shard}-{started.backup}"
        return started
