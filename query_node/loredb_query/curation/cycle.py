"""One cycle's way to storage. It gives way to requests, and in a dry run only keeps count."""

import logging
from collections.abc import Iterable, Sequence
from math import nan
from uuid import uuid4

from loredb.internal import storage_pb2 as st
from loredb.model import limits
from loredb.model.access import SYSTEM, Caller, Grant
from loredb.model.errors import Code, LoreError
from loredb.model.memories import owner_of
from loredb.rpc.priority import giving_way
from loredb.runtime.worker import Worker
from loredb.v1.curation_pb2 import CurateResponse, CurationAction, Tally
from loredb.v1.memory_pb2 import Condition
from loredb.v1.record_pb2 import Filter, Memory
from loredb_query.curation.metrics import failures
from loredb_query.language.words import keywords_of
from loredb_query.recall.recaller import Recaller
from loredb_query.records.reader import Reader

RULES = "rules"  # the author of an action that no LLM had a part in
DERIVED_CONFIDENCE = 0.8
SHOWN_CHARS = 200
BM25_B = 0.75
_NOBODY = "\0"  # no user has this name
_OVERTAKEN = (Code.CONFLICT, Code.NOT_FOUND)
_AT_A_LIMIT = (Code.QUOTA_EXCEEDED, Code.PAYLOAD_TOO_LARGE)
_REMOVALS = (CurationAction.KIND_RETIRED, CurationAction.KIND_MERGED, CurationAction.KIND_ARCHIVED)

log = logging.getLogger(__name__)


class Cycle:
    """One run of curation in one namespace, with the account of what it has done."""

    def __init__(
        self, recaller: Recaller, worker: Worker, namespace: str, caller: Caller, dry_run: bool
    ) -> None:
        self.storage = giving_way(recaller.storage)
        self.worker = worker
        self.namespace = namespace
        self.dry_run = dry_run
        self.response = CurateResponse(enabled=True, dry_run=dry_run)
        self.tally = Tally()
        self.now = 0  # by storage's clock, at the last claim
        self.idle_users: set[str] = set()  # those with a session that has just gone idle
        # The ids and texts of the pairs that were acted on or asked about. Each can come up twice.
        self.judged: set[tuple[int, str, int, str]] = set()
        self._gone: set[int] = set()  # what a dry run would have taken out by now
        self._caller = caller
        self._holder = uuid4().hex  # this cycle's name on the lease
        space = recaller.embedder.loader.model
        self._model_id = space.id if space else ""

    async def take_lease(self) -> st.ClaimRowsResponse:
        """Take or renew the namespace's lease. While another cycle has it, this is a CONFLICT."""
        return await self.claim(after_row=0, limit=0)

    async def claim(
        self, after_row: int, limit: int, *, embedded: bool = False
    ) -> st.ClaimRowsResponse:
        """Read rows under the lease. With `embedded`, stop where the model's vectors do."""
        request = st.ClaimRowsRequest(
            namespace=self.namespace,
            holder=self._holder,
            after_row=after_row,
            limit=limit,
            model=self._model_id if embedded else "",
        )
        claimed = await self.storage.claim_rows(request, SYSTEM)
        self.now = claimed.now
        return claimed

    async def save(self, progress: st.Progress | None, *, release: bool = False) -> None:
        """Store any progress, except in a dry run, and keep or release the lease."""
        put = st.PutProgressRequest(namespace=self.namespace, holder=self._holder, release=release)
        if progress is not None and not self.dry_run:
            put.progress.CopyFrom(progress)
        await self.storage.put_progress(put, SYSTEM)

    async def finish(self, progress: st.Progress | None) -> None:
        """Save the progress, give up the lease, and add what was done to the namespace's tally."""
        await self.save(progress, release=True)
        if self.tally.ListFields() and not self.dry_run:
            usage = st.NoteUsageRequest(namespace=self.namespace, tally=self.tally)
            await self.storage.note_usage(usage, SYSTEM)

    def viewer(self, owner: str | None) -> Caller:
        """Make a caller who sees what is shared, and what is this owner's."""
        user = _NOBODY if owner is None else owner
        return Caller(user, grants=(Grant(self.namespace, writable=False),))

    async def read(self, ids: Iterable[int], caller: Caller = SYSTEM) -> list[Memory]:
        """Read memories as they are now, or as a dry run would have left them."""
        remaining = (each for each in ids if each not in self._gone)
        return await Reader(self.storage, self.namespace, caller).by_id(remaining)

    async def latest_ids(self, where: Filter, limit: int, caller: Caller) -> list[int]:
        """Give the ids of the last memories written that pass a filter, oldest first."""
        reader = Reader(self.storage, self.namespace, caller)
        return (await reader.scan(where, limit, descending=True)).ids[::-1]

    async def similar(
        self,
        text: str,
        where: Filter,
        limit: int,
        caller: Caller,
        locator: int = 0,
        below_id: int = 0,
    ) -> dict[int, float]:
        """Search by words, and with a locator by meaning too. Give each id its cosine, or NaN."""
        search = st.CandidatesRequest(
            namespace=self.namespace,
            filter=where,
            text=keywords_of(text),
            bm25_b=BM25_B,
            limit=limit,
            model=self._model_id,
            similar_to=locator,
            below_id=below_id,
        )
        try:
            found = await self.storage.candidates(search, caller)
        except LoreError as error:
            if error.code is not Code.NOT_READY:
                raise
            search.text = ""  # the server has no index of words
            found = await self.storage.candidates(search, caller)
        return dict(zip(found.ids, found.similarities or [nan] * len(found.ids), strict=True))

    async def write(
        self, mutations: Sequence[st.Mutation], unchanged: Sequence[Memory] = (), by: str = RULES
    ) -> st.WriteResponse | None:
        """Make a write. None means that a limit stood in the way, or that someone came first.

        Their change will be looked at in its turn, but nothing comes back to what met a limit.
        """
        if self.dry_run:
            return st.WriteResponse()
        checks = [
            st.Mutation(check=Condition(id=each.id, version=each.version)) for each in unchanged
        ]
        write = st.WriteRequest(namespace=self.namespace, mutations=[*checks, *mutations])
        if by != RULES:
            write.action = "llm_verdict"
            write.subject = by
        try:
            return await self.storage.write(write, SYSTEM)
        except LoreError as error:
            if error.code in _AT_A_LIMIT:
                self._skip(unchanged, error, by)
            elif error.code not in _OVERTAKEN:
                raise
            return None

    def _skip(self, memories: Sequence[Memory], error: LoreError, by: str) -> None:
        """Report a write that met a limit."""
        ids = [memory.id for memory in memories]
        log.warning("curation of %r left %s as they are: %s", self.namespace, ids, error)
        failures().inc()
        memory = memories[0] if memories else Memory()
        other = memories[1] if len(memories) > 1 else None
        reason = error.message.partition(": ")[2] if error.field else error.message
        self.record_action(CurationAction.KIND_SKIPPED, memory, other, by, reason)

    def record_action(
        self,
        kind: CurationAction.Kind,
        memory: Memory,
        other: Memory | None = None,
        by: str = RULES,
        reason: str = "",
    ) -> None:
        """Count an action, and report it if the caller may see its memories."""
        name = CurationAction.Kind.Name(kind).removeprefix("KIND_").lower()
        setattr(self.tally, name, getattr(self.tally, name) + 1)
        if self.dry_run and kind in _REMOVALS:
            self._gone.add(memory.id)
        other = other or Memory()
        owners = {owner_of(memory), owner_of(other)}
        if self._caller.admin or owners <= {None, self._caller.user}:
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
                    is_private=owner_of(memory) is not None,
                    other_is_private=owner_of(other) is not None,
                )
