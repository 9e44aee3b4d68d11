"""The RPCs of `loredb sync`. What comes from another server is checked like any other write."""

import re

from google.protobuf.message import DecodeError

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model import limits
from loredb.model.access import Caller, is_internal
from loredb.model.errors import Code, LoreError, invalid, refused
from loredb.rpc.messages import altered
from loredb.runtime.tasks import Pacer
from loredb.v1 import sync_pb2 as api
from loredb_query.api import validation as rules
from loredb_query.api.erasure import erase_counterparts
from loredb_query.api.group import RpcGroup
from loredb_query.records.clock import now_ms

_UID = re.compile(f"[0-9a-f]{{{2 * limits.UID_BYTES}}}")

Result = api.SyncWriteResponse.Result


class SyncRpcs(RpcGroup):
    """The RPCs that carry a namespace between servers. Storage does the merging."""

    async def sync_read(self, request: api.SyncReadRequest, caller: Caller) -> api.SyncReadResponse:
        _check_ends(request, caller)
        rules.check_count("wanted", request.wanted, limits.MAX_BATCH)
        skipped = request.without_collections
        rules.check_count("without_collections", skipped, limits.MAX_SYNC_SKIPPED)
        if request.wanted and request.HasField("after"):
            raise invalid("wanted", "cannot go with after")
        for item in request.wanted:
            _check_name(item)
        return await self.storage.sync_read(request, caller)

    async def sync_write(
        self, request: api.SyncWriteRequest, caller: Caller
    ) -> api.SyncWriteResponse:
        _check_ends(request, caller)
        if request.protocol != limits.SYNC_PROTOCOL:
            rule = f"is {request.protocol}, and this server syncs by {limits.SYNC_PROTOCOL}"
            raise refused(Code.NOT_READY, "protocol", f"{rule}: upgrade the older server")
        if not 0 < len(request.items) <= limits.MAX_BATCH:
            raise invalid("items", f"must hold 1 to {limits.MAX_BATCH} items")
        valid = api.SyncWriteRequest(
            namespace=request.namespace, peer=request.peer, refill=request.refill
        )
        reasons = []  # for each item: why it is refused, or nothing
        pacer = Pacer()
        for item in request.items:
            try:
                _check_name(item)
                state = _checked_state(item, caller, self.config.max_payload)
                valid.items.append(altered(item, state=state.SerializeToString()))
                reasons.append("")
            except LoreError as error:
                reasons.append(error.message)
            await pacer.yield_if_due()
        response = await self.storage.sync_write(valid, caller)
        stored = iter(response.results)
        results = [
            Result(outcome="refused", reason=reason) if reason else next(stored)
            for reason in reasons
        ]
        return api.SyncWriteResponse(results=results, copy=response.copy)

    async def sync_erase(
        self, request: api.SyncEraseRequest, caller: Caller
    ) -> api.SyncEraseResponse:
        rules.check_namespace(request.namespace, caller)
        if not 0 < len(request.ids) <= limits.MAX_BATCH:
            raise invalid("ids", f"must hold 1 to {limits.MAX_BATCH} ids")
        if not request.HasField("namespace"):
            request.namespace = ""  # the default one, and not every shard
        # These first: were this cut short, a repeat would still find its way to them.
        await erase_counterparts(self.storage, request, caller)
        return await self.storage.sync_erase(request, caller)


def _check_ends(request: api.SyncReadRequest | api.SyncWriteRequest, caller: Caller) -> None:
    rules.check_namespace(request.namespace, caller)
    if not request.HasField("namespace"):
        request.namespace = ""  # the default one, and not every shard
    rules.check_label("user", request.peer.user, limits.MAX_NAME_BYTES)
    rules.check_label("link", request.peer.link, limits.MAX_NAME_BYTES)


def _check_name(item: api.SyncItem) -> None:
    if not _UID.fullmatch(item.uid):
        raise invalid("uid", "must be one that SyncRead gave")
    rules.check_label("collection", item.collection)
    if is_internal(item.collection):
        raise refused(Code.FORBIDDEN, "collection", "names that start with _ are the server's")


def _checked_state(item: api.SyncItem, caller: Caller, max_payload: int) -> SyncState:
    """Read an item's state, and give it with only the fields that may come from elsewhere."""
    try:
        state = SyncState.FromString(item.state)
    except DecodeError:
        raise invalid("state", "must be one that SyncRead gave") from None
    state.DiscardUnknownFields()
    uids = [link.target for link in state.links]
    if state.original:
        uids.append(state.original)
    has_bad_uid = any(len(uid) != limits.UID_BYTES for uid in uids)
    if has_bad_uid or state.fate not in SyncState.Fate.values():
        raise invalid("state", "must be one that SyncRead gave")
    rules.check_count("links", state.links, limits.MAX_EDGES)
    rules.check_count("clock", list(state.text.clock), limits.MAX_SYNC_WRITERS)
    rules.check_count("times", list(state.times), limits.MAX_SYNC_PARTS)
    # Each change is dated after the one before, so a fixed limit could be the last that passes.
    latest_stamp = now_ms() + limits.MAX_TIME
    link_times = (link.time for link in state.links)
    for time in (state.text.time, *state.text.clock.values(), *state.times.values(), *link_times):
        rules.check_number("times", time, 0, latest_stamp)
    for link in state.links:
        rules.check_label("kind", link.edge.kind)
        rules.check_time("occurred_at", link.edge.occurred_at)
        rules.check_time("ended_at", link.edge.ended_at)
    if state.fate == SyncState.FATE_WHOLE:
        _check_memory(state, caller, max_payload)
    else:
        state.ClearField("memory")
    return state


def _check_memory(state: SyncState, caller: Caller, max_payload: int) -> None:
    memory = state.memory
    rules.check_not_working("type", memory.type)
    rules.check_new_memory(memory, caller, max_payload)
    memory.ClearField("ttl_ms")
    for name in (memory.author, memory.editor, state.text.writer):
        rules.check_label("author", name, limits.MAX_NAME_BYTES)
    for field in ("created", "expires_at"):
        rules.check_number(field, getattr(memory, field), 0, limits.MAX_TIME)
