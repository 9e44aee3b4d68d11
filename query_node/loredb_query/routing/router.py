"""StorageService over shards: each call goes where its namespace or ids are, or else everywhere."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from copy import copy
from functools import partial
from typing import Any

from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import Topology
from loredb.model import ids
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import Code, LoreError, invalid, refused
from loredb.rpc.interfaces import Dial
from loredb.rpc.messages import altered
from loredb.rpc.methods import STORAGE
from loredb.runtime.tasks import repeating
from loredb.v1 import safety_pb2 as safe
from loredb.v1 import storage_pb2 as st
from loredb.v1.changes_pb2 import ChangesRequest, ChangesResponse
from loredb.v1.memory_pb2 import NamespaceRenameRequest, PingRequest
from loredb.v1.options_pb2 import ROUTING_BY_BACKUP, ROUTING_PLACING
from loredb_query.routing.admin import Overseer
from loredb_query.routing.answers import merged
from loredb_query.routing.leaders import Leaders
from loredb_query.routing.placement import Placement
from loredb_query.routing.token_copies import TokenCopies, is_about_tokens


@asynccontextmanager
async def open_router(etcd: Etcd, dial: Dial) -> AsyncIterator["Router"]:
    leaders = Leaders(topology := Topology(etcd), dial)
    placement = Placement(etcd, topology, leaders)
    tokens = TokenCopies(etcd, topology, leaders)
    async with repeating(topology.follow, placement.follow, placement.roll.keep, tokens.keep):
        yield Router(topology, leaders, placement, tokens, dial)


class Router:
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
        self._call = leaders.call
        self._ask = leaders.call_each
        self._first = leaders.call_for_first
        overseer = Overseer(topology, leaders, placement, dial)
        self.cluster_status, self.switchover = overseer.cluster_status, overseer.switchover
        self._turn = 0

    def __getattr__(self, name: str) -> Callable[[Any, Caller], Awaitable[Any]]:
        return partial(self._by_address, name)

    async def ping(self, request: PingRequest, caller: Caller) -> Any:
        """Ask until one shard answers, as gateways are ready only while this does."""
        for number in self._leaders.led():
            answer = await self._leaders.call_briefly(number, "ping", request, caller)
            if answer is not None:
                return answer
        return await self._call(self._leaders.any_shard(), "ping", request, caller)

    async def scan(self, request: st.ScanRequest, caller: Caller) -> Any:
        if is_about_tokens(request.namespace, request.filter.collection) and caller.system:
            return await self._tokens.scan(request, caller)
        return await self._by_address("scan", request, caller)

    async def write(self, request: st.WriteRequest, caller: Caller) -> Any:
        done = await self._write(request, caller)
        inserts = (mutation.insert for mutation in request.mutations)
        if caller.system and any(is_about_tokens(m.namespace, m.collection) for m in inserts):
            await self._tokens.announce()
        return done

    async def _write(self, request: st.WriteRequest, caller: Caller) -> Any:
        mutations, places = request.mutations, defaultdict[int, list[int]](list)
        if request.HasField("namespace"):
            adds = not request.dry_run and any(each.HasField("insert") for each in mutations)
            return await self._call(
                await self._home(request.namespace, adds, caller), "write", request, caller
            )
        for position, mutation in enumerate(mutations):
            part, adds = (
                getattr(mutation, mutation.WhichOneof("kind") or ""),
                mutation.HasField("insert"),
            )
            target = 0 if adds else int(getattr(part, "to_id", 0)) or int(getattr(part, "id", 0))
            if target:
                places[self._founded(ids.shard_of(target))].append(position)
            else:
                places[
                    await self._home(part.namespace, adds and not request.dry_run, caller)
                ].append(position)
        if len(places) <= 1:
            only = min(places, default=self._leaders.any_shard())
            return await self._call(only, "write", request, caller)
        if not all(mutation.if_absent or mutation.best_effort for mutation in mutations):
            raise invalid("records", "are for several shards, and one write is atomic only on one")
        parts = {
            n: altered(request, mutations=[mutations[p] for p in own]) for n, own in places.items()
        }
        whole, records = st.WriteResponse(), dict[int, Any]()
        for number, done in (await self._ask("write", parts, caller)).items():
            records |= dict(zip(places[number], done.records, strict=False))
            whole.existing.extend(places[number][position] for position in done.existing)
            whole.deleted += done.deleted
        whole.records.extend(records[position] for position in sorted(records))
        return whole

    async def read(self, request: st.ReadRequest, caller: Caller) -> Any:
        field, homes = (
            ("locators", ids.shard_of_locator) if request.locators else ("ids", ids.shard_of)
        )
        if not (wanted := getattr(request, field)[:]):
            if not (request.key or request.exporting):  # such as the hits of a search that had none
                return st.ReadResponse()
            if is_about_tokens(request.namespace, request.collection) and caller.system:
                return await self._tokens.read("read", request, caller)
            found = await self._by_address("read", request, caller)
            if len(found.records) > 1:
                raise invalid("namespace", "is needed, as several namespaces have this key")
            return found
        groups = self._grouped(wanted, homes)
        if len(groups) == 1:
            return await self._call(min(groups), "read", request, caller)
        parts = await self._ask(
            "read", {n: altered(request, **{field: g}) for n, g in groups.items()}, caller
        )
        # Each shard answers in order, and leaves out only what has just gone.
        queues, whole = {n: part.records[::-1] for n, part in parts.items()}, st.ReadResponse()
        for each in wanted:
            queue, number = queues.get(homes(each)), homes(each)
            if queue and (field == "locators" or queue[-1].id == each):
                whole.records.append(queue.pop())
            elif number in parts and parts[number].truncated and not queue:
                whole.truncated = True
                break
        return whole

    async def note_usage(self, request: st.NoteUsageRequest, caller: Caller) -> Any:
        home = await self._placement.shard_to_ask(request.namespace)
        groups = self._grouped(request.locators, ids.shard_of_locator)
        parts = {number: st.NoteUsageRequest(locators=own) for number, own in groups.items()}
        parts[home] = altered(request, locators=groups.get(home, ()))
        return (await self._ask("note_usage", parts, caller))[home]

    async def candidates(self, request: st.CandidatesRequest, caller: Caller) -> Any:
        places = defaultdict[int, list[str]](list)
        for namespace in request.context.namespaces:
            places[await self._placement.shard_to_ask(namespace)].append(namespace)
        parts = {number: copy(request) for number in places}
        for number, part in parts.items():
            part.context.namespaces[:] = places[number]
        return await self._gather("candidates", parts or await self._addressed(request), caller)

    async def changes(self, request: ChangesRequest, caller: Caller) -> ChangesResponse:
        # A namespace that is not placed yet could turn up anywhere.
        home = (
            await self._placement.find(request.namespace) if request.HasField("namespace") else None
        )
        numbers = self._topology.founded if home is None else [home]
        at_once = altered(request, wait_ms=request.wait_ms * (len(numbers) == 1))
        answers = await self._ask("changes", dict.fromkeys(numbers, at_once), caller)
        whole: ChangesResponse = merged("changes", request, list(answers.values()))
        if request.wait_ms > at_once.wait_ms and not (whole.changes or whole.has_more):
            waiting = {n: altered(request, after=part.position) for n, part in answers.items()}
            number, whole = await self._first("changes", waiting, caller)
            answers[number] = whole
        whole.position = ",".join(part.position for part in answers.values())
        return whole

    async def claim_texts(self, request: st.ClaimTextsRequest, caller: Caller) -> Any:
        led = sorted(self._leaders.led())
        self._turn += 1
        start = self._turn % max(len(led), 1)
        at_once = altered(request, wait_ms=0)
        answering = []
        for number in led[start:] + led[:start]:
            try:
                work = await self._call(number, "claim_texts", at_once, caller)
            except LoreError as error:
                if error.code is not Code.UNAVAILABLE:
                    raise
                continue
            if work.HasField("claim"):
                break
            answering.append(number)
        else:  # briefly, as another shard may come up meanwhile
            waiting = altered(request, wait_ms=min(request.wait_ms, 2000))
            requests = dict.fromkeys(answering or [0], waiting)
            number, work = await self._first("claim_texts", requests, caller)
        if work.HasField("claim"):
            work.claim.shard = number
        return work

    async def put_vectors(self, request: st.PutVectorsRequest, caller: Caller) -> Any:
        return await self._call(request.claim.shard, "put_vectors", request, caller)

    async def namespace_rename(self, request: NamespaceRenameRequest, caller: Caller) -> Any:
        home = await self._placement.shard_to_ask(request.old_name)
        if await self._placement.place(request.new_name, home) != home:
            raise refused(Code.CONFLICT, "new_name", "is or was a namespace on another shard")
        return await self._call(home, "namespace_rename", request, caller)

    async def audit(self, request: safe.AuditRequest, caller: Caller) -> Any:
        if len(numbers := await self._reach(request)) > 1 and request.cursor:
            request = altered(request, cursor=0, end_time=request.cursor)
        return await self._gather("audit", dict.fromkeys(numbers, request), caller)

    async def backup_start(self, request: safe.BackupStartRequest, caller: Caller) -> Any:
        numbers = self._topology.founded
        if request.shard not in numbers or (numbers[1:] and not request.HasField("shard")):
            raise invalid("shard", f"must be one of {', '.join(map(str, numbers))}")
        started = await self._call(request.shard, "backup_start", request, caller)
        started.backup = f"{request.shard}-{started.backup}"
        return started

    async def _by_address(self, name: str, request: Any, caller: Caller) -> Any:
        routing = STORAGE[name].storage.routing
        if routing == ROUTING_BY_BACKUP:
            number, _, request.backup = request.backup.partition("-")
            known = {str(each): each for each in self._topology.founded}
            return await self._call(known.get(number, 0), name, request, caller)
        if routing == ROUTING_PLACING:
            adds = not getattr(request, "dry_run", False)
            return await self._call(
                await self._home(request.namespace, adds, caller), name, request, caller
            )
        return await self._gather(name, await self._addressed(request), caller)

    async def _addressed(self, request: Any) -> dict[int, Any]:
        return dict.fromkeys(await self._reach(request), request)

    async def _reach(self, request: Any) -> list[int]:
        fields = request.DESCRIPTOR.fields_by_name
        if (
            named := [request.id] * request.HasField("id")
            if "id" in fields
            else getattr(request, "ids", ())
        ):
            return [self._founded(ids.shard_of(named[0]))]
        if "namespace" in fields and not (
            fields["namespace"].has_presence and namespace_of(request) is None
        ):
            return [await self._placement.shard_to_ask(request.namespace)]
        return self._topology.founded

    async def _home(self, namespace: str, adds: bool, caller: Caller) -> int:
        if adds and caller.may_write(namespace):
            return await self._placement.place(namespace)
        return await self._placement.shard_to_ask(namespace)

    async def _gather(self, name: str, requests: Mapping[int, Any], caller: Caller) -> Any:
        number, request = next(iter(requests.items()))
        if len(requests) == 1:
            return await self._call(number, name, request, caller)
        tolerant = STORAGE[name].storage.partial or (
            name == "candidates" and request.HasField("context")
        )
        answers = await self._ask(name, requests, caller, tolerant)
        whole = merged(name, request, list(answers.values()))
        if hasattr(whole, "missing_shards"):
            whole.missing_shards.extend(sorted(requests.keys() - answers.keys()))
        return whole

    def _founded(self, number: int) -> int:
        """Give that shard if it exists. If not, any other can say that there is no such memory."""
        exists = self._topology[number].epoch or number in self._placement.roll.numbers
        return number if exists else self._leaders.any_shard()

    def _grouped(self, numbers: Iterable[int], home: Callable[[int], int]) -> dict[int, list[int]]:
        groups = defaultdict(list)
        for each in numbers:
            groups[self._founded(home(each))].append(each)
        return groups
