"""One cycle's way to storage. It gives way to requests, and in a dry run only keeps count."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from math import nan
from time import monotonic
from uuid import uuid4

from loredb.model import limits
from loredb.model.access import SYSTEM, Caller, Grant
from loredb.model.errors import Code, LoreError
from loredb.model.memories import owner_of
from loredb.runtime.worker import Worker
from loredb.v1 import storage_pb2 as st
from loredb.v1.curation_pb2 import CurateResponse, CurationAction, Tally
from loredb.v1.memory_pb2 import Condition
from loredb.v1.record_pb2 import Filter, Memory
from loredb_query.curation.metrics import failures
from loredb_query.language.words import keywords_of
from loredb_query.recall.recaller import Recaller

RULES = "rules"
DERIVED_CONFIDENCE = 0.8
SHOWN_CHARS = 200
MAX_GIVING_WAY_S = 0.05  # so that a busy server is curated too
_OVERTAKEN = (Code.CONFLICT, Code.NOT_FOUND)
_AT_A_LIMIT = (Code.QUOTA_EXCEEDED, Code.PAYLOAD_TOO_LARGE)

log = logging.getLogger(__name__)


class Cycle:
    def __init__(
        self, recaller: Recaller, worker: Worker, namespace: str, caller: Caller, dry_run: bool
    ) -> None:
        self.storage = recaller.storage
        self.worker = worker
        self.namespace = namespace
        self.dry_run = dry_run
        self.response = CurateResponse(enabled=True, dry_run=dry_run)
        self.tally = Tally()
        self.now = 0
        self.idle_users: set[str] = set()  # those with a session that has just gone idle
        self.model = space.id if (space := recaller.embedder.loader.model) else ""
        # The ids and texts of the pairs that were acted on or asked about. Each can come up twice.
        self.judged: set[tuple[int, str, int, str]] = set()
        self._gone: set[int] = set()  # what a dry run would have taken out by now
        self._recaller = recaller
        self._caller = caller
        self._holder = uuid4().hex

    async def give_way(self) -> None:
        await asyncio.sleep(0)
        give_up = monotonic() + MAX_GIVING_WAY_S
        while self._recaller.under_way and monotonic() < give_up:
            await asyncio.sleep(0.002)

    async def claim(
        self, after_row: int, limit: int, embedded: bool = False
    ) -> st.ClaimRowsResponse:
        ask = st.ClaimRowsRequest(
            namespace=self.namespace,
            holder=self._holder,
            after_row=after_row,
            limit=limit,
            model=self.model if embedded else "",
        )
        claimed = await self.storage.claim_rows(ask, SYSTEM)
        self.now = claimed.now
        return claimed

    async def save(self, progress: st.Progress | None, release: bool = False) -> None:
        put = st.PutProgressRequest(namespace=self.namespace, holder=self._holder, release=release)
        if progress is not None and not self.dry_run:
            put.progress.CopyFrom(progress)
        await self.storage.put_progress(put, SYSTEM)

    def seeing(self, owner: str | None) -> Caller:
        """One who sees what is shared, and what is this owner's."""
        return Caller("\0" if owner is None else owner, grants=(Grant(self.namespace, False),))

    async def read(self, ids: Iterable[int], caller: Caller = SYSTEM) -> list[Memory]:
        ask = st.ReadRequest(namespace=self.namespace, ids=(i for i in ids if i not in self._gone))
        return (await self.storage.read(ask, caller)).records[:] if ask.ids else []

    async def latest(self, where: Filter, limit: int, caller: Caller = SYSTEM) -> list[int]:
        """The ids of the last written, in order."""
        scan = st.ScanRequest(namespace=self.namespace, filter=where, descending=True, limit=limit)
        return (await self.storage.scan(scan, caller)).ids[::-1]

    async def similar(
        self,
        text: str,
        where: Filter,
        limit: int,
        caller: Caller,
        locator: int = 0,
        below_id: int = 0,
    ) -> dict[int, float]:
        """By words, and with a locator by meaning too: each id, with its cosine or NaN."""
        ask = st.CandidatesRequest(
            namespace=self.namespace,
            filter=where,
            text=keywords_of(text),
            bm25_b=0.75,
            limit=limit,
            model=self.model,
            similar_to=locator,
            below_id=below_id,
        )
        await self.give_way()
        try:
            found = await self.storage.candidates(ask, caller)
        except LoreError as error:
            if error.code is not Code.NOT_READY:
                raise
            ask.text = ""  # the server has no index of words
            found = await self.storage.candidates(ask, caller)
        return dict(zip(found.ids, found.similarities or [nan] * len(found.ids), strict=True))

    async def write(
        self, mutations: Sequence[st.Mutation], unchanged: Sequence[Memory] = (), by: str = RULES
    ) -> st.WriteResponse | None:
        """Make a write. None means that a limit stood in the way, or that someone came first.

        Their change will be looked at in its turn, but nothing comes back to what met a limit.
        """
        if self.dry_run:
            return st.WriteResponse()
        checks = [st.Mutation(check=Condition(id=m.id, version=m.version)) for m in unchanged]
        write = st.WriteRequest(namespace=self.namespace, mutations=[*checks, *mutations])
        if by != RULES:
            write.action, write.subject = "llm_verdict", by
        await self.give_way()
        try:
            return await self.storage.write(write, SYSTEM)
        except LoreError as error:
            if error.code in _AT_A_LIMIT:
                self._skip(unchanged, error, by)
            elif error.code not in _OVERTAKEN:
                raise
            return None

    def _skip(self, memories: Sequence[Memory], error: LoreError, by: str) -> None:
        ids = [memory.id for memory in memories]
        log.warning("curation of %r left %s as they are: %s", self.namespace, ids, error)
        failures().inc()
        memory, other, *_ = *memories, Memory(), Memory()
        reason = error.message.partition(": ")[2] if error.field else error.message
        self.note(CurationAction.KIND_SKIPPED, memory, other, by, reason)

    def note(
        self,
        kind: CurationAction.Kind,
        memory: Memory,
        other: Memory | None = None,
        by: str = RULES,
        reason: str = "",
    ) -> None:
        """Count an action, and report it if the caller may see its memories."""
        name = CurationAction.Kind.Name(kind).removeprefix("KIND_").lower()
        caller = self._caller
        setattr(self.tally, name, getattr(self.tally, name) + 1)
        if self.dry_run and name in ("retired", "merged", "archived"):
            self._gone.add(memory.id)
        other = other or Memory()
        if caller.admin or {owner_of(memory), owner_of(other)} <= {None, caller.user}:
            self.response.counts[name] += 1
            if len(self.response.actions) < limits.MAX_BATCH:
                self.response.actions.add(
                    kind=kind,
                    id=memory.id,
                    other_id=other.id,
                    text=memory.data[:SHOWN_CHARS],
                    other_text=other.data[:SHOWN_CHARS],
                    by=by,
                    reason=reason,
                )
